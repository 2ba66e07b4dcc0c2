import pytest
from hypothesis import given
from hypothesis import strategies as st

from labfiles.errors import BadInput
from labfiles.numbers import decimal_marks, parse_number


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.75", 0.75),
        ("0,750", 0.75),
        (" ,75 ", 0.75),
        ("+ 0.75 g", 0.75),
        ("0,75\xa0G", 0.75),
        ("750mg", 0.75),
        ("7,5E-01", 0.75),
        ("'0.75", 0.75),
        ('="0.75"', 0.75),
        ("−2", -2),
        ("1.234", 1.234),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1 234,5", 1234.5),
        ("1,234,567", 1234567),
    ],
)
def test_spellings(text, value):
    assert parse_number(text, "g") == value


@pytest.mark.parametrize(
    "text",
    ["", "nan", "inf", "1e999", "0.75 ml", "0.7.5", "0 75", "1_0", "0.75²", "½", "1-2", "<1"],
)
def test_what_is_not_a_mass_is_refused(text):
    with pytest.raises(BadInput):
        parse_number(text, "g")


def test_three_digits_after_a_mark_are_read_by_their_neighbours():
    assert parse_number("1,234", marks=decimal_marks(["0,75", "2"])) == 1.234
    for text, neighbours in [("1,234", ["2,345"]), ("1,234", ["0.75"]), ("1.234", ["0,75"])]:
        with pytest.raises(BadInput, match="ambiguous"):
            parse_number(text, marks=decimal_marks(neighbours))


@given(st.text("0123456789.,' -+egm", max_size=12))
def test_any_text_gives_a_finite_number_or_a_message(text):
    try:
        assert abs(parse_number(text, "g")) < float("inf")
    except BadInput as error:
        assert text.strip() in str(error)
