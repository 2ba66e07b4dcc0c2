"""The vocabulary of plans. Timed steps follow each other without gaps; marks take no time.

A step's `marker` is the code that its event sends to a physiology recorder, in place of the
automatic one.
"""

import math
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, get_args, overload

from devices.display.scene import Gauge, Item, Scale, Scene
from paradigms.plan.conditions import Condition
from paradigms.plan.slider import Slider

Cell = str | int | float | None


def phase_title(name: str, number: int | None) -> str:
    """A phase's title, such as "run 3", or "ratings"."""
    return f"{name} {number or ''}".strip()


@dataclass(frozen=True)
class Phase:
    """Starts a part of the visit. A `brief` is read and confirmed by the operator first.

    `chooses` names the liquids that the participant picks in it, so their lines are loaded later.
    """

    name: str
    number: int | None = None
    brief: str = ""
    chooses: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def title(self) -> str:
        return phase_title(self.name, self.number)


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


def as_scene(shown: Scene | Item) -> Scene:
    """Lets a lone `Cross()` stand for a scene."""
    return Scene() + shown if isinstance(shown, Item) else shown


@dataclass(frozen=True)
class _WithScene:
    scene: Scene | Item

    def __post_init__(self) -> None:
        object.__setattr__(self, "scene", as_scene(self.scene))

    @property
    def whole_scene(self) -> Scene:
        """`scene`, with the type that it always has once the step is made."""
        assert isinstance(self.scene, Scene)
        return self.scene

    @property
    def first_scene(self) -> Scene:
        """What the step begins with: `scene`, and the items that the step adds to it."""
        return self.whole_scene

    @property
    def scenes(self) -> tuple[Scene, ...]:
        """Scenes that together hold all that the step can show."""
        return (self.first_scene,)


@dataclass(frozen=True)
class _Screen(_WithScene):
    """A step that shows a scene.

    With `continues`, it is part of the event before it, and has no row or marker.

    With `hold_marker`, its code stays on the recorder's lines for as long as its event lasts.
    """

    continues: bool = field(default=False, kw_only=True)
    hold_marker: bool = field(default=False, kw_only=True)


@dataclass(frozen=True)
class _Keyed(_Screen):
    """A screen that heeds buttons. `then` has the scene that a press of each brings up."""

    keys: tuple[int, ...]
    then: Mapping[int, Scene | Item] = field(default_factory=dict, kw_only=True)

    @property
    def scenes(self) -> tuple[Scene, ...]:
        return (self.first_scene, *map(as_scene, self.then.values()))


@dataclass(frozen=True)
class Preload(_WithScene):
    """Gets items ready that come just after an answer, where the engine cannot read ahead."""


@dataclass(frozen=True)
class Show(_Screen):
    """Shows a scene. With an `event` name it gets a row in the events table."""

    duration_s: float
    event: str | None = None
    columns: Mapping[str, Cell] = field(default_factory=dict)
    marker: int | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Deliver:
    """Gives one dose, and lasts as long as the delivery. The scene stays as it is.

    Without `wait` it takes no time, and the plan goes on while the pump runs.
    """

    noun: ClassVar[str] = "dose"
    gated: ClassVar[bool] = (
        True  # it passes the gate, and a trial that is taken up never repeats it
    )
    liquid: str
    volume_ml: float
    rate_ml_min: float = 25.0
    event: str | None = None
    columns: Mapping[str, Cell] = field(default_factory=dict)
    wait: bool = True
    marker: int | None = field(default=None, kw_only=True)

    @property
    def duration_s(self) -> float:
        return 60 * self.volume_ml / self.rate_ml_min


@dataclass(frozen=True)
class Play:
    """Starts one of the paradigm's sounds. It takes no time."""

    noun: ClassVar[str] = "sound"
    gated: ClassVar[bool] = False
    sound: str
    event: str | None = None
    columns: Mapping[str, Cell] = field(default_factory=dict)
    marker: int | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Stimulate:
    """Triggers one of the rig's stimulators with a train of pulses. It takes no time."""

    noun: ClassVar[str] = "stimulus"
    gated: ClassVar[bool] = True
    name: str
    pulses: int = 1
    interval_s: float = 0.05  # from the start of one pulse to the start of the next
    event: str | None = None
    columns: Mapping[str, Cell] = field(default_factory=dict)
    marker: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if isinstance(self.name, str):  # the rig file's names are read in lower case
            object.__setattr__(self, "name", self.name.lower())

    @property
    def duration_s(self) -> float:
        """The time from the train's first pulse to its last."""
        return (self.pulses - 1) * self.interval_s


