"""The operator at a terminal. Enter gives the usual answer, and nothing starts without one."""

import functools
from collections.abc import Callable

from controller.bus.messages.base import ENGINE, TRACKER
from controller.bus.messages.visit import ShowScene
from controller.cli.checking import show_checks
from controller.cli.output import err
from controller.cli.progress import run_table
from controller.cli.prompts import Ended, Prompter
from controller.cli.line_prompts import LinePrompts
from controller.session import eye
from controller.preflight import review
from controller.preflight.screen import card
from controller.visit.open_visit import Choice, OpenVisit
from controller.journal.summary import pulse_problems, summarise
from devices.clock import sleep
from devices.pumps.gate import latch_message
from devices.scanner.pulses import SILENT_TRS
from labfiles.errors import Refused
from paradigms.steps import Deliver, Run
from paradigms.walk import Outline

_LONGEST_SCAN_S = 900.0  # of another sequence, whose pulses must end before arming
_CHOICES: dict[str, Choice] = {"continue": "continue", "repeat": "repeat", "skip": "skip"}


class TerminalOperator:
    def __init__(self) -> None:
        self._desk: TerminalDialogue | None = None

    def choose(self, session: OpenVisit) -> Choice:
        return self._at(session).choose()

    def prepare(self, session: OpenVisit, phase: Outline) -> None:
        self._at(session).prepare(phase)

    def review(self, session: OpenVisit) -> None:
        self._at(session).review()

    def finish(self, session: OpenVisit) -> None:
        self._at(session).finish()

    def _at(self, session: OpenVisit) -> "TerminalDialogue":
        if self._desk is None:
            self._desk = TerminalDialogue(session)
            self._desk.greet()
        return self._desk


