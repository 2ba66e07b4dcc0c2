"""The course of a visit: phases, trials, what was shown and what was answered."""

import math
from collections.abc import Sequence
from typing import Any

from msgspec import field

from controller.bus.messages.base import (
    ENGINE,
    INPUTS,
    ROOM,
    SIGNALS,
    SOUND,
    TRACKER,
    Event,
    Message,
)
from controller.bus.messages.findings import Check
from devices.display.scene import Scene
from devices.scanner.kinds import ScanKind
from paradigms.plan.conditions import Condition
from paradigms.plan.past import Progress, Tally
from paradigms.plan.slider import Slider
from paradigms.plan.steps import Answer, Presses, Reading, phase_title

Columns = dict[str, str | int | float | None]
Pressed = Sequence[tuple[int | None, float | None]]  # the key and time of each press of a Count
Read = tuple[float | None, float | None, bool]  # a Reading's peak, mean and `lost`


def answer_fields(
    answer: Answer,
) -> tuple[int | None, float | None, float | None, Pressed | None, Read | None]:
    """An answer in the form in which `Answered` and `Perform` carry it."""
    presses = [(one.key, one.rt_s) for one in answer] if isinstance(answer, Presses) else None
    read = (answer.peak, answer.mean, answer.lost) if isinstance(answer, Reading) else None
    return answer.key, answer.rt_s, answer.place, presses, read


def answer_from(
    key: int | None,
    rt_s: float | None,
    place: float | None = None,
    presses: Pressed | None = None,
    reading: Read | None = None,
) -> Answer:
    if reading:  # JSON has null for NaN
        peak, mean = (math.nan if value is None else value for value in reading[:2])
        return Reading(key, rt_s, None, peak, mean, reading[2])
    if presses is None:
        return Answer(key, rt_s, place)
    return Presses.of([Answer(*press) for press in presses])


class Perform(Message, tag="perform"):
    """Orders the engine through one phase. It replays the plan up to there with `answers`."""

    phase: int
    arming: int
    first_trial: int
    answers: list[tuple[int, int, list[tuple[Any, ...]]]]  # each as `answer_fields` gives it
    volumes: int | None
    scan: ScanKind = ScanKind()
    progress: Progress | None = None


class Abort(Message, tag="abort"):
    reason: str


class LendScreen(Message, tag="lend_screen"):
    """Another process puts a window over the engine's, or has closed it again."""

    lent: bool


class ShowScene(Message, tag="show_scene"):
    """A scene to show between phases, such as a test card. None is the usual screen."""

    scene: Scene | None = None


class ScreenLent(Event, tag="display.lent"):
    lent: bool


class PhaseStart(Event, tag="phase.start"):
    to = (TRACKER, INPUTS, SOUND, SIGNALS)
    durable = True
    phase: int  # its index in the plan
    name: str
    number: int | None
    arming: int = field(name="attempt")  # counts every start of the phase, also one taken back
    first_trial: int
    is_run: bool
    tr_s: float | None = None  # None unless the scanner keeps the time
    volumes: int | None = None
    skip_pulses: int = 0
    edf: str | None = None
    later: list[str] | None = None  # titles of the phases still to come after it
    findings: list[Check] = []  # those of the readiness list that had not passed
    scan: ScanKind = ScanKind()  # it counts only with a `tr_s`
    done: Tally = []  # what the plan learns if it looks back from this phase
    answers_given: int = 0  # in the trial that is taken up; they stand, as do its doses
    doses_given: int = 0
    # The number that users see: an arming without a scan uses none up. `History` sets it.
    attempt: int = field(default=1, name="ordinal")

    @property
    def title(self) -> str:
        return phase_title(self.name, self.number)

    @property
    def mid_trial(self) -> bool:
        return bool(self.answers_given or self.doses_given)


class Armed(Event, tag="run.armed"):
    """Pulses count from here on."""

    to = (ROOM,)
    run: int | None
    tr_s: float | None
    volumes: int | None


class Began(Event, tag="phase.began"):
    """`t` is time zero, as well as it was known then."""

    to = (ROOM,)


class RunOver(Event, tag="run.over"):
    """A run whose length depends on the answers has shown all it has: stop the scanner now."""

    to = (ROOM,)


class PhaseEnd(Event, tag="phase.end"):
    to = (TRACKER, ROOM, SOUND, SIGNALS)
    durable = True
    phase: int
    problem: str | None = None  # why it ended early


