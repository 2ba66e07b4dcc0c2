"""The vocabulary of plans. Timed steps follow each other without gaps; marks take no time."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import Any

from devices.display.scene import Scene

Cell = str | int | float | None


@dataclass(frozen=True)
class Phase:
    """Starts a part of the visit. A `brief` is read and confirmed by the operator first."""

    name: str
    number: int | None = None
    brief: str = ""


@dataclass(frozen=True)
class Run(Phase):
    """A phase that the operator arms, with eye tracking. With a TR it keeps scanner time."""

    tr_s: float | None = None


@dataclass(frozen=True)
class Trial:
    """Starts a trial, where a visit can resume. Its columns go on each of its events."""

    number: int
    columns: Mapping[str, Cell] = field(default_factory=dict)


@dataclass(frozen=True)
class Record:
    """A row of the phase's behaviour table. A second record of a trial adds to the first."""

    trial: int
    columns: Mapping[str, Cell]


@dataclass(frozen=True)
class Show:
    """Shows a scene. With an `event` name it gets a row in the events table."""

    scene: Scene
    duration_s: float
    event: str | None = None
    columns: Mapping[str, Cell] = field(default_factory=dict)


@dataclass(frozen=True)
class Deliver:
    """Gives one dose, and lasts as long as the delivery. The scene stays as it is."""

    liquid: str
    volume_ml: float
    rate_ml_min: float = 25.0
    event: str | None = None
    columns: Mapping[str, Cell] = field(default_factory=dict)

    @property
    def duration_s(self) -> float:
        return 60 * self.volume_ml / self.rate_ml_min


@dataclass(frozen=True)
class Ask:
    """Shows a scene until one of `keys` (button numbers) is pressed, and yields an `Answer`.

    A dry walk answers with `expected`, or else the last key, after `typical_s`.
    """

    scene: Scene
    keys: tuple[int, ...]
    timeout_s: float | None = None
    event: str | None = None
    columns: Mapping[str, Cell] = field(default_factory=dict)
    expected: int | None = None
    typical_s: float = 2.0


@dataclass(frozen=True)
class Answer:
    """Both are None after a time-out, and in a trial that was skipped."""

    key: int | None = None
    rt_s: float | None = None


Timed = Show | Deliver | Ask
Step = Phase | Trial | Record | Timed
Plan = Generator[Step, Any, Any]
