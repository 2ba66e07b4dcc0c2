from controller.bus.messages.inputs import Press
from controller.bus.messages.visit import Click
from controller.engine.responses import Responses
from devices.display.scene import Scale
from paradigms.plan.steps import Answer


def made(*responses):
    all_of_them = Responses()
    for response in responses:
        all_of_them.add(response)
    return all_of_them


def test_the_first_wanted_key_within_the_time_counts():
    presses = made(
        Press(1, t=0.9), Press(3, t=1.1), Click(0, 0, t=1.2), Press(2, t=1.5), Press(1, t=2)
    )
    assert presses.first((1, 2), since=1, until=3) == Answer(2, 0.5)
    assert presses.first((1, 2), since=1, until=1.4) is None


def test_a_click_counts_on_the_scale_or_just_past_its_end():
    scale = Scale(("no", "yes"), width=0.8, y=-0.3)
    clicks = made(Click(0, 0, t=1), Press(1, t=2), Click(0.2, -0.29, t=3), Click(-0.42, -0.3, t=4))
    assert clicks.first(scale, 0, 9) == Answer(None, 3, 0.75)
    assert clicks.first(scale, 3.5, 9) == Answer(None, 0.5, 0)
    assert made(Click(0.5, -0.3, t=1)).first(scale, 0, 9) is None
