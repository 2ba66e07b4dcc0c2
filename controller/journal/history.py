"""A visit so far, folded from its events: live for the operator, and from the journals for
resuming and for export."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from controller.bus.messages.base import Event
from controller.bus.messages.doses import Done, Intent, Sent
from controller.bus.messages.eye import Fetched, RecordingEnd, RecordingStart, Sync
from controller.bus.messages.findings import Overruled
from controller.bus.messages.inputs import Pulse
from controller.bus.messages.lifecycle import Alert, Header, RigReread
from controller.bus.messages.visit import (
    Answered,
    Armed,
    Began,
    Columns,
    DoseQueued,
    Flip,
    Note,
    PhaseEnd,
    PhaseSkipped,
    PhaseStart,
    Recorded,
    SeriesNoted,
    TrialStart,
)
from controller.journal.files import journals, read_journal
from devices.scanner.pulses import PulseTrain, Timebase
from paradigms.steps import Answer


@dataclass
class DoseRecord:
    queued: DoseQueued | None = None
    intent: Intent | None = None
    sent: Sent | None = None
    done: Done | None = None

    @property
    def outcome(self) -> str:
        """Without an intent on disk nothing was sent. With one and no more, it may have been."""
        if self.done:
            return self.done.outcome
        return "unknown" if self.intent or self.sent else "dropped"

    @property
    def counted_ml(self) -> float:
        """Its part of the visit's total: in full, and more if the pump ran on."""
        if self.outcome == "dropped" or (self.intent and not self.intent.dose.oral):
            return 0.0
        counter_ml = (self.done and self.done.counter_ml) or 0.0
        if not self.intent:  # that line of the journal is damaged
            return max(self.queued.volume_ml, counter_ml) if self.queued else 0.0
        excess_ml = counter_ml - self.intent.commanded_ml if self.outcome == "unknown" else 0.0
        return self.intent.counted_ml + max(excess_ml, 0)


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
    doses: list[DoseRecord] = field(default_factory=list)
    records: dict[int, Columns] = field(default_factory=dict)
    recording: RecordingStart | None = None
    recording_end: RecordingEnd | None = None
    syncs: list[Sync] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    series: int | None = None
    others: list[Event] = field(default_factory=list)  # its share of `History.others`

    @property
    def completed(self) -> bool:
        return self.end is not None and self.end.problem is None

    @property
    def title(self) -> str:
        return f"{self.start.name} {self.start.number or ''}".strip()

    def timebase(self) -> Timebase | None:
        """From all of the pulses, or from the clock; None if the phase never began."""
        if self.train and self.train.volume > 0:
            return self.train.timebase(final=True)
        return Timebase(self.began.t) if self.began else None

    def onset_errors_s(self) -> list[float]:
        """Actual less planned onset of each named screen, against the volumes."""
        timebase = self.timebase()
        named = (flip for flip in self.flips if flip.event)
        return [timebase.to_scanner(flip.t) - flip.planned_s for flip in named] if timebase else []