@dataclass(frozen=True, init=False)
class Ready:
    """Prepares a dose or a stimulus that an answer may call for, so that it can follow at once.

    Give a liquid and a volume, or a stimulator's name, or the `Deliver` or `Stimulate` itself.
    Unused, it lapses with its trial and counts nothing.
    """

    liquid: str | None  # these three are None for a stimulus
    volume_ml: float | None
    rate_ml_min: float | None
    output: Deliver | Stimulate  # without its event, columns and marker

    def __init__(
        self,
        liquid: str | Deliver | Stimulate,
        volume_ml: float | None = None,
        rate_ml_min: float = 25.0,
    ) -> None:
        output: Deliver | Stimulate
        if isinstance(liquid, Deliver):
            output = Deliver(liquid.liquid, liquid.volume_ml, liquid.rate_ml_min)
        elif isinstance(liquid, Stimulate):
            output = Stimulate(liquid.name, liquid.pulses, liquid.interval_s)
        else:
            output = (
                Stimulate(liquid) if volume_ml is None else Deliver(liquid, volume_ml, rate_ml_min)
            )
        object.__setattr__(self, "output", output)
        for name in ("liquid", "volume_ml", "rate_ml_min"):
            object.__setattr__(self, name, getattr(output, name, None))

    @property
    def duration_s(self) -> float:
        """How long the prepared output lasts, if it is given."""
        return self.output.duration_s


@dataclass(frozen=True)
class Ask(_Keyed):
    """Shows a scene until one of `keys` (button numbers) is pressed, and yields an `Answer`.

    With `stay` it lasts its whole `timeout_s`, with the first key's `then` scene from the press on.
    A dry walk answers with `expected`, or else the last key, after `typical_s`.
    """

    timeout_s: float | None = None
    event: str | None = None
    columns: Mapping[str, Cell] = field(default_factory=dict)
    expected: int | None = None
    typical_s: float = 2.0
    marker: int | None = field(default=None, kw_only=True)
    stay: bool = field(default=False, kw_only=True)


@dataclass(frozen=True)
class Count(_Keyed):
    """Shows a scene for a set time, and yields `Presses`: every press of `keys` in that time.

    A key's `then` scene shows for `then_s` at each press. That goes on through each `Ask` or
    `Count` that follows directly with the same scene.
    """

    duration_s: float
    event: str | None = None
    columns: Mapping[str, Cell] = field(default_factory=dict)
    marker: int | None = field(default=None, kw_only=True)
    then_s: float = field(default=0.1, kw_only=True)


@dataclass(frozen=True)
class Point(_Screen):
    """Shows a scene and a scale until the mouse clicks on that, and yields an `Answer`.

    In the scale's place it takes pictures or other items. The answer's `key` then numbers the one
    that was clicked, from 1.
    """

    scale: Item | Sequence[Item]
    timeout_s: float | None = None
    event: str | None = None
    columns: Mapping[str, Cell] = field(default_factory=dict)
    typical_s: float = 3.0
    marker: int | None = field(default=None, kw_only=True)

    @property
    def targets(self) -> tuple[Item, ...]:
        return (self.scale,) if isinstance(self.scale, Item) else tuple(self.scale)

    @property
    def keys(self) -> tuple[int, ...]:
        """The keys that an answer can have."""
        return () if isinstance(self.scale, Scale) else tuple(range(1, len(self.targets) + 1))

    @property
    def first_scene(self) -> Scene:
        scene = self.whole_scene
        for target in self.targets:
            scene = scene if target in scene.items else scene + target
        return scene


@dataclass(frozen=True)
class Slide(_Screen):
    """Shows a scene and a slider, and yields an `Answer` with the marker's `place`.

    Plans come by it through `rate`. With `stay` it lasts its whole `timeout_s`.
    """

    slider: Slider
    timeout_s: float | None = None
    event: str | None = None
    columns: Mapping[str, Cell] = field(default_factory=dict)
    typical_s: float = 3.0
    marker: int | None = field(default=None, kw_only=True)
    stay: bool = field(default=False, kw_only=True)

    @property
    def keys(self) -> tuple[int, ...]:
        return self.slider.keys

    @property
    def first_scene(self) -> Scene:
        return self.whole_scene + self.slider.drawn(self.slider.start)

    @property
    def scenes(self) -> tuple[Scene, ...]:
        return (self.first_scene, self.slider.drawn(self.slider.start, confirmed=True))


