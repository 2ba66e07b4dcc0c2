"""The six options, drawn on a 100 × 100 grid. Each differs in outline and in colour."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw

_SCALE = 9
_INK, _STEEL, _BRIGHT, _WOOD = "#20242b", "#b4bec9", "#eef2f6", "#a86b38"

Points = Sequence[tuple[float, float]]


class _Pen:
    def __init__(self) -> None:
        self.image = Image.new("RGBA", (100 * _SCALE, 100 * _SCALE))
        self._draw = ImageDraw.Draw(self.image)
        self.turn_deg = 0.0

    def shape(self, points: Points, colour: str, *, outlined: bool = True) -> None:
        self._draw.polygon(self._placed(points), colour)
        if outlined:
            self.line([*points, points[0]])

    def line(self, points: Points, colour: str = _INK, width: float = 1.6) -> None:
        placed = self._placed(points)
        self._draw.line(placed, colour, round(width * _SCALE))
        for corner in placed:
            self._draw.circle(corner, width * _SCALE / 2 - 0.5, colour)

    def _placed(self, points: Points) -> list[tuple[float, float]]:
        turn = np.exp(1j * np.radians(self.turn_deg))
        turned = (complex(x - 50, y - 50) * turn + 50 + 50j for x, y in points)
        return [(_SCALE * point.real, _SCALE * point.imag) for point in turned]


def _arc(x: float, y: float, rx: float, ry: float, start: float = 0, end: float = 360) -> Points:
    """Degrees run clockwise from three o'clock."""
    turns = np.radians(np.linspace(start, end, 48))
    return list(zip(x + rx * np.cos(turns), y + ry * np.sin(turns), strict=True))


def _box(left: float, top: float, right: float, bottom: float) -> Points:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def _mirror(points: Points) -> Points:
    return [(100 - x, y) for x, y in reversed(points)]


def _helmet(pen: _Pen) -> None:
    pen.shape(_arc(50, 66, 37, 44, 180, 360), "#f6c426")
    pen.shape([(43, 62), *_arc(50, 22, 8, 4, 180, 360), (57, 62)], "#ffdf6b")
    for rib in (_arc(38, 58, 12, 26, 180, 245), _arc(62, 58, 12, 26, 295, 360)):
        pen.line(rib, "#b98a0c", 2.2)
    pen.shape([(10, 63), (90, 63), *_arc(50, 70, 45, 10, 0, 180)], "#e5a812")


def _vest(pen: _Pen) -> None:
    pen.shape([*_arc(50, 10, 14, 7, 0, 180), (40, 60), (60, 60)], "#a8420c")
    half = [(25, 12), (37, 8), (50, 44), (50, 92), (17, 90), *_arc(15, 22, 11, 25, 80, 0)]
    for side in (list, _mirror):
        pen.shape(side(half), "#f7731c")
        pen.shape(side([(28.5, 11), (34.5, 9), (39, 62), (32, 62)]), _BRIGHT)
        pen.shape(side(_box(17, 62, 50, 69)), _BRIGHT)
        pen.shape(side(_box(17, 76, 50, 83)), _BRIGHT)


def _glasses(pen: _Pen) -> None:
    frame = "#2f7fe0"
    for colour, width in ((_INK, 7.0), (frame, 4.0)):
        pen.line(_arc(50, 54, 8, 6, 200, 340), colour, width)
        for side in (list, _mirror):
            pen.line(side([(8, 52), (20, 27), *_arc(26, 29, 6, 5, 205, 350)]), colour, width - 1)
            pen.line(side(_arc(26, 58, 18, 16)), colour, width)
    for centre in (26, 74):
        pen.shape(_arc(centre, 58, 15.5, 13.5), "#cfeaff")
        pen.line([(centre - 8, 59), (centre - 1, 51)], "white", 2.4)
        pen.line([(centre - 4, 63), (centre + 5, 53)], "white", 1.4)


def _weapon(pen: _Pen) -> None:
    pen.turn_deg = 45
    pen.shape([(50, -10), (57, 3), (57, 70), (43, 70), (43, 3)], _BRIGHT)
    pen.shape([(50, -10), (57, 3), (57, 70), (50, 70)], _STEEL)
    pen.shape(_box(46, 75, 54, 97), "#b3262e")
    for y in (81, 86, 91):
        pen.line([(46, y + 1), (54, y - 1)], width=1)
    pen.shape([*_arc(32, 73, 4, 4, 90, 270), *_arc(68, 73, 4, 4, -90, 90)], "#d93a40")
    pen.shape(_arc(50, 101, 6, 6), "#d93a40")


def _tools(pen: _Pen) -> None:
    pen.turn_deg = -42
    jaw = [(44, 0), (44, 13), (50, 17), (56, 13), (56, 0)]
    left = [(45, 27), *_arc(50, 13, 15, 14.5, 110, 245)]
    pen.shape([*left, *jaw, *_mirror(left), *_arc(50, 93, 6.5, 7, 0, 180)], _STEEL)
    pen.shape(_arc(50, 92, 2.2, 2.2), _INK)
    pen.turn_deg = 42
    pen.shape(_box(46.5, 16, 53.5, 62), _WOOD)
    pen.shape([(44.5, 62), (55.5, 62), *_arc(50, 96, 6, 5, 0, 180)], "#2fa35c")
    pen.shape([(31, 6), (58, 6), (66, 10), (73, 22), (61, 17), (56, 21), (31, 21)], "#8793a1")
    pen.shape(_box(28, 4.5, 36, 22.5), _STEEL)


def _boots(pen: _Pen) -> None:
    toe = _arc(70, 78, 22, 20, 270, 360)
    pen.shape([(19, 16), (53, 16), (54, 47), *toe, (15, 78), (15, 64), (20, 50)], "#9a62c9")
    pen.shape(_box(16, 10, 56, 20), "#c9a3e8")
    for x, y in ((53, 28), (53.5, 37), (55, 46), (62, 52)):
        pen.line([(x, y), (x - 9, y + (y - 20) / 5)], _BRIGHT, 2.2)
    sole = [(13, 77), (94, 77), (93, 87), (48, 87), (40, 84), (38, 89), (14, 89)]
    pen.shape(sole, "#5a4470")


_DRAWINGS: dict[str, Callable[[_Pen], None]] = {
    "helmet": _helmet,
    "vest": _vest,
    "glasses": _glasses,
    "weapon": _weapon,
    "tools": _tools,
    "boots": _boots,
}


@cache
def picture(option: str) -> Image.Image:
    pen = _Pen()
    _DRAWINGS[option](pen)
    return pen.image.reduce(3)
