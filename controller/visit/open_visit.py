"""A participant's visit on a running rig. The terminal and the console are views on this."""

import base64
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from controller.journal.files import journals
from controller.bus.messages.base import ENGINE, JOURNAL, PUMPS, TRACKER, Event
from controller.bus.messages.doses import Done, GateOrder, Intent
from controller.bus.messages.eye import Gaze
from controller.bus.messages.inputs import Pulse
from controller.bus.messages.lifecycle import Failed
from controller.bus.messages.visit import (
    Abort,
    Flip,
    LendScreen,
    Note,
    Perform,
    PhaseEnd,
    PhaseSkipped,
    PhaseStart,
    ScreenLent,
    Series,
)
from controller.rig import feasibility
from controller.visit.tracker import TrackerRecovery
from controller.journal.history import Attempt, History
from controller.runtime.host import Host
from controller.rig.launch import corrections
from controller.pumping.running_rig import RunningRig
from controller.visit.setup import Visit
from devices.clock import NEVER
from devices.display.scene import Scene
from devices.pumps.gate import latch_message
from devices.scanner.pulses import SILENT_TRS
from labfiles.errors import Refused
from paradigms.steps import Run
from paradigms.walk import Outline, outline, resume

Choice = Literal["repeat", "continue", "skip"]
State = Literal["WAITING", "ARMED", "RUNNING", "STOPPED", "FINISHED"]
LONGEST_NOTE = 2000
_TRACKER_START_S = 2.0
_WIND_UP_S = 3.0