class History:
    def __init__(self) -> None:
        self.files: list[str] = []  # the journals that were read
        self.headers: list[Header] = []
        self.attempts: list[Attempt] = []
        self.doses: dict[str, DoseRecord] = {}
        self.answers: dict[tuple[int, int], list[Answer]] = {}  # by phase and trial
        self.finished = 0  # phases that are completed or skipped
        self.skipped: list[int] = []
        self.notes: list[Note] = []
        self.alerts: list[Alert] = []
        self.overruled: dict[str, Overruled] = {}  # by the finding's key
        self.edfs: dict[str, Fetched] = {}
        self.damaged: dict[str, list[int]] = {}  # unreadable lines, by journal
        self.others: list[Event] = []  # all kinds that are not folded, such as alarms
        self.current: Attempt | None = None  # under way

    @classmethod
    def read(cls, folder: Path) -> "History":
        history = cls()
        for path in journals(folder):
            damaged: list[int] = []
            history.files.append(path.name)
            for event in read_journal(path, damaged):
                history.add(event)
            if damaged:
                history.damaged[path.name] = damaged
        history.current = None
        return history

    @property
    def total_ml(self) -> float:
        return sum(dose.counted_ml for dose in self.doses.values())

    def attempts_at(self, phase: int) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.start.phase == phase]

    def add(self, event: Event) -> None:
        match event:
            case Header():
                self.headers.append(event)
                self.current = self.current if event.continues else None
            case RigReread() if self.headers:
                self.headers.append(replace(self.headers[-1], rig=event.rig, continues=True))
            case Overruled():
                self.overruled[event.finding] = event
            case PhaseStart():
                self._start(event)
            case PhaseSkipped():
                self.finished = max(self.finished, event.phase + 1)
                self.skipped.append(event.phase)
            case DoseQueued() | Intent() | Sent() | Done():
                self._add_dose(event)
            case RecordingStart() | RecordingEnd() | Sync() | Fetched():
                self._add_eye(event)
            case Note():
                self.notes.append(event)
            case SeriesNoted():
                for attempt in self.attempts_at(event.phase)[event.attempt - 1 : event.attempt]:
                    attempt.series = event.series
            case Alert():
                self.alerts.append(event)
                if self.current:
                    self.current.alerts.append(event)
            case (
                Pulse()
                | Flip()
                | Armed()
                | Began()
                | TrialStart()
                | Answered()
                | Recorded()
                | PhaseEnd()
            ):
                if self.current:
                    self._add_to_attempt(self.current, event)
            case _:
                self.others.append(event)
                if self.current:
                    self.current.others.append(event)

    def _start(self, start: PhaseStart) -> None:
        self.attempts.append(attempt := Attempt(start))
        self.current, self.finished = attempt, max(self.finished, start.phase)
        for phase, trial in list(self.answers):
            if phase == start.phase and not 0 < trial < start.first_trial:
                del self.answers[phase, trial]

    def _add_to_attempt(self, attempt: Attempt, event: Event) -> None:
        start = attempt.start
        match event:
            case Pulse():
                # Events of two sources may arrive in either order; their times settle it.
                attempt.pulses.append(event.t)
                if attempt.train and attempt.armed and event.t >= attempt.armed.t:
                    attempt.train.add(event.t)
            case Flip() if attempt.began:
                attempt.flips.append(event)
            case Armed():
                attempt.armed = event
                if start.tr_s:
                    since = (t for t in attempt.pulses if t >= event.t)
                    attempt.train = PulseTrain(start.tr_s, start.skip_pulses, since)
            case Began():
                attempt.began = event
            case TrialStart():
                attempt.trial = max(attempt.trial, event.trial)
            case Answered():
                given = self.answers.setdefault((start.phase, event.trial), [])
                given.append(Answer(event.key, event.rt_s, event.place))
            case Recorded():
                attempt.records[event.trial] = attempt.records.get(event.trial, {}) | event.columns
            case PhaseEnd() if event.phase == start.phase:
                attempt.end, self.current = event, None
                if attempt.completed:
                    self.finished = start.phase + 1

    def _add_dose(self, event: DoseQueued | Intent | Sent | Done) -> None:
        name = event.dose.id if isinstance(event, Intent) else event.id
        dose = self.doses.setdefault(name, DoseRecord())
        match event:
            case DoseQueued():
                dose.queued = event
            case Intent():
                dose.intent = event
            case Sent():
                dose.sent = event
            case Done():
                dose.done = event
        if isinstance(event, DoseQueued | Intent) and event.trial is not None and self.attempts:
            attempt = self.attempts[-1]
            if not any(dose is known for known in attempt.doses[-4:]):
                attempt.doses.append(dose)

    def _add_eye(self, event: RecordingStart | RecordingEnd | Sync | Fetched) -> None:
        if isinstance(event, Fetched):
            self.edfs[event.edf] = event
        elif isinstance(event, RecordingStart):
            for attempt in self.attempts_at(event.phase)[event.attempt - 1 : event.attempt]:
                attempt.recording = event
        elif recorded := next((a for a in reversed(self.attempts) if a.recording), None):
            if isinstance(event, Sync):
                recorded.syncs.append(event)
            else:
                recorded.recording_end = event