class PhaseSkipped(Event, tag="phase.skipped"):
    """The operator gave up what was left of an interrupted phase."""

    durable = True
    phase: int


class PhaseKept(Event, tag="phase.kept"):
    """The operator accepted an attempt that was cut short after its last trial."""

    durable = True
    phase: int
    arming: int = field(name="attempt")


class PhaseRedone(Event, tag="phase.redone"):
    """The operator set a run's attempts aside, or put back a phase that was left out."""

    durable = True
    phase: int
    reason: str


class RedoUndone(Event, tag="phase.restored"):
    """The operator took the latest redo of a phase back, before its new attempt began."""

    durable = True
    phase: int


class PhaseLeftOut(Event, tag="phase.left_out"):
    """The operator dropped a phase that had not begun."""

    durable = True
    phase: int
    name: str
    number: int | None
    is_run: bool
    reason: str

    @property
    def title(self) -> str:
        return phase_title(self.name, self.number)


class Paused(Event, tag="phase.paused"):
    """The operator is ending a phase without liquid, which needs no STOP."""


class TrialStart(Event, tag="trial.start"):
    to = (TRACKER,)
    trial: int
    columns: Columns


class Flip(Event, tag="display.flip"):
    """`t` is the actual flip, `due` the planned one, and `planned_s` that in scanner time."""

    to = (TRACKER, ROOM)
    scene: Scene
    due: float
    planned_s: float
    duration_s: float | None  # None while it waits for an answer
    trial: int
    late: bool = False  # by more than a frame
    event: str | None = None
    columns: Columns = {}
    keys: tuple[int, ...] = ()  # that count from this flip on
    counting: bool = False  # every press of them counts, and not only the first
    marker: int | None = None
    continues: bool = False  # it is a part of the event before it
    feedback: bool = False  # the engine made it within a step, in reply to the participant
    asks: bool = False  # its step takes one answer
    slider: Slider | None = None  # that can be moved from this flip on
    targets: tuple[tuple[float, float], ...] = ()  # the centres of the items that can be clicked
    signals: tuple[str, ...] = ()  # that its step watches or shows
    watches: bool = False  # they give its step's answer
    conditions: tuple[Condition, ...] = ()  # that end its step, in screen heights


class Click(Event, tag="mouse.click"):
    """A mouse click, in screen heights from the centre as the participant sees it."""

    to = (ENGINE,)
    x: float
    y: float


class Drag(Event, tag="mouse.drag"):
    """The mouse moved with a button down. Its place is as a `Click`'s."""

    to = (ENGINE,)
    x: float
    y: float
    ended: bool = False  # the button was let go


class Rated(Event, tag="trial.rating"):
    """How a slider's marker moved. Values are indices of ticks, or places on a line."""

    trial: int
    onset: float  # the `t` of its first flip
    path: list[tuple[float, float]]  # seconds since then, and the value. The first is its start
    rt_s: float | None  # None if no rating was given
    confirmed: bool


class DoseQueued(Event, tag="dose.queued"):
    """The engine asked for a dose. The `dose.*` events with this id tell what came of it.

    A `prepared` dose is queued a second time, without that flag, if the plan calls for it.
    """

    id: str
    liquid: str
    volume_ml: float
    planned_s: float
    duration_s: float
    trial: int
    event: str | None = None
    columns: Columns = {}
    prepared: bool = False
    marker: int | None = None


class Answered(Event, tag="trial.answer"):
    trial: int
    key: int | None
    rt_s: float | None
    place: float | None = None
    presses: Pressed | None = None
    reading: Read | None = None


class Recorded(Event, tag="trial.record"):
    trial: int
    columns: Columns


class Note(Event, tag="operator.note"):
    durable = True
    text: str


class AlertSeen(Event, tag="operator.seen"):
    alerts: list[str]  # each as launch/source/seq


class SeriesNoted(Event, tag="operator.series"):
    """The scanner's series number of an attempt."""

    durable = True
    phase: int
    arming: int = field(name="attempt")
    series: int | None  # None takes it back


class ScanNoted(Event, tag="operator.scan"):
    """A scan without a task, such as a T1. A later event with the same `scan` corrects it."""

    durable = True
    scan: int  # from 1
    name: str
    series: int | None
    removed: bool = False  # it was noted by mistake
