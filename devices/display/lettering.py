"""Text as pixels, in any script: breaking it into lines, shaping each, and finding missing letters.

matplotlib does the shaping, since its wheels hold HarfBuzz and the bidirectional algorithm on
every system. Pillow's need a library that Windows lacks. ICU says where a line may break.
"""

import functools
import importlib.util
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from labfiles.errors import BadInput

LINE_COLUMNS = 52  # a Latin letter takes one, and a Chinese or Japanese one two
LINE_PITCH = 1.4  # as a multiple of the size
_DIRECTION_MARKS = {"L": "\u200e", "R": "\u200f", "AL": "\u200f"}
_COMMON = re.compile("[ -~\xa0-\u024f\u2010-\u2027\u20ac\u2212]")  # the default font has these
_MIDDLE = 0.346  # of the default font's line, above the baseline, as a share of its size


class Lettering(NamedTuple):
    """One line of text."""

    ink: Image.Image  # how much of each pixel it covers
    middle_px: float  # from the top, so that lines with other letters share a baseline


def lines_of(text: str, columns: int = LINE_COLUMNS) -> list[str]:
    """The wrapped lines. Each begins with a mark of its paragraph's direction."""
    lines = []
    for paragraph in text.expandtabs().splitlines():
        marks = (_DIRECTION_MARKS.get(unicodedata.bidirectional(one)) for one in paragraph)
        mark = next(filter(None, marks), "")
        lines += [mark + line for line in _wrapped(paragraph, columns)]
    return lines + [""] * (not text or text.endswith("\n"))


def _wrapped(paragraph: str, columns: int) -> Iterator[str]:
    from icu4py.breakers import CharacterBreaker, LineBreaker

    line = ""
    for word in LineBreaker(paragraph, "und@lb=strict"):
        too_long = _columns(word.rstrip()) > columns
        for piece in CharacterBreaker(word, "und") if too_long else (word,):
            if line and _columns((line + piece).rstrip()) > columns:
                yield line.rstrip()
                line = ""
            line += piece
    yield line.rstrip()


def _columns(text: str) -> int:
    spacing = (one for one in text if unicodedata.category(one) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(one) in "WF") for one in spacing)


def letter(line: str, size_px: float, font: Path | None) -> Lettering:
    """What `font` lacks is taken from the default one."""
    from matplotlib.font_manager import get_font
    from matplotlib.ft2font import LoadFlags

    face = get_font([str(path) for path in _fonts(font)])
    face.set_size(max(round(size_px), 1), 72)
    face.set_text(line, flags=LoadFlags.NO_HINTING | LoadFlags.NO_BITMAP)
    face.draw_glyphs_to_bitmap(antialiased=True)
    ink = Image.fromarray(face.get_image().copy())
    baseline_px = (face.get_width_height()[1] - face.get_descent()) / 64
    return Lettering(ink, baseline_px - _MIDDLE * size_px)


def missing_letters(texts: Iterable[str], font: Path | None) -> list[str]:
    """The letters that would be drawn as empty boxes. Raises if the font cannot be read."""
    letters = {one for text in texts for line in text.expandtabs().splitlines() for one in line}
    unusual = {one for one in letters if not (_COMMON.match(one) or _unseen(one))}
    if font is None and not unusual:  # spares the import of matplotlib
        return []
    known = [_letters_in(path) for path in _fonts(font)]
    return sorted(one for one in unusual if not any(ord(one) in codes for codes in known))


def _unseen(character: str) -> bool:
    """Whether it only steers the shaping, and needs no glyph."""
    name = unicodedata.name(character, "")
    return unicodedata.category(character) == "Cf" or "VARIATION SELECTOR" in name


def _letters_in(font: Path) -> set[int]:
    from matplotlib.ft2font import FT2Font

    try:
        face = FT2Font(str(font))
    except (OSError, RuntimeError):
        why = "is no font" if font.is_file() else "does not exist"
        raise BadInput(f"{font} {why}.", "Set screen.font to a .ttf, .otf or .ttc file.") from None
    if not face.scalable:
        raise BadInput(f"The font {font} has fixed sizes.", "Set screen.font to an outline font.")
    return set(face.get_charmap())


def _fonts(font: Path | None) -> list[Path]:
    return [font, _default_font()] if font else [_default_font()]


@functools.cache
def _default_font() -> Path:
    """The font that comes with matplotlib: the same on every machine, and never missing."""
    package = importlib.util.find_spec("matplotlib")
    assert package and package.origin
    return Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf"
