import pytest

from paradigms.api import Scale, Text, rate


@pytest.mark.parametrize(("text_y", "scale_y"), [(0, -0.25), (0.2, 0)])
def test_a_scale_does_not_strike_through_its_question(text_y, scale_y):
    step = next(rate(Text("How much?", y=text_y), Scale(), timeout_s=3))
    assert step.slider.scale.y == scale_y
