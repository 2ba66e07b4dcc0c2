from pathlib import Path

import numpy as np
import pytest

from devices.display.lettering import (
    _COMMON,
    _default_font,
    _letters_in,
    letter,
    lines_of,
    missing_letters,
)
from devices.display.painter import Painter
from devices.display.scene import Scale, Text
from devices.display.screen import Screen
from labfiles.errors import BadInput

JAPANESE_FONT = Path("/usr/share/fonts/truetype/vlgothic/VL-Gothic-Regular.ttf")
LRM, RLM = "\u200e", "\u200f"
ALEF, BET = "\N{HEBREW LETTER ALEF}", "\N{HEBREW LETTER BET}"


def ink(text, font=None):
    image = letter(lines_of(text)[0], 60, font).ink.point(lambda level: level > 127)
    return np.asarray(image.crop(image.getbbox()))


def alike(one, other):
    return one.shape == other.shape and (one != other).mean() < 0.02


def test_arabic_letters_are_joined():
    assert ink("سلم").any(axis=0).all()
    assert not ink("س\u200cل\u200cم").any(axis=0).all()


def test_right_to_left_text_is_in_order_with_its_numbers_and_brackets():
    as_seen = f"\u202d!(12) {BET}{ALEF}"  # the mark forces this order, from the left
    assert alike(ink(f"{ALEF}{BET} (12)!"), ink(as_seen))


def test_a_wrapped_line_keeps_the_direction_of_its_paragraph():
    lines = lines_of(f"{ALEF * 50} OK {BET}.\nPlain")
    assert lines == [RLM + ALEF * 50, f"{RLM}OK {BET}.", f"{LRM}Plain"]


def test_japanese_breaks_at_half_as_many_letters_and_never_before_its_punctuation():
    assert lines_of("水" * 26 + "。「飲む」") == [LRM + "水" * 25, f"{LRM}水。「飲む」"]
    assert lines_of("水" * 25 + "「飲む」") == [LRM + "水" * 25, f"{LRM}「飲む」"]
    assert lines_of("𠮷" * 30) == [LRM + "𠮷" * 26, LRM + "𠮷" * 4]


def test_thai_breaks_between_words_without_spaces():
    assert {line.strip(LRM).replace("ภาษา", "") for line in lines_of("a" + "ภาษา" * 30)} == {
        "a",
        "",
    }


def test_latin_text_keeps_its_spaces_and_blank_lines_and_a_long_word_is_cut():
    lines = [line.strip(LRM) for line in lines_of(f"1: a   2: b\n\n{'word ' * 11}\n{'x' * 60}\n")]
    assert lines == ["1: a   2: b", "", ("word " * 10).strip(), "word", "x" * 52, "x" * 8, ""]


def test_the_default_font_has_every_letter_that_is_not_looked_up():
    letters = [chr(code) for code in range(0x2300)]
    passed_over = [one for one in letters if _COMMON.match(one)]
    assert len(passed_over) > 500 and {*map(ord, passed_over)} <= _letters_in(_default_font())


def test_missing_letters_are_those_without_a_glyph():
    assert missing_letters(["Größe 5\xa0€\n\t\u2067سلم\u2069", "水\a"], None) == ["\a", "水"]


@pytest.mark.skipif(not JAPANESE_FONT.exists(), reason="fonts-vlgothic is not installed")
def test_a_labs_font_draws_its_letters_and_the_default_font_the_rest():
    assert missing_letters(["水 سلام", "한"], JAPANESE_FONT) == ["한"]
    assert not alike(ink("水", JAPANESE_FONT), ink("火", JAPANESE_FONT))
    assert alike(ink("سلام", JAPANESE_FONT), ink("سلام"))


def test_a_file_that_is_no_font_is_refused(tmp_path):
    (tmp_path / "text.ttf").write_text("words")
    (tmp_path / "empty.ttf").touch()
    for name, why in (("text", "is no font"), ("empty", "is no font"), ("gone", "does not exist")):
        with pytest.raises(BadInput, match=f"{why}.*screen.font"):
            missing_letters([], tmp_path / f"{name}.ttf")


def test_crowded_labels_stay_apart_and_long_ends_stay_on_a_narrow_screen():
    painter = Painter(Screen(width_px=1024, height_px=768), Path())
    crowded = painter.sprite(Scale(("█████",) * 11))
    under_ticks = np.asarray(crowded)[crowded.height // 2 + 34, :, 3] > 127
    assert np.diff(under_ticks).sum() == 2 * 11
    long = painter.sprite(Scale(("1", "2"), "schmeckt mir ganz und gar nicht gut", "sehr"))
    assert long.getbbox()[0] > (long.width - 1024) / 2


@pytest.mark.parametrize(
    "item", [Text("Ẫ\nيٍ"), Scale(("1", "2"), "überhaupt nicht wohlschmeckend", "sehr\nlecker")]
)
def test_no_letter_is_cut_off_at_the_edge_of_its_sprite(item):
    sprite = Painter(Screen(), Path()).sprite(item)
    left, top, right, bottom = sprite.getbbox()
    assert min(left, top, sprite.width - right, sprite.height - bottom) > 1
