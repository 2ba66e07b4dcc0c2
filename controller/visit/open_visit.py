"""The operator's actions in a visit. The console, the terminal and rehearsals all call these."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import cast

from controller.bus.messages.base import (
    ENGINE,
    INPUTS,
    JOURNAL,
    PUMPS,
    SIGNALS,
    SOUND,
    TRACKER,
    Event,
)
from controller.bus.messages.doses import GateOrder
from controller.bus.messages.findings import Check, Overruled
from controller.bus.messages.lifecycle import Failed
from controller.bus.messages.visit import (
    Abort,
    AlertSeen,
    LendScreen,
    Note,
    Perform,
    PhaseEnd,
    PhaseKept,
    PhaseSkipped,
    PhaseStart,
    ScreenLent,
    ShowScene,
    answer_fields,
)
from controller.delivery.lines import GatedLine, usual_dose
from controller.journal.attempt import Attempt
from controller.journal.files import journals
from controller.journal.history import History
from controller.outputs.kinds import KIND_OF_EVENT
from controller.outputs.record import Ended
from controller.preflight.findings import barring
from controller.preflight.screen import card
from controller.rig.settings import find_line
from controller.runtime.host import Host
from controller.stream.publisher import STREAM
from controller.visit.checks.readiness import readiness
from controller.visit.opening.former_holder import set_aside
from controller.visit.opening.setup import Visit
from controller.visit.opening.spare_copies import SpareCopies
from controller.visit.operator_text import typed_text
from controller.visit.series import scan_event, series_event
from controller.visit.state import Choice, VisitState
from controller.visit.tracker_recovery import TrackerRecovery
from controller.workers.gate import CONNECT_S
from devices.clock import NEVER
from devices.gate.doses import latch_message
from devices.pumps.ledger import Superseded
from devices.pumps.pump import Load
from labfiles.errors import Refused
from labfiles.saving import unwritable
from paradigms.plan.past import Progress
from paradigms.plan.steps import Run
from paradigms.walking.walk import Outline

_TRACKER_START_S = 2.0
_WIND_UP_S = 3.0
_DISARMED = "Disarmed by the operator."


class OpenVisit(VisitState):
    """A visit that the operator acts on.

    Nothing starts by itself: `begin` starts one phase, and `await_end` waits for it.
    """

    def __init__(self, visit: Visit, host: Host) -> None:
        super().__init__(visit, host)
        self._lines = {name: GatedLine(self, name) for name in visit.launch.rig.lines}
        self._listening_since = NEVER
        self._open_outputs: dict[object, str] = {}  # past the gate: the process that has each
        self._screen_lent = self._disarmed = False
        self._spare_copies: SpareCopies | None = None
        self.supervisor.listeners.append(self._react)
        TrackerRecovery(self)

    def open(self) -> dict[str, str]:
        """Start every worker. A tracker or sound device that fails is only an alert."""
        self._take_lock()
        if self.visit.outdated:
            raise Refused("Another pavctl has worked on this visit meanwhile.", "Start again.")
        self.electrodes_maybe_on |= self.electrodes.maybe_on()  # now that nobody else can change it
        if self.visit.replaces:
            try:
                set_aside(self.visit.out, self.visit.where)
            except OSError as error:
                raise unwritable(error.filename, error) from None
        self.visit.store_stimuli()
        self._spare_copies = SpareCopies(self.launch.folder, not self.launch.rig.simulated)
        self.stream.open()
        problems = super().open()
        self._listening_since = self.clock.now()
        if problem := problems.pop(TRACKER, None):
            self.alert("warning", f"{problem} There will be no eye data until it is retried.")
        for name in (SOUND, SIGNALS):  # these bar only the phases that use them
            if problem := problems.pop(name, None):
                self.alert("warning", problem)
        return problems

    def retry(self, name: str, total_ml: float | None = None) -> None:
        if name == STREAM:
            return self.stream.open()
        with self.clock.blocking():  # an intent may be on the disk, and have got no further
            on_disk = History.read(self.launch.folder)
        given = self.history.stimuli.given | on_disk.stimuli.given | Counter(self.gate.stimuli)
        self.launch = replace(self.launch, stimuli=dict(given))
        super().retry(name, max(total_ml or 0, self.history.total_ml, on_disk.total_ml))

    def close(self) -> None:
        try:
            if self.history.current:
                self.stop("the controller was closed")
                if not self.supervisor.wait(lambda: not self.history.current, _WIND_UP_S):
                    self._end_attempt("The controller was closed.")
        finally:
            with closing(self.stream):
                super().close()
            if self._spare_copies and journals(self.launch.folder):  # put back only as it closed
                self._spare_copies.restore_missing()

    def crash(self) -> None:
        super().crash()
        self._end_attempt("The controller crashed.")  # for the console: the journal is gone

    def line(self, name: str) -> GatedLine:
        return self._lines[find_line(self.launch.rig, name)]

    def usual_dose(self, line: GatedLine) -> Load:
        """What a practice dose or a weigh-check gives from this line."""
        if line.name not in self.lines_in_use:
            raise Refused(f"This protocol gives nothing from line {line.name}.")
        return usual_dose(self.visit.phases, line.liquid)

    def set_mouthpiece(self, inserted: bool) -> None:
        super().set_mouthpiece(inserted)
        self.mouthpiece_seen = True

    def set_electrodes(self, name: str, on: bool) -> None:
        """Note where they are. Once all are off, a port that stayed closed is opened."""
        self.require_idle()
        were_on = name in self.electrodes_maybe_on
        if name not in self.launch.rig.stimulators and (on or not were_on):
            raise Refused(f"The rig has no stimulator '{name}'.")
        if on:  # even if the disk does not take it
            self.electrodes_maybe_on.add(name)
            self.electrodes_unworn.discard(name)
        elif not were_on:
            self.electrodes_unworn.add(name)
        with self.clock.blocking():
            self.electrodes.note(name, on)
        if on:
            return self._order(GateOrder(0, "electrodes_on", name))
        if self.supervisor.working(PUMPS):  # a new gate starts with them off
            self._order(GateOrder(0, "electrodes_off", name), CONNECT_S)
        self.electrodes_maybe_on.discard(name)

    def blockers(self, phase: Outline | None = None) -> list[Check]:
        """Why this phase, or else the next, cannot begin. The first is the one to put right."""
        return barring(readiness(self, phase))

    def overrule(self, key: str, reason: str) -> None:
        """Go on in spite of the finding that has this key, for as long as it stays the same."""
        if not (found := next((c for c in readiness(self) if c.key and c.key == key), None)):
            raise Refused(
                "That finding is gone, or cannot be overruled.",
                "Look at the readiness list again.",
            )
        reason = typed_text(reason, "reason")
        if not self.supervisor.record(Overruled(key, found.device, found.message, reason)):
            del self.history.overruled[key]
            raise Refused("The journal did not take the reason.", "Try again.")

    def declare_bench_test(self) -> None:
        """Note that nobody takes part. It holds for this launch alone."""
        self.note("This is a bench test, with no participant.")
        self.nobody_there = True

    def begin(self, choice: Choice = "continue") -> None:
        """Arm the next run, or start the next phase. `choice` is for one that was interrupted."""
        self.require_idle()
        if not (phases := self.upcoming(choice)):
            raise Refused("The visit is finished.")
        phase, first_trial = phases[0], self.first_trial(choice)
        if choice in ("skip", "keep") or (first_trial > 1 and not phase.trials):
            return self._close_phase(choice)
        with self._occupying():
            quiet_from = min(self._listening_since, self.clock.now())
            self.clock.sleep_until(quiet_from + self.quiet_s(phase))
            if blockers := barring(findings := readiness(self, phase)):
                raise Refused("\n".join(map(str, blockers)))
            self._ready_lines_for(phase)
            start = self._phase_start(phases, first_trial)
            start.findings = [check for check in findings if check.status != "pass"]
            self._perform(phase, start, self.progress(choice))

    def disarm(self) -> None:
        """Take back an arming whose scan has not started."""
        if self.state != "ARMED":
            raise Refused("No run is waiting for the scanner.")
        self._disarmed = True  # in case the engine has not been given the run yet
        self.supervisor.node.send(PUMPS, GateOrder(0, "disarm"))
        for name in (INPUTS, ENGINE):
            self.supervisor.node.send(name, Abort(_DISARMED))
        self.supervisor.changed.notify()

    def await_end(self, limit_s: float = NEVER) -> bool:
        """Wait until no phase or dose is under way; False if `limit_s` passed first."""
        supervisor = self.supervisor

        def outcome_due() -> bool:
            can_come = supervisor.working(PUMPS) and supervisor.working(JOURNAL)
            return can_come and supervisor.health[PUMPS].source in self._open_outputs.values()

        return supervisor.wait(
            lambda: not (self.history.current or self._stopper.under_way or outcome_due()), limit_s
        )

    def show_card(self, shown: bool) -> None:
        self.require_idle()
        scene = card(self.launch.rig.screen, self.visit.protocol.wording)
        self.supervisor.node.send(ENGINE, ShowScene(scene if shown else None))

    def note(self, text: str) -> None:
        self.supervisor.emit(Note(typed_text(text, "note")))

    def acknowledge(self, alerts: Sequence[str]) -> None:
        """Note that the operator has seen these entries of the log, given by their keys."""
        self.supervisor.emit(AlertSeen(list(alerts)))

    def set_series(
        self, series: int | None, phase: int | None = None, attempt: int | None = None
    ) -> None:
        """Give an attempt at a run its series number; by default the one scanned last."""
        self.supervisor.emit(series_event(self.history, series, phase, attempt))

    def note_scan(self, name: str, series: int | None, scan: int | None = None) -> None:
        """Note a scan without a task, such as a T1, or correct the one numbered `scan`."""
        self.supervisor.emit(scan_event(self.history, name, series, scan))

    @contextmanager
    def screen_lent(self) -> Iterator[None]:
        """Free the participant's screen between phases, for the tracker's calibration."""
        with self._occupying():
            try:
                self._lend_screen(True)
                yield
            finally:
                self._lend_screen(False)

    def _renew_lock(self) -> None:
        super()._renew_lock()
        if self._spare_copies and not self.supervisor.closing:
            self._spare_copies.restore_missing()

    def _lend_screen(self, lent: bool) -> None:
        supervisor = self.supervisor
        supervisor.node.send(ENGINE, LendScreen(lent))
        supervisor.wait(lambda: self._screen_lent == lent or not supervisor.working(ENGINE))

    @contextmanager
    def _occupying(self) -> Iterator[None]:
        self.require_idle()
        self._occupied = True
        try:
            yield
        finally:
            self._occupied = False

    def _close_phase(self, choice: Choice) -> None:
        """End an interrupted phase for good. With no trial left, going on keeps it if it can."""
        if choice != "skip" and (attempt := self.keepable):
            self.supervisor.record(PhaseKept(attempt.start.phase, attempt.start.arming))
        elif choice == "keep":
            raise Refused(
                "Only a run that was cut short after its last trial can be kept.",
                "Repeat it, go on with it, or skip it.",
            )
        elif choice == "skip" and not self.interrupted:
            raise Refused(
                "Only an interrupted run or phase can be skipped.",
                "One that has not begun can be left out.",
            )
        else:
            self.supervisor.record(PhaseSkipped(self.history.finished))

    def _ready_lines_for(self, phase: Outline) -> None:
        for line in filter(None, map(self.launch.rig.line_of.get, phase.phase.chooses)):
            self._order(GateOrder(0, "ledger", line, change=Superseded()))
        if phase.gated:
            self.arm()

    def _phase_start(self, phases: list[Outline], first_trial: int) -> PhaseStart:
        scanner, phase, mark = self.launch.rig.scanner, phases[0], phases[0].phase
        index, is_run = self.history.finished, isinstance(mark, Run)
        number = self.history.next_arming(index)
        start = PhaseStart(index, mark.name, mark.number, number, first_trial, is_run)
        start.attempt = self.history.next_attempt(index)
        start.later = [later.title for later in phases[1:]]
        if phase.tr_s and scanner.present:
            start.tr_s, start.skip_pulses = phase.tr_s, scanner.skip_pulses
            start.scan = scanner.kind
            start.volumes = phase.volumes if phase.exact else None  # or it is only an upper bound
        if is_run and self.supervisor.working(TRACKER):
            start.edf = self._edf_name(index, number)
        return start

    def _perform(self, phase: Outline, start: PhaseStart, progress: Progress) -> None:
        start.done = progress.seen_from(start.phase)
        start.answers_given, start.doses_given = progress.answers_given, progress.doses_given
        supervisor, history, stops = self.supervisor, self.history, self._stopper.latched
        self.performing, self._disarmed = phase, False
        # The attempt's number names its doses and its EDF, so it must outlive a power cut.
        if not supervisor.record(start):
            return self._end_attempt("The journal did not take its start.")
        if attempt := history.current:
            supervisor.node.pass_on(start)
            if start.edf:
                supervisor.wait(lambda: attempt.recording or self._disarmed, _TRACKER_START_S)
        stopped = stops != self._stopper.latched or self._stopper.under_way
        if self._disarmed:
            self._end_attempt(_DISARMED)
        elif stopped or latch_message(self.gate.state) or not supervisor.working(ENGINE):
            self._end_attempt("Stopped before it began.")
        elif history.current:
            answers = [
                (p, trial, [answer_fields(answer) for answer in given])
                for (p, trial), given in history.answers.items()
            ]
            volumes = phase.volumes if start.tr_s else None
            order = Perform(start.phase, start.arming, start.first_trial, answers, volumes)
            order.scan = start.scan
            order.progress = progress
            supervisor.node.send(ENGINE, order)

    def _edf_name(self, phase: int, attempt: int) -> str:
        """A hash, since eight characters are too few for an ID on a disk that studies share."""
        when = "" if self.launch.rig.tracker.mock else self.launch.started
        digest = hashlib.sha256(f"{self.launch.seed}/{phase}/{attempt}/{when}".encode()).digest()
        return f"P{base64.b32encode(digest).decode()[:7]}.EDF"

    def _end_attempt(self, problem: str) -> None:
        if attempt := self.history.current:
            self.supervisor.node.send(PUMPS, GateOrder(0, "disarm"))
            self.supervisor.emit(PhaseEnd(attempt.start.phase, problem))

    def _react(self, event: Event) -> None:
        if kind := KIND_OF_EVENT.get(type(event)):
            stage, key = kind.stages[type(event)], (kind, cast(Ended, event).id)
            if stage == "intent":
                self._open_outputs[key] = event.source
            elif stage == "done":
                self._open_outputs.pop(key, None)
        elif isinstance(event, ScreenLent):
            self._screen_lent = event.lent
        elif isinstance(event, Failed) and event.worker in (ENGINE, JOURNAL):
            attempt = self.history.current
            self.clock.spawn(lambda: self._end_after_failure(attempt, event), "end")

    def _end_after_failure(self, attempt: Attempt | None, failed: Failed) -> None:
        """End the attempt on the engine's behalf, if its own `PhaseEnd` cannot reach us.

        A dead engine sends none, and a living one's must wait for the restarted journal.
        """
        self.supervisor.wait(lambda: not self._new_journal)
        if failed.worker == JOURNAL:
            self.supervisor.wait(lambda: self.history.current is not attempt, _WIND_UP_S)
        if self.history.current is attempt:
            self._end_attempt(failed.problem)