@dataclass(frozen=True)
class Until(_Screen):
    """Shows a scene until one of the conditions is met, and yields a `Reading`.

    Its `key` numbers that condition, from 1. A dry walk meets `expected`, or else the last.
    """

    conditions: Condition | Sequence[Condition]
    timeout_s: float
    event: str | None = None
    columns: Mapping[str, Cell] = field(default_factory=dict)
    expected: int | None = None
    typical_s: float = 1.0
    marker: int | None = field(default=None, kw_only=True)

    @property
    def each_condition(self) -> tuple[Condition, ...]:
        given = self.conditions
        return (given,) if isinstance(given, Condition) else tuple(given)

    @property
    def keys(self) -> tuple[int, ...]:
        """The keys that an answer can have."""
        return tuple(range(1, len(self.each_condition) + 1))

    @property
    def watched(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(one.signal for one in self.each_condition))


@dataclass(frozen=True)
class Measure(_Screen):
    """Shows a scene for a set time, and yields a `Reading` of a signal in that time."""

    signal: str
    duration_s: float
    event: str | None = None
    columns: Mapping[str, Cell] = field(default_factory=dict)
    marker: int | None = field(default=None, kw_only=True)

    @property
    def watched(self) -> tuple[str, ...]:
        return (self.signal,)


@dataclass(frozen=True)
class Listen:
    """Notes the first of `keys` from the next timed step on, without holding anything up."""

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


@dataclass(frozen=True)
class Presses(Answer, Sequence[Answer]):
    """What a `Count` yields: a sequence with an `Answer` for each press, in order.

    Its own `key` and `rt_s` are the first press's.
    """

    each: tuple[Answer, ...] = ()

    @classmethod
    def of(cls, each: Sequence[Answer]) -> Self:
        first = each[0] if each else Answer()
        return cls(first.key, first.rt_s, None, tuple(each))

    def __len__(self) -> int:
        return len(self.each)

    @overload
    def __getitem__(self, index: int) -> Answer: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Answer]: ...
    def __getitem__(self, index: int | slice) -> Answer | Sequence[Answer]:
        return self.each[index]


@dataclass(frozen=True)
class Reading(Answer):
    """What an `Until` or a `Measure` yields.

    It is `lost` if the signal was missing for too long to tell what the participant did. Its
    `peak` and `mean` are then NaN, so that no condition that is made from them can be met.
    """

    peak: float = math.nan
    mean: float = math.nan
    lost: bool = False


Watching = Until | Measure  # the screens whose answer comes from signals
Prompt = Ask | Point | Count | Slide | Watching  # the screens that yield an answer
Screen = Show | Prompt
Output = Deliver | Play | Stimulate  # these are handed to their devices ahead of time
Timed = Screen | Output
Question = Prompt | Collect
Step = Phase | Trial | Record | Preload | LookBack | Listen | Collect | Ready | Timed
Plan = Generator[Step, Any, Any]
STATUS_COLUMNS = tuple(f"{step.noun}_status" for step in get_args(Output))


def event_name(step: Timed) -> str | None:
    """A step's `trial_type` in the events table. A screen without a name or marker has no row."""
    if isinstance(step, Screen):
        return None if step.continues else step.event or ("marker" if step.marker else None)
    return step.event or step.noun


def is_gated(step: Step | None) -> bool:
    return isinstance(step, Output) and step.gated


def output_name(step: Output) -> str:
    """An output's liquid, sound or stimulator, which is its first field."""
    return str(next(iter(vars(step).values())))


def lasts_s(step: Step) -> float | None:
    """How long a step holds the plan up. None where that depends on an answer."""
    if isinstance(step, (Show, Count, Measure)) or (isinstance(step, Deliver) and step.wait):
        return step.duration_s
    if isinstance(step, (Ask, Slide)) and step.stay:
        return step.timeout_s
    return None if isinstance(step, Prompt) else 0.0


def signals_of(step: Step) -> set[str]:
    """The signals that a step watches, or shows in a gauge."""
    if not isinstance(step, Screen):
        return set()
    shown = {gauge.signal for scene in step.scenes for gauge in scene.find(Gauge)}
    return shown.union(step.watched if isinstance(step, Watching) else ())


def timeout_of(step: Step) -> float | None:
    """The time-out of a question. None if it has none, and for any other step."""
    return getattr(step, "timeout_s", None) or None
