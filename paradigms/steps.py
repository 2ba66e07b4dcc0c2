"""The vocabulary of plans. Timed steps follow each other without gaps; marks take no time."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import Any

from devices.display.scene import Item, Scale, Scene

Cell = str | int | float | None


@dataclass(frozen=True)
class Phase:
    """Starts a part of the visit. A `brief` is read and confirmed by the operator first.

    `chooses` names the liquids that the participant picks in it, so their lines are loaded later.
    """

    name: str
    number: int | None = None
    brief: str = ""
    chooses: tuple[str, ...] = field(default=(), kw_only=True)


@dataclass(frozen=True)
class Run(Phase):
    """A phase that the operator arms, with eye tracking. With a TR it keeps scanner time.

    Where answers decide a run's length, the scanner is set for `longest_s` and stopped by hand.
    The default is the length with every `Ask` taking its whole time.
    """

    tr_s: float | None = None
    longest_s: float | None = None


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
class _Screen:
    scene: Scene

    def __post_init__(self) -> None:
        if isinstance(self.scene, Item):  # so that a lone Cross() will do
            object.__setattr__(self, "scene", Scene() + self.scene)


@dataclass(frozen=True)
class Preload(_Screen):
    """Gets items ready that come just after an answer, where the engine cannot read ahead."""


@dataclass(frozen=True)
class Show(_Screen):
    """Shows a scene. With an `event` name it gets a row in the events table."""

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
class Ask(_Screen):
    """Shows a scene until one of `keys` (button numbers) is pressed, and yields an `Answer`.

    A dry walk answers with `expected`, or else the last key, after `typical_s`.
    """

    keys: tuple[int, ...]
    timeout_s: float | None = None
    event: str | None = None
    columns: Mapping[str, Cell] = field(default_factory=dict)
    expected: int | None = None
    typical_s: float = 2.0


@dataclass(frozen=True)
class Point(_Screen):
    """Shows a scene and a scale until the mouse clicks on that, and yields an `Answer`."""

    scale: Scale
    timeout_s: float | None = None
    event: str | None = None
    columns: Mapping[str, Cell] = field(default_factory=dict)
    typical_s: float = 3.0


@dataclass(frozen=True)
class Listen:
    """From the next timed step on, notes the first of `keys` without holding anything up."""

    keys: tuple[int, ...]
    expected: int | None = None


@dataclass(frozen=True)
class Collect:
    """Ends a `Listen`, and yields its `Answer`.

    It does so `EARLY_S` before the next step is due, which leaves time to draw that.
    """

    EARLY_S = 0.05


@dataclass(frozen=True)
class LookBack:
    """Yields a `Past` for each earlier phase that was really done, in the order of doing.

    It takes no time, and tells how things stood when the current phase began.
    """


@dataclass(frozen=True)
class Answer:
    """All are None after a time-out."""

    key: int | None = None
    rt_s: float | None = None
    place: float | None = None  # of a click: from 0 at the scale's left end to 1 at its right


Timed = Show | Deliver | Ask | Point
Question = Ask | Point | Collect
Step = Phase | Trial | Record | Preload | LookBack | Listen | Collect | Timed
Plan = Generator[Step, Any, Any]
