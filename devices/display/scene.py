"""What is on the screen, as plain values: `Cross() + Picture("fractal-01", x=0.3)`.

Places and sizes are in screen heights from the centre, with y upward, or in degrees of visual
angle where an item says `degrees=True`. Colours are CSS colours.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TypeVar, cast

from msgspec import Struct
from msgspec.structs import force_setattr

DARK_GREY = "#404040"
INK = "#c8c8c8"
_REACH = 0.04  # how far from a scale a click still counts


class Item(Struct, frozen=True, kw_only=True, tag=str.lower, omit_defaults=True):
    x: float = 0.0
    y: float = 0.0
    degrees: bool = False

    def __add__(self, other: Scene | Item) -> Scene:
        return Scene((cast("AnyItem", self),)) + other


class Picture(Item, frozen=True):
    name: str  # one of the paradigm's stimuli
    height: float = 0.24


class Text(Item, frozen=True):
    text: str
    size: float = 0.04
    colour: str = INK


class Cross(Item, frozen=True):
    size: float = 0.04
    colour: str = INK


class Disc(Item, frozen=True):
    size: float
    colour: str = INK


class Box(Item, frozen=True):
    width: float
    height: float
    colour: str = INK
    filled: bool = True


class Scale(Item, frozen=True):
    """A horizontal bar with one equidistant tick per label, and words under its ends.

    Without labels it is a continuous line.
    """

    labels: tuple[str, ...] = ()
    low: str = ""
    high: str = ""
    width: float = 0.9
    colour: str = INK

    def place_of(self, x: float, y: float) -> float | None:
        """A point's place along the bar, from 0 to 1. None unless it is on or near the bar."""
        if abs(y - self.y) > _REACH or abs(x - self.x) > self.width / 2 + _REACH:
            return None
        return round(min(max((x - self.x) / self.width + 0.5, 0), 1), 4)

    def tick_x(self, index: int) -> float:
        return self.x_at(index / (len(self.labels) - 1))

    def x_at(self, place: float) -> float:
        return self.x + self.width * (place - 0.5)


class Marker(Item, frozen=True):
    """A pointer whose tip is at its place."""

    size: float = 0.04
    colour: str = "#f0c040"


class Gauge(Item, frozen=True):
    """An upright bar that follows a signal, frame by frame: empty at `low`, and full at `high`."""

    signal: str
    low: float | None
    high: float | None
    width: float = 0.08
    height: float = 0.5
    colour: str = INK

    def __post_init__(self) -> None:
        if isinstance(self.signal, str):  # the rig file's names are read in lower case
            force_setattr(self, "signal", self.signal.lower())

    def share(self, levels: Mapping[str, float]) -> float:
        """How full it is, from 0 to 1. It is empty while its signal or either end is unknown."""
        if self.low is None or self.high is None or self.low == self.high:
            return 0.0
        share = (levels.get(self.signal, math.nan) - self.low) / (self.high - self.low)
        return min(share, 1.0) if share > 0 else 0.0


AnyItem = Picture | Text | Cross | Disc | Box | Scale | Marker | Gauge
T = TypeVar("T", bound=Item)


class Scene(Struct, frozen=True, omit_defaults=True):
    """Items in drawing order. A sum keeps the background of its first term."""

    items: tuple[AnyItem, ...] = ()
    background: str = DARK_GREY

    def __add__(self, other: Scene | Item) -> Scene:
        more = other.items if isinstance(other, Scene) else (other,)
        return Scene((*self.items, *more), self.background)

    def find(self, kind: type[T]) -> list[T]:
        return [item for item in self.items if isinstance(item, kind)]