class OpenVisit(RunningRig):
    """Nothing starts by itself: `begin` starts one phase, and `await_end` waits for it."""

    def __init__(self, visit: Visit, host: Host) -> None:
        super().__init__(visit.launch, host)
        self.visit, self.history = visit, visit.history
        self.performing: Outline | None = None  # the phase under way, or the latest
        self.scene = Scene()
        self.gaze: Gaze | None = None
        self.last_pulse_at = -NEVER
        self._listening_since = NEVER
        self._open_doses: dict[str, str] = {}  # by id: the pump process that has it
        self._beginning = self._screen_lent = False
        self.supervisor.listeners.append(self._follow)
        self.supervisor.node.on(Gaze, lambda gaze: setattr(self, "gaze", gaze))
        TrackerRecovery(self)

    def open(self) -> dict[str, str]:
        """A tracker that fails is not among the problems: the operator is told, and may retry."""
        self._occupy()
        if [path.name for path in journals(self.launch.folder)] != self.history.files:
            raise Refused("Another pavctl has worked on this visit meanwhile. Start again.")
        self.visit.store_stimuli()
        problems = super().open()
        self._listening_since = self.clock.now()
        if problem := problems.pop(TRACKER, None):
            self.alert("warning", f"{problem} There will be no eye data until it is retried.")
        return problems

    def retry(self, name: str, total_ml: float | None = None) -> None:
        if self.history.current:
            raise Refused("Wait for the end of this phase, or press STOP.")
        total_ml = self.history.total_ml
        if name == PUMPS:  # an intent may be on the disk, and have got no further
            with self.clock.blocking():
                total_ml = max(total_ml, History.read(self.launch.folder).total_ml)
        super().retry(name, total_ml)

    def close(self) -> None:
        try:
            if self.history.current:
                self.stop("the controller was closed")
                if not self.supervisor.wait(lambda: not self.history.current, _WIND_UP_S):
                    self._end_attempt("The controller was closed.")
        finally:
            super().close()

    def crash(self) -> None:
        super().crash()
        self._end_attempt("The controller crashed.")  # for those who watch: no journal hears it

    @property
    def state(self) -> State:
        if attempt := self.history.current:
            return "RUNNING" if attempt.began or not attempt.start.is_run else "ARMED"
        if latch_message(self.gate.state):
            return "STOPPED"
        return "WAITING" if self.history.finished < len(self.visit.phases) else "FINISHED"

    @property
    def interrupted(self) -> Attempt | None:
        """The latest attempt at the upcoming phase, if any of them got under way."""
        attempts = self.history.attempts_at(self.history.finished)
        begun = not self.history.current and any(attempt.began for attempt in attempts)
        return attempts[-1] if begun else None

    def upcoming(self, choice: Choice = "continue") -> list[Outline]:
        """What is left of the visit, given the answers so far. Empty once it is finished."""
        history, plan = self.history, self.visit.protocol.plan(self.visit.subject)
        return outline(resume(plan, history.answers, history.finished, self._first_trial(choice)))

    def hindrances(self, phase: Outline) -> Iterator[str]:
        """Why this phase cannot begin now, each with its remedy."""
        rig, state = self.launch.rig, self.gate.state
        for name, health in self.supervisor.health.items():
            if name != TRACKER and not self.supervisor.working(name):
                yield health.problem or f"The {name} process is still starting."
        if self.disk_trouble:
            yield self.disk_trouble
        if latched := latch_message(state):
            yield latched
        applied = corrections(self.launch.calibrations)
        for line, needed_ml in feasibility.drawn_ml([phase], rig, applied).items():
            ledger = state.lines.get(line)
            if ledger and ledger.left_ml is not None and needed_ml > ledger.left_ml + 1e-9:
                short_ml = needed_ml - ledger.left_ml
                yield f"Line {line} is {short_ml:.2f} ml short. Refill and prime it."
            elif ledger and not ledger.primed:
                yield f"Line {line} is not primed. Take the mouthpiece out and prime it."
        over_ml = (
            self.gate.total_ml + feasibility.counted_ml([phase], rig, applied) - rig.limits.total_ml
        )
        if phase.doses and over_ml > 1e-9:
            yield f"This would pass the visit's limit (limits.total_ml) by {over_ml:.2f} ml."
        if phase.doses and not state.mouthpiece_in:
            yield "The mouthpiece is out. Put it in."
        if self.clock.now() < self.last_pulse_at + self._quiet_s(phase):
            yield "Scanner pulses are still arriving. Wait for that scan to end."

    def begin(self, choice: Choice = "continue") -> None:
        """Arm the next run, or start the next phase. `choice` is for one that was interrupted."""
        if self.history.current or self._beginning:
            raise Refused("A phase is under way.")
        if not (phases := self.upcoming(choice)):
            raise Refused("The visit is finished.")
        phase, first_trial = phases[0], self._first_trial(choice)
        if choice == "skip" and not (self.interrupted and isinstance(phase.phase, Run)):
            raise Refused("Only an interrupted run can be skipped.")
        if choice == "skip" or (first_trial > 1 and not phase.trials):
            self.supervisor.record(PhaseSkipped(self.history.finished))
            return
        self._beginning = True
        try:
            self.clock.sleep_until(
                min(self._listening_since, self.clock.now()) + self._quiet_s(phase)
            )
            if hindrances := list(self.hindrances(phase)):
                raise Refused("\n".join(hindrances))
            if phase.doses:
                self.arm()
            self._perform(phases, first_trial)
        finally:
            self._beginning = False

    def await_end(self, limit_s: float = NEVER) -> bool:
        """Wait until no phase or dose is under way; False if `limit_s` passed first."""
        supervisor = self.supervisor

        def outcome_due() -> bool:
            can_come = supervisor.working(PUMPS) and supervisor.working(JOURNAL)
            return can_come and supervisor.health[PUMPS].source in self._open_doses.values()

        return supervisor.wait(
            lambda: not (self.history.current or self._stopper.under_way or outcome_due()), limit_s
        )

    @contextmanager
    def screen_lent(self) -> Iterator[None]:
        """Between phases, free the participant's screen for the tracker's calibration."""
        if self.history.current or self._beginning:
            raise Refused("Wait for the end of this phase.")
        self._beginning = True
        try:
            self._lend_screen(True)
            yield
        finally:
            self._lend_screen(False)
            self._beginning = False

    def _lend_screen(self, lent: bool) -> None:
        self.supervisor.node.send(ENGINE, LendScreen(lent))
        self.supervisor.wait(lambda: self._screen_lent == lent or not self.supervisor.working(ENGINE))

    def disarm(self) -> None:
        """Take back an arming whose scan has not started."""
        if self.state != "ARMED":
            raise Refused("No run is waiting for the scanner.")
        self.supervisor.node.send(ENGINE, Abort("Disarmed by the operator."))

    def note(self, text: str) -> None:
        if not 0 < len(text.strip()) <= LONGEST_NOTE:
            raise Refused(f"A note has 1 to {LONGEST_NOTE} characters.")
        self.supervisor.emit(Note(text.encode(errors="replace").decode()))

    def set_series(self, series: int) -> None:
        """Give the latest run its series number on the scanner."""
        runs = [attempt.start for attempt in self.history.attempts if attempt.start.is_run]
        if not runs or not 0 < series < 100_000:
            raise Refused("A series number is from 1 to 99999, and follows a run.")
        self.supervisor.emit(Series(runs[-1].phase, runs[-1].attempt, series))

    def _quiet_s(self, phase: Outline) -> float:
        return SILENT_TRS * phase.tr_s if phase.tr_s and self.launch.rig.scanner.present else 0

    def _first_trial(self, choice: Choice) -> int:
        """A run goes on after the broken trial. Other phases redo it, unless it gave liquid."""
        first = 1
        for attempt in (
            self.history.attempts_at(self.history.finished) if choice == "continue" else ()
        ):
            dosed = [
                d.intent.trial or 0 for d in attempt.doses if d.intent and d.outcome != "dropped"
            ]
            if attempt.began or dosed:
                after = attempt.trial + attempt.start.is_run
                first = max(attempt.start.first_trial, after, *(trial + 1 for trial in dosed))
        return first

    def _perform(self, phases: list[Outline], first_trial: int) -> None:
        rig, history, phase, mark = self.launch.rig, self.history, phases[0], phases[0].phase
        index, is_run = history.finished, isinstance(mark, Run)
        number = len(history.attempts_at(index)) + 1
        start = PhaseStart(index, mark.name, mark.number, number, first_trial, is_run)
        start.later = [later.title for later in phases[1:]]
        volumes = None
        if phase.tr_s and rig.scanner.present:
            start.tr_s, start.skip_pulses, volumes = (
                phase.tr_s,
                rig.scanner.skip_pulses,
                phase.volumes,
            )
            start.volumes = volumes if phase.exact else None  # or else only an upper bound
        if is_run and self.supervisor.working(TRACKER):
            start.edf = self._edf_name(index, number)
        self.performing, heard = phase, self._stopper.latched
        # The attempt's number names its doses and its EDF, so it must outlive a power cut.
        if not self.supervisor.record(start):
            return self._end_attempt("The journal did not take its start.")
        if attempt := history.current:
            self.supervisor.node.pass_on(start)
            if start.edf:
                self.supervisor.wait(lambda: attempt.recording, _TRACKER_START_S)
        stopped = (
            heard != self._stopper.latched
            or self._stopper.under_way
            or latch_message(self.gate.state)
        )
        if stopped or not self.supervisor.working(ENGINE):
            self._end_attempt("Stopped before it began.")
        elif history.current:
            answers = [
                (p, trial, [(a.key, a.rt_s, a.place) for a in given])
                for (p, trial), given in history.answers.items()
            ]
            self.supervisor.node.send(ENGINE, Perform(index, number, first_trial, answers, volumes))

    def _edf_name(self, phase: int, attempt: int) -> str:
        """Eight characters are too few for an ID, and the tracker's disk is shared by studies."""
        when = "" if self.launch.rig.tracker.mock else self.launch.started
        digest = hashlib.sha256(f"{self.launch.seed}/{phase}/{attempt}/{when}".encode()).digest()
        return f"P{base64.b32encode(digest).decode()[:7]}.EDF"

    def _end_attempt(self, problem: str) -> None:
        if attempt := self.history.current:
            self.supervisor.node.send(PUMPS, GateOrder(0, "disarm"))
            self.supervisor.emit(PhaseEnd(attempt.start.phase, problem))

    def _follow(self, event: Event) -> None:
        self.history.add(event)
        if isinstance(event, Pulse):
            self.last_pulse_at = event.t
        elif isinstance(event, Intent):
            self._open_doses[event.dose.id] = event.source
        elif isinstance(event, Done):
            self._open_doses.pop(event.id, None)
        elif isinstance(event, ScreenLent):
            self._screen_lent = event.lent
        elif isinstance(event, Flip):
            self.scene = event.scene
        elif isinstance(event, Failed) and event.worker in (ENGINE, JOURNAL):
            attempt = self.history.current
            self.clock.spawn(lambda: self._end_after_failure(attempt, event), "end")

    def _end_after_failure(self, attempt: Attempt | None, failed: Failed) -> None:
        """The engine cannot say so itself, or there may be no journal to pass its word on."""
        self.supervisor.wait(lambda: not self._new_journal)
        if failed.worker == JOURNAL:
            self.supervisor.wait(lambda: self.history.current is not attempt, _WIND_UP_S)
        if self.history.current is attempt:
            self._end_attempt(failed.problem)
