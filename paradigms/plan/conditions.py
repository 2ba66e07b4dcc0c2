"""What an `Until` waits for. A condition is plain data, so that a plan stays pure."""

import math
from typing import ClassVar

from msgspec import Struct

GAZE = "gaze"  # the eye tracker's signal; the others are named in the rig file


class _Condition(Struct, frozen=True, tag=str.lower):
    """A condition is met once it has held for `dwell_s`, with no sample lost in between."""


class _Look(_Condition, frozen=True):
    """A circle, placed as a scene's items are."""

    signal: ClassVar[str] = GAZE
    x: float
    y: float
    radius: float
    dwell_s: float = 0.1
    degrees: bool = False

    def covers(self, gaze: tuple[float, float]) -> bool:
        return math.dist(gaze, (self.x, self.y)) <= self.radius


class LookAt(_Look, frozen=True):
    """The gaze is inside the circle."""

    least_dwell_s: ClassVar[float] = 0.05  # a closing lid sweeps the measured gaze downward


class LookAway(_Look, frozen=True):
    """The gaze is seen outside the circle. A closed eye is not looking away."""

    least_dwell_s: ClassVar[float] = 0.1  # all of the lid's sweep may lie outside


class _Level(_Condition, frozen=True):
    """A `level` of None or NaN, as from a lost `Measure`, is never met."""

    least_dwell_s: ClassVar[float] = 0.0
    signal: str
    level: float | None
    dwell_s: float = 0.0


class Above(_Level, frozen=True):
    """The signal is above the level."""


class Below(_Level, frozen=True):
    """The signal is below the level, as when a grip is let go."""


Look = LookAt | LookAway
Condition = Look | Above | Below


def lacks_level(condition: Condition) -> bool:
    """Whether nothing could meet the condition, as when its level came from a lost `Measure`."""
    if isinstance(condition, Look):
        return False
    return condition.level is None or math.isnan(condition.level)


def holds(condition: Condition, value: float | tuple[float, float] | None) -> bool:
    """Whether one sample fits the condition. A lost one, which is None, never does."""
    if isinstance(condition, Look):
        return isinstance(value, tuple) and condition.covers(value) == isinstance(condition, LookAt)
    if value is None or isinstance(value, tuple) or condition.level is None:
        return False
    return value > condition.level if isinstance(condition, Above) else value < condition.level