class TerminalDialogue:
    def __init__(self, session: OpenVisit) -> None:
        self._session, self._rig = session, session.launch.rig
        self._prompter = Prompter(session.clock, self._rig.typed_keys)
        self._tending = LinePrompts(session, self._prompter)
        self._listening_since = session.clock.now()
        self._inherited_stop = bool(latch_message(session.inherited))
        self._offered_calibration = False

    def greet(self) -> None:
        session, say = self._session, self._prompter.say
        title = f"sub-{session.visit.subject.id}, {session.visit.protocol.paradigm.name}"
        say(title + (" (SIMULATED)" if self._rig.simulated else "") + ". Ctrl-C is STOP.", "bold")
        self._show_checks(everything=False)
        if session.gate.state.mouthpiece_in:
            question = "The mouthpiece was last noted as in. Where is it?"
            if self._prompter.choose(question, ("in", "out"), "in") == "out":
                session.set_mouthpiece(False)

    def choose(self) -> Choice:
        attempt = self._session.interrupted
        assert attempt
        self._prompter.say(
            f"\n{attempt.title.capitalize()} was interrupted in trial {attempt.trial}."
        )
        question = "Continue after that trial, repeat the run, or skip the rest of it?"
        return _CHOICES[self._prompter.choose(question, list(_CHOICES), "continue")]

    def prepare(self, phase: Outline) -> None:
        session, is_run = self._session, isinstance(phase.phase, Run)
        self._prompter.say(f"\nNext: {self._describe(phase)}", "bold")
        if phase.phase.brief:
            self._prompter.say(phase.phase.brief, "bold")
        self._offered_calibration &= session.supervisor.working(TRACKER)  # a lost one is asked about anew
        go = "arm" if is_run and self._rig.scanner.present else "start"
        while True:
            self._restart_lost_workers()
            self._tending.make_ready(phase, self._inherited_stop)
            self._inherited_stop = False
            if is_run and self._rig.tracker.present and not self._offered_calibration:
                self._offer_calibration()
            actions = self._actions(phase)
            answer = self._prompter.choose(
                f"{phase.title.capitalize()}:", (go, *actions, "quit"), go
            )
            if answer == "quit":
                raise Refused("The visit was paused.")
            if answer != go:
                self._try(actions[answer])
                continue
            if self._await_quiet(phase) and self._prompter.attended:
                continue  # a scan has come between, so the order is asked for anew
            hindrances = "\n".join(session.hindrances(phase))
            if not hindrances:
                return
            if not self._prompter.attended:  # the next Enter would meet the same
                raise Refused(hindrances)
            self._prompter.say(hindrances, "yellow")

    def review(self) -> None:
        session, attempt = self._session, self._session.history.attempts[-1]
        if not (attempt.start.is_run and attempt.completed):
            return
        if attempt.recording and session.supervisor.working(TRACKER):
            session.supervisor.wait(lambda: attempt.recording_end, 2)
        self._prompter.say(run_table([summarise(attempt)]))
        for problem in pulse_problems(attempt):
            self._prompter.say(problem, "yellow")
        question = "Its series number on the scanner? [Enter: none]"
        try:
            while attempt.train and (answer := self._prompter.ask_digits(question)):
                if answer.isdecimal() and len(answer) < 6 and int(answer):
                    return session.set_series(int(answer))
                self._prompter.say("Give a whole number from 1 to 99999.")
        except Ended:
            if session.upcoming():
                raise

    def finish(self) -> None:
        """The visit is complete whatever is answered here."""
        session = self._session
        try:
            self._tending.mouthpiece_out()
        except Refused:
            self._prompter.say("The mouthpiece is still noted as in.", "yellow")
        self._try(self._fetch)
        if session.history.total_ml:
            self._prompter.say("To rinse a line, run: pavctl pump flush")

    def _describe(self, phase: Outline) -> str:
        parts = [phase.title, f"{'' if phase.exact else 'about '}{phase.duration_s / 60:.1f} min"]
        parts += [f"{ml:.4g} ml of {liquid}" for liquid, ml in phase.liquid_ml.items()]
        text = ", ".join(parts) + "."
        if phase.tr_s and self._rig.scanner.present:
            volumes = f"{'' if phase.exact else 'up to '}{phase.volumes} volumes"
            text += f" Set the scanner to {volumes} at a TR of {phase.tr_s:g} s."
        return text

    def _actions(self, phase: Outline) -> dict[str, Callable[[], object]]:
        actions: dict[str, Callable[[], object]] = {"note": self._note}
        if phase.doses:
            actions["dose"] = functools.partial(self._practice, phase.doses[0][1])
        if self._rig.lines:
            actions["refill"] = lambda: self._tending.refill(self._which_line())
            actions["prime"] = lambda: self._tending.prime(self._which_line())
            actions["out"] = self._tending.mouthpiece_out
        if self._rig.tracker.present:
            actions["eye"] = self._calibrate
        if eye.outstanding_edfs(self._session.history):
            actions["fetch"] = self._fetch
        if not self._rig.screen.mock:
            actions["card"] = self._show_card
        return actions | {"check": self._show_checks}

    def _try(self, action: Callable[[], object]) -> None:
        try:
            action()
        except Ended:
            raise
        except Refused as refusal:
            self._prompter.say(str(refusal), "yellow")

    def _restart_lost_workers(self) -> None:
        """All but the tracker, without which a visit may go on."""
        for name, health in list(self._session.supervisor.health.items()):
            if name != TRACKER and health.problem:
                self._prompter.say(health.problem, "bold red")
                if (
                    self._prompter.choose(f"Start the {name} again?", ("yes", "quit"), "yes")
                    != "yes"
                ):
                    raise Refused("The visit was paused.")
                self._session.retry(name)

    def _offer_calibration(self) -> None:
        session, choose = self._session, self._prompter.choose
        self._offered_calibration = True
        if not session.supervisor.working(TRACKER):
            if (
                choose("The eye tracker is not connected.", ("retry", "without"), "retry")
                != "retry"
            ):
                return
            self._try(lambda: session.retry(TRACKER))
        usual = "skip" if eye.last_calibration(session.history) else "calibrate"
        if not session.supervisor.working(TRACKER):
            self._prompter.say("There will be no eye data. Answer eye to try again.", "yellow")
        elif choose("Calibrate the eye tracker?", ("calibrate", "skip"), usual) == "calibrate":
            self._try(self._calibrate)

    def _calibrate(self) -> None:
        self._prompter.say("On the tracker: C calibrates, V validates, O returns here.")
        self._prompter.say(eye.calibrate_tracker(self._session))

    def _fetch(self) -> None:
        if eye.outstanding_edfs(self._session.history):
            self._prompter.say("Fetching EDF files...")
            if left := eye.fetch_edfs(self._session):
                raise Refused(f"Still on the tracker: {', '.join(left)}. Run: pavctl eye fetch")

    def _note(self) -> None:
        if text := self._prompter.ask("Note:"):
            self._session.note(text)

    def _practice(self, dose: Deliver) -> None:
        line = self._which_line()
        question = f"Give {dose.volume_ml:g} ml of {self._rig.lines[line].liquid} in the mouth now?"
        if self._prompter.choose(question, ("give", "cancel"), "cancel") == "give":
            done = self._session.dose(line, dose.volume_ml, dose.rate_ml_min, "practice")
            self._prompter.say(f"Pump {line}: {done.outcome}.")

    def _which_line(self) -> str:
        names = {name.lower(): name for name in self._rig.lines}
        return names[self._prompter.choose("Which line?", list(names), None)]

    def _show_card(self) -> None:
        self._session.supervisor.node.send(ENGINE, ShowScene(card(self._rig.screen)))
        self._prompter.choose("The test card is up.", ("done",), "done")
        self._session.supervisor.node.send(ENGINE, ShowScene())

    def _show_checks(self, everything: bool = True) -> None:
        checks = [c for c in review(self._session) if everything or c.status != "pass"]
        with self._session.clock.blocking():
            show_checks(checks, err)

    def _await_quiet(self, phase: Outline) -> bool:
        """The pulses of a field map must not start the run. True if there were any."""
        session, clock = self._session, self._session.clock
        quiet_s = SILENT_TRS * phase.tr_s if phase.tr_s and self._rig.scanner.present else 0
        give_up, told = clock.now() + _LONGEST_SCAN_S, False
        while clock.now() < min(
            max(session.last_pulse_at, self._listening_since) + quiet_s, give_up
        ):
            if latch_message(session.gate.state):
                break
            if not told and clock.now() < session.last_pulse_at + quiet_s:
                self._prompter.say("Scanner pulses are arriving. Waiting for that scan to end...")
                told = True
            sleep(clock, 0.05)
        return told
