"""What the journal holds of one attempt at a phase."""

from dataclasses import dataclass, field
from typing import Literal, TypeVar

from controller.bus.messages.base import Event
from controller.bus.messages.eye import RecordingEnd, RecordingStart, Sync
from controller.bus.messages.inputs import ScanStarted
from controller.bus.messages.lifecycle import Alert
from controller.bus.messages.markers import Marked
from controller.bus.messages.visit import (
    Answered,
    Armed,
    Began,
    Columns,
    Flip,
    PhaseEnd,
    PhaseRedone,
    PhaseStart,
)
from controller.outputs.dose import DoseRecord
from controller.outputs.record import AnyOutput
from controller.outputs.stimulus import TrainRecord
from devices.clock import NEVER
from devices.scanner.pulses import PulseTrain, Timebase
from paradigms.plan.events import ShownEvent

AttemptStatus = Literal["completed", "unfinished", "not_begun", "unusable"]
CRASHED = "The controller crashed, or lost power."
_IN_FLIGHT_S = 0.1  # by which a pulse may have missed the end of its attempt
_LONGEST_S = 6 * 3600  # so that a damaged time cannot ask for endless rows
R = TypeVar("R", bound=AnyOutput)


@dataclass
class Attempt:
    """One go at one phase."""

    start: PhaseStart
    armed: Armed | None = None
    began: Began | None = None
    end: PhaseEnd | None = None
    train: PulseTrain | None = None
    pulses: list[float] = field(default_factory=list)  # every one heard, extras included
    trial: int = 0  # the latest that was begun
    flips: list[Flip] = field(default_factory=list)
    outputs: list[AnyOutput] = field(default_factory=list)  # that the plan asked for
    records: dict[int, Columns] = field(default_factory=dict)
    recording: RecordingStart | None = None
    recording_end: RecordingEnd | None = None
    syncs: list[Sync] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    series: int | None = None
    others: list[Event] = field(default_factory=list)  # its share of `History.others`
    answers: list[Answered] = field(default_factory=list)
    restarted: bool = False  # it has no end, and a later launch has taken the visit up
    paused: bool = False  # the operator ended it without STOP
    kept: bool = False  # it was cut short after its last trial, and the operator accepted it
    set_aside: PhaseRedone | None = None  # with the operator's reason
    markers: list[Marked] = field(default_factory=list)

    def of(self, kind: type[R]) -> list[R]:
        return [one for one in self.outputs if isinstance(one, kind)]

    @property
    def doses(self) -> list[DoseRecord]:
        return self.of(DoseRecord)

    @property
    def trains(self) -> list[TrainRecord]:
        return self.of(TrainRecord)

    @property
    def gated_outputs(self) -> list[AnyOutput]:
        return [one for one in self.outputs if one.step.gated]

    @property
    def ran_to_end(self) -> bool:
        """Whether nothing cut the attempt short. The operator may still have set it aside."""
        return self.end is not None and self.end.problem is None

    @property
    def is_whole(self) -> bool:
        """Whether it ran to its end or the operator kept it. Either way, it gets every check."""
        return self.ran_to_end or self.kept

    @property
    def problem(self) -> str | None:
        """Why it ended early. Not for the attempt that is under way."""
        return self.end.problem if self.end else CRASHED

    @property
    def last_heard(self) -> float:
        """The clock at its early end, or else at its last screen, which is blank."""
        t = self.flips[-1].t if self.flips else self.start.t
        return min(self.end.t if self.end and self.end.problem else t, self.start.t + _LONGEST_S)

    @property
    def status(self) -> AttemptStatus:
        if self.set_aside:
            return "unusable"
        if self.is_whole:
            return "completed"
        return "unfinished" if self.began else "not_begun"

    @property
    def completed(self) -> bool:
        return self.status == "completed"

    @property
    def dosed_trials(self) -> list[int]:
        """The trials in which liquid may have flowed or a stimulus been given, once for each."""
        return [one.trial or 0 for one in self.gated_outputs if one.may_have_happened]

    @property
    def trials_lived(self) -> set[int]:
        """The trials that the participant went through, fit to analyse or not.

        The trial that a break fell in counts only if its dose or stimulus was given.
        """
        whole = self.is_whole or self.trial in self.dosed_trials
        return set(range(self.start.first_trial, self.trial + whole))

    @property
    def has_trials(self) -> bool:
        """Whether it got past the lead-in, so replacing earlier attempts from its first trial."""
        done = self.trial or self.answers or self.records or self.dosed_trials
        return bool(done) or self.is_whole

    @property
    def title(self) -> str:
        return self.start.title

    @property
    def got_under_way(self) -> bool:
        """Whether it began, or the computer started its scan, which then has its own series."""
        return bool(self.began) or any(isinstance(event, ScanStarted) for event in self.others)

    @property
    def name(self) -> str:
        """The attempt's name for the operator, such as "run 3, attempt 2"."""
        return self.title + (f", attempt {self.start.attempt}" if self.start.attempt > 1 else "")

    def timebase(self) -> Timebase | None:
        """The attempt's scanner time, from all pulses or else the clock. None if it never began."""
        if self.train and self.train.volume > 0:
            return self.train.timebase(final=True)
        return Timebase(self.began.t) if self.began else None

    def first_flips(self) -> list[Flip]:
        """The flips that are neither feedback nor a part of the event before them."""
        shown = ShownEvent()
        steps = (flip for flip in self.flips if not flip.feedback)
        return [f for f in steps if not shown.runs_on(f.scene, f.trial, f.event, f.continues)]

    def shown_events(self) -> list[tuple[Flip, float | None]]:
        """Each named screen, and when its event left the screen. None if the journal breaks off."""
        firsts, cut = self.first_flips(), self.end.t if self.end else NEVER
        ends = [*(min(flip.t, cut) for flip in firsts[1:]), self.end.t if self.end else None]
        return [(flip, end) for flip, end in zip(firsts, ends, strict=False) if flip.event]

    def unscanned_trials(self) -> list[int]:
        """The trials with an event that ended after the last volume whose pulse was heard."""
        if not (self.train and (timebase := self.timebase())):
            return []
        over = timebase.to_clock(self.train.volume * self.train.tr_s) + _IN_FLIGHT_S
        last = self.flips[-1].t if self.flips else 0.0
        ends = [(flip.trial, min(end or last, last)) for flip, end in self.shown_events()]
        ends += [(o.trial or 0, o.sent.t + (o.duration_s or 0)) for o in self.outputs if o.sent]
        return sorted({trial for trial, end in ends if trial and end > over})

    def onset_errors_s(self) -> list[float]:
        """Actual less planned onset of each named screen, against the volumes."""
        timebase = self.timebase()
        named = (flip for flip in self.flips if flip.event)
        return [timebase.to_scanner(flip.t) - flip.planned_s for flip in named] if timebase else []
