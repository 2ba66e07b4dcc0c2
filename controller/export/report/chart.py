"""Small SVG charts. Importing a plotting library would take longer than the rest of an export."""

import math
from collections.abc import Iterable

import numpy as np
from markupsafe import Markup, escape
from numpy.typing import ArrayLike

_LEFT, _RIGHT, _TOP, _BOTTOM = 34, 10, 18, 27
_LETTER_WIDTH = 5.6


def _ticks(low: float, high: float, most: int, finest: float = 0) -> list[float]:
    rough = max((high - low) / most, finest)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]


def limits(values: Iterable[ArrayLike], at_least: float) -> tuple[float, float]:
    """A range around zero for all panels of a figure."""
    flat = np.concatenate([[-at_least, at_least], *(np.ravel(one) for one in values)])
    low, high = float(np.nanmin(flat)), float(np.nanmax(flat))
    return low - 0.08 * (high - low), high + 0.08 * (high - low)


class Chart:
    """Each mark takes a `style`, which is a class of the page's style sheet."""

    def __init__(
        self, title: str, width: int, x: tuple[float, float], y: tuple[float, float], x_label: str
    ) -> None:
        self._width, self._height, self._title = width, 112, title
        self._x, self._y = (x[0], max(x[1], x[0] + 1e-3)), y
        self._marks: list[str] = []
        floor, fits = self._height - _BOTTOM, int((width - _LEFT) / _LETTER_WIDTH)
        self._text(_LEFT, 11, title if len(title) <= fits else title[: fits - 1] + "…", "title")
        for tick in _ticks(*self._y, 4):
            at = self._down(tick)
            self._path(f"M{_LEFT} {at:.1f}H{width - _RIGHT}", "grid" if tick else "axis")
            self._text(_LEFT - 4, at + 3, f"{tick:g}".replace("-", "−"), "end")
        for tick in _ticks(*self._x, min(width // 36, 10), finest=1):
            self._path(f"M{self._across(tick):.1f} {floor}v3", "axis")
            self._text(self._across(tick), floor + 12, f"{tick:g}".replace("-", "−"), "middle")
        self._text((_LEFT + width - _RIGHT) / 2, floor + 23, x_label, "middle")

    def dots(self, x: ArrayLike, y: ArrayLike, style: str) -> None:
        points = dict.fromkeys(point for point in self._points(x, y) if point)
        self._path("".join(f"M{point}h0" for point in points), f"dots {style}")

    def line(self, x: ArrayLike, y: ArrayLike, style: str) -> None:
        """Draw a line, which breaks where a value is lacking."""
        points = self._points(x, y)
        joined = zip([None, *points], points, strict=False)
        self._path("".join(f"{'L' if a else 'M'}{b}" for a, b in joined if b), f"line {style}")

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, style: str) -> None:
        outline = filter(None, self._points(x, low) + self._points(x, high)[::-1])
        if path := "L".join(outline):
            self._path(f"M{path}Z", f"band {style}")

    def span(self, start: float, end: float, style: str) -> None:
        """Shades the full height, wide enough to be seen."""
        left, right = (self._across(min(max(x, self._x[0]), self._x[1])) for x in (start, end))
        width, height = max(right - left, 1.5), self._height - _TOP - _BOTTOM
        self._path(f"M{left:.1f} {_TOP}h{width:.1f}v{height}h{-width:.1f}Z", f"span {style}")

    def __html__(self) -> str:
        opening = Markup('<svg viewBox="0 0 {} {}" role="img" aria-label="{}">')
        return (
            f"{opening.format(self._width, self._height, self._title)}{''.join(self._marks)}</svg>"
        )

    def _across(self, x: float) -> float:
        return _LEFT + (self._width - _LEFT - _RIGHT) * (x - self._x[0]) / (self._x[1] - self._x[0])

    def _down(self, y: float) -> float:
        return _TOP + (self._height - _TOP - _BOTTOM) * (self._y[1] - y) / (self._y[1] - self._y[0])

    def _points(self, x: ArrayLike, y: ArrayLike) -> list[str | None]:
        pairs = zip(*(one.tolist() for one in np.broadcast_arrays(x, y)), strict=True)
        return [
            f"{self._across(a):.1f} {self._down(b):.1f}" if math.isfinite(a + b) else None
            for a, b in pairs
        ]

    def _path(self, path: str, style: str) -> None:
        if path:
            self._marks.append(f'<path class="{style}" d="{path}"/>')

    def _text(self, x: float, y: float, text: str, style: str) -> None:
        self._marks.append(f'<text class="{style}" x="{x:.1f}" y="{y:.1f}">{escape(text)}</text>')
