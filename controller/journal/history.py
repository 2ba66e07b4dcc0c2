"""A visit so far, folded from its events: live for the operator, and from the journals for
resuming and for export."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self, TypeVar

from msgspec.structs import replace

from controller.bus.messages.base import SESSION, Event
from controller.bus.messages.doses import Alarm
from controller.bus.messages.eye import (
    Calibrated,
    DriftChecked,
    Fetched,
    RecordingEnd,
    RecordingStart,
    Sync,
)
from controller.bus.messages.findings import Overruled
from controller.bus.messages.inputs import Pulse
from controller.bus.messages.lifecycle import Alert, Header, RigReread
from controller.bus.messages.markers import Marked
from controller.bus.messages.sound import LevelConfirmed
from controller.bus.messages.stimuli import LevelTried
from controller.bus.messages.visit import (
    AlertSeen,
    Answered,
    Armed,
    Began,
    Flip,
    Note,
    Paused,
    PhaseEnd,
    PhaseKept,
    PhaseLeftOut,
    PhaseRedone,
    PhaseSkipped,
    PhaseStart,
    Recorded,
    RedoUndone,
    RunOver,
    ScanNoted,
    SeriesNoted,
    TrialStart,
    answer_from,
)
from controller.journal.attempt import Attempt
from controller.journal.damage import Damage, read_checked
from controller.journal.files import known_journals
from controller.journal.phases import Phases
from controller.journal.stimuli import LevelEvent, StimulusHistory
from controller.outputs.dose import DoseRecord
from controller.outputs.kinds import KIND_OF_EVENT, KINDS
from controller.outputs.record import AnyOutput, Kind
from controller.outputs.stimulus import TrainRecord

_NO_LAUNCH = Header(0, "1970-01-01T00:00:00", False, {}, {}, {})  # where the header is lost
R = TypeVar("R", bound=AnyOutput)


@dataclass(frozen=True)
class Place:
    """Where in the visit something happened."""

    launch: Header  # clock times, and even the rig, differ from launch to launch
    attempt: Attempt | None  # under way
    trial: int  # of that attempt; 0 outside a trial
    after: Attempt | None  # the latest that had begun
    launches: int  # so far
    attempts: int  # so far

    def is_in(self, launch: Header) -> bool:
        """Whether this place is in that launch, even if the rig file has been read again since."""
        return (self.launch.started, self.launch.t) == (launch.started, launch.t)

    def wall_time(self, t: float) -> datetime:
        return self.launch.wall_time(t)


class History(Phases):
    def __init__(self) -> None:
        super().__init__()
        self.files: list[str] = []  # the journals that were read
        self.headers: list[Header] = []
        self.launches: list[Header] = []  # the first header of each, with its latest rig
        self._outputs: dict[Kind, dict[str, Any]] = {kind: {} for kind in KINDS}
        self.doses = self.of(DoseRecord)
        self.stimuli = StimulusHistory(self.of(TrainRecord))
        self.logged: list[Event] = []  # what the operator's log is made of
        self.seen: set[str] = set()  # its alerts that the operator has acknowledged
        self.scans: dict[int, ScanNoted] = {}  # those without a task, by their number
        self.notes: list[Note] = []
        self.alerts: list[Alert] = []
        self.overruled: dict[str, Overruled] = {}  # by the finding's key
        self.edfs: dict[str, Fetched] = {}
        self.damaged: dict[str, list[int]] = {}  # unreadable lines, by journal
        self.damage: list[Damage] = []  # of the journals that have lost events
        self.unrecorded_ml = 0.0  # given in doses whose events are lost
        self.others: list[Event] = []  # all kinds that are not folded, such as alarms
        self.eye_check: Calibrated | DriftChecked | None = None  # the latest
        self.current: Attempt | None = None  # under way
        self._begun: Attempt | None = None  # the latest that began
        self._unused: dict[tuple[Kind, str], AnyOutput] = {}  # prepared, and not called for so far
        self._planned_in: dict[AnyOutput, Attempt] = {}
        self._places: dict[int, Place] = {}  # by the id() of a logged event or an output

    @classmethod
    def read(cls, folder: Path) -> Self:
        history = cls()
        for path in known_journals(folder):
            damaged: list[int] = []
            history.files += [path.name] if path.exists() else []
            events, damage = read_checked(path, damaged)
            for event in events:
                history.add(event)
            if damage:
                history.damage.append(damage)
                if damage.disputed:
                    history.stimuli.chosen.clear()
                history.unrecorded_ml += max(damage.gate_total_ml - history.total_ml, 0)
                history.stimuli.unrecorded += Counter(damage.gate_stimuli) - history.stimuli.given
            if damaged:
                history.damaged[path.name] = damaged
        history.current = None
        return history

    def of(self, kind: type[R]) -> dict[str, R]:
        """The plan's and the operator's outputs of one kind, by their id."""
        return self._outputs[kind]

    def attempt_of(self, output: AnyOutput) -> Attempt | None:
        """The one that asked for it, or in which the operator did."""
        return self._planned_in.get(output) or self.place_of(output).attempt

    def left_open(self, launch: int) -> list[AnyOutput]:
        """The operator's doses and stimuli of which that launch, from 1, never heard the end."""
        outputs = (one for records in self._outputs.values() for one in records.values())
        return [
            one
            for one in outputs
            if one.intent and not one.done and one.trial is None and one.for_participant
            if self.place_of(one).launches == launch
        ]

    @property
    def total_ml(self) -> float:
        return self.unrecorded_ml + sum(dose.counted_ml for dose in self.doses.values())

    @property
    def took_place(self) -> bool:
        """Whether it is a visit: a phase was started, or the person got a dose or a stimulus."""
        return bool(self.attempts or self.total_ml or self.stimuli.given)

    def place_of(self, what: Event | AnyOutput) -> Place:
        """Where in the visit an output or one of `logged` happened.

        Those are notes, alerts, decisions, and the ends of phases.
        """
        return self._places[id(what)]

    def place_now(self) -> Place:
        launch, current = self.launches[-1] if self.launches else _NO_LAUNCH, self.current
        counts = len(self.launches), len(self.attempts)
        return Place(launch, current, current.trial if current else 0, self._begun, *counts)

    def next_arming(self, phase: int) -> int:
        """It names the attempt's outputs and files, so none is reused even if its start is lost."""
        ids = [id_ for records in self._outputs.values() for id_ in records]
        ids += [id_ for _, id_ in self._unused]
        named = (re.fullmatch(rf"{phase}\.(\d+)\.\d+", id_) for id_ in ids)
        used = [int(match[1]) for match in named if match]
        return 1 + max([0, *used, *(one.start.arming for one in self.attempts_at(phase))])

    def add(self, event: Event) -> None:
        if self.current or not self._belongs_to_ended_attempt(event):
            return self._add(event)
        self.current = self.attempts[-1]
        self._add(event)
        self.current = None

    def _belongs_to_ended_attempt(self, event: Event) -> bool:
        """Whether another process's end of its attempt overtook it, as after a lost journal."""
        end = self.attempts[-1].end if self.attempts else None
        if not end or event.source in (SESSION, end.source):
            return False
        return (
            self.attempts[-1].start.t <= event.t < end.t
            and self.place_of(end).launches == len(self.launches)
            and not isinstance(event, Header | PhaseEnd)
        )

    def _add(self, event: Event) -> None:
        if isinstance(event, PhaseEnd | RunOver | Alarm | Overruled | LevelConfirmed):
            self._place(event)
        match event:
            case Header():
                self.headers.append(event)
                if not (event.continues and self.launches):
                    self.launches.append(event)
                if not event.continues:
                    self._note_break(event)
                self.current = self.current if event.continues else None
            case RigReread() if self.headers:
                self.headers.append(replace(self.headers[-1], rig=event.rig, continues=True))
                self.launches[-1] = replace(self.launches[-1], rig=event.rig)
            case Overruled():
                self.overruled[event.finding] = event
            case PhaseStart():
                self.current = self._start(event)
            case PhaseSkipped() | PhaseKept() | PhaseLeftOut() | PhaseRedone() | RedoUndone():
                self._place(event)
                self._decide(event)
                self.decisions += 1
            case _ if type(event) in KIND_OF_EVENT:
                self._add_output(KIND_OF_EVENT[type(event)], event)
            case _ if isinstance(event, LevelEvent):
                self._place(event)
                self.stimuli.add_level(event)
                if isinstance(event, LevelTried):
                    self._places[id(self.stimuli.trains[event.train.id])] = self.place_of(event)
            case RecordingStart() | RecordingEnd() | Sync() | Fetched():
                self._add_eye(event)
            case Marked():  # one that had to wait may come after its phase's end
                begun = [one for one in self.attempts[-2:] if one.start.t <= event.onset]
                for attempt in begun[-1:]:
                    attempt.markers.append(event)
            case Note():
                self._place(event)
                self.notes.append(event)
            case AlertSeen():
                self.seen.update(event.alerts)
            case ScanNoted(removed=True):
                self.scans.pop(event.scan, None)
            case ScanNoted():
                self.scans[event.scan] = event
            case SeriesNoted():
                for attempt in self._armed(event):
                    attempt.series = event.series
            case Alert():
                self._place(event)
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
                | Paused()
                | PhaseEnd()
            ):
                if self.current:
                    self._add_to_attempt(self.current, event)
            case _:
                self.others.append(event)
                if isinstance(event, Calibrated | DriftChecked):
                    self.eye_check = event
                if self.current:
                    self.current.others.append(event)

    def _place(self, event: Event) -> None:
        self._places[id(event)] = self.place_now()
        self.logged.append(event)

    def _note_break(self, header: Header) -> None:
        """Log the first launch after a journal that broke off in an attempt, or in an output."""
        last = self.attempts[-1] if self.attempts else None
        if last and not last.end and not last.restarted:
            last.restarted, self.current = True, last
            self._place(header)
        elif self.left_open(len(self.launches) - 1):
            self.current = None
            self._place(header)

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
                    attempt.train = start.scan.train(start.tr_s, start.skip_pulses, since)
            case Began():
                attempt.began, self._begun = event, attempt
            case Paused():
                attempt.paused = True
            case TrialStart():
                self._replace_answers(start)
                attempt.trial = max(attempt.trial, event.trial)
            case Answered():
                self._replace_answers(start)
                attempt.answers.append(event)
                given = self.answers.setdefault((start.phase, event.trial), [])
                given.append(
                    answer_from(event.key, event.rt_s, event.place, event.presses, event.reading)
                )
            case Recorded():
                attempt.records[event.trial] = attempt.records.get(event.trial, {}) | event.columns
            case PhaseEnd() if event.phase == start.phase:
                attempt.end, self.current = event, None
                if attempt.completed:
                    self._settle(start.phase)

    def _add_output(self, kind: Kind, event: Any) -> None:
        records, key = self._outputs[kind], (kind, event.id)
        listed = records.get(event.id)
        if not (record := listed or self._unused.pop(key, None)):
            if not (record := kind.begun_by(event)):
                return
            self._places[id(record)] = self.place_now()
            if isinstance(record, TrainRecord):
                self.stimuli.note_level(record)
        record.add(event)
        attempt = self._planned_in.get(record)
        if listed and attempt:
            if record.unused:
                attempt.outputs.remove(record)
        elif record.trial is not None and self.attempts:
            # A slow pump's intent may come after the next attempt has started.
            attempt = self._planned_in.setdefault(record, self.attempts[-1])
            attempt.outputs += [record] * (not record.unused)
        records[event.id] = record
        if record.unused:
            self._unused[key] = records.pop(event.id)

    def _add_eye(self, event: RecordingStart | RecordingEnd | Sync | Fetched) -> None:
        if isinstance(event, Fetched):
            self.edfs[event.edf] = event
        elif isinstance(event, RecordingStart):
            for attempt in self._armed(event):
                attempt.recording = event
        elif recorded := next((a for a in reversed(self.attempts) if a.recording), None):
            if isinstance(event, Sync):
                recorded.syncs.append(event)
            else:
                recorded.recording_end = event
