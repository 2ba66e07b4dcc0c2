"""The operator at a terminal. Enter gives the usual answer, and nothing starts without one."""

import functools
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from controller.bus.messages.base import PUMPS, SOUND, TRACKER
from controller.cli.checking import show_checks
from controller.cli.decision_prompts import DecisionPrompts
from controller.cli.line_prompts import LinePrompts
from controller.cli.output import err
from controller.cli.progress import run_table
from controller.cli.prompts import Ended, Paused, Prompter
from controller.cli.sound_prompts import check_level
from controller.cli.stimulator_prompts import StimulatorPrompts
from controller.journal.log import unknown_doses
from controller.journal.summary import pulse_problems, summarise
from controller.preflight.findings import Check
from controller.visit.open_visit import Choice, OpenVisit
from controller.visit.readiness import readiness
from controller.visit.series import scanned
from controller.visit.tracker import calibrate_tracker, check_drift, fetch_edfs
from controller.visit.tracker_files import outstanding_edfs
from devices.clock import sleep
from labfiles.errors import ExplainedError, Refused
from paradigms.steps import Run
from paradigms.walk import Outline

_LONGEST_SCAN_S = 900.0  # of another sequence, whose pulses must end before arming
_MOST_TRIES = 3


class TerminalOperator:
    def __init__(self) -> None:
        self._dialogue: TerminalDialogue | None = None

    def decide(self, session: OpenVisit) -> None:
        self._at(session).decide()

    def choose(self, session: OpenVisit) -> Choice:
        return self._at(session).choose()

    def prepare(self, session: OpenVisit, phase: Outline) -> None:
        self._at(session).prepare(phase)

    def review(self, session: OpenVisit) -> None:
        self._at(session).review()

    def finish(self, session: OpenVisit) -> None:
        self._at(session).finish()

    def _at(self, session: OpenVisit) -> "TerminalDialogue":
        if self._dialogue is None:
            self._dialogue = TerminalDialogue(session)
            self._dialogue.greet()
        return self._dialogue


class TerminalDialogue:
    def __init__(self, session: OpenVisit) -> None:
        self._session, self._rig = session, session.launch.rig
        self._prompter = Prompter(session.clock, self._rig.typed_keys)
        self._lines = LinePrompts(session, self._prompter)
        self._stimulators = StimulatorPrompts(session, self._prompter)
        self._decisions = DecisionPrompts(session, self._prompter)
        self._offered_calibration = False

    def greet(self) -> None:
        session, say = self._session, self._prompter.say
        title = f"{session.visit.where.title}, {session.visit.protocol.paradigm.name}"
        say(title + (" (SIMULATED)" if self._rig.simulated else "") + ". Ctrl-C is STOP.", "bold")
        if session.history.files:
            say(f"Carrying on with the visit of {session.history.headers[0].started[:10]}.")
        self._decisions.recall()
        self._show_checks(everything=False)
        for check in readiness(session):
            if check.step == "locate_mouthpiece":
                self._lines.mend(check)

    def decide(self) -> None:
        self._decisions.offer()

    def choose(self) -> Choice:
        return self._decisions.choose()

    def prepare(self, phase: Outline) -> None:
        session, is_run = self._session, isinstance(phase.phase, Run)
        self._prompter.say(f"\nNext: {self._describe(phase)}", "bold")
        if phase.phase.brief:
            self._prompter.say(phase.phase.brief, "bold")
        self._offered_calibration &= session.supervisor.working(TRACKER)  # ask again if it was lost
        go = "arm" if is_run and self._rig.scanner.present else "start"
        turn = session.turn
        if self._prompter.on_terminal and not phase.gated:
            self._prompter.say("To pause it, type pause and press Enter.")
        while session.turn == turn:  # a decision may change what comes next
            self._make_ready(phase)
            if session.turn != turn:
                return
            if session.blockers(phase):  # only the mouthpiece, so lines can still be worked on
                actions = self._actions() | {"done": lambda: session.set_mouthpiece(True)}
                answer = self._prompter.choose("Put the mouthpiece in.", (*actions, "quit"), "done")
                if answer == "quit":
                    raise Paused("The visit was paused.")
                self._try(actions[answer])
                continue
            if is_run and self._rig.tracker.present and not self._offered_calibration:
                self._offer_calibration()
            actions = self._actions()
            usual = self._prompter.no_default if phase.trains else go
            answer = self._prompter.choose(
                f"{phase.title.capitalize()}:", (go, *actions, "quit"), usual
            )
            self._decisions.acknowledge()
            if answer == "quit":
                raise Paused("The visit was paused.")
            if answer != go:
                self._try(actions[answer])
            elif not session.blockers(phase):  # or else the order is asked for anew
                return

    def review(self) -> None:
        session, attempt = self._session, self._session.history.attempts[-1]
        for words in unknown_doses(attempt):
            self._prompter.say(words, "yellow")
        if not (attempt.start.is_run and attempt.completed):
            return
        if attempt.recording and session.supervisor.working(TRACKER):
            session.supervisor.wait(lambda: attempt.recording_end, 2)
        self._prompter.say(run_table([summarise(attempt)]))
        for problem in pulse_problems(attempt):
            self._prompter.say(problem, "yellow")
        try:
            if attempt.start.tr_s:
                self._try(self._decisions.after_run)
        except Ended:
            if session.upcoming():
                raise

    def finish(self) -> None:
        """The visit is complete whatever is answered here."""
        session = self._session
        with suppress(Refused):  # the closing summary then says it again
            self._stimulators.electrodes_off()
        try:
            self._lines.mouthpiece_out()
        except Refused:
            self._prompter.say("The mouthpiece is still noted as in.", "yellow")
        self._try(self._fetch)
        if lacking := [a.name for a in scanned(session.history) if a.start.tr_s and not a.series]:
            self._prompter.say(f"No series number for {'; '.join(lacking)}. See: pavctl series")
        if session.history.total_ml:
            self._prompter.say("To rinse a line: pavctl pump refill --water, then pump flush")

    def _describe(self, phase: Outline) -> str:
        parts = [phase.title, f"{'' if phase.exact else 'about '}{phase.duration_s / 60:.1f} min"]
        parts += [f"{ml:.4g} ml of {liquid}" for liquid, ml in phase.liquid_ml.items()]
        parts += [f"{count} × {name}" for name, count in phase.stimuli.items()]
        text = ", ".join(parts) + "."
        if phase.tr_s and self._rig.scanner.present:
            volumes = f"{'' if phase.exact else 'up to '}{phase.volumes} volumes"
            text += f" Set the scanner to {volumes} at a TR of {phase.tr_s:g} s."
            text = f"{text} {self._rig.scanner.kind.before_arming}".strip()
        return text

    def _actions(self) -> dict[str, Callable[[], object]]:
        actions: dict[str, Callable[[], object]] = {"note": self._note}
        if self._session.lines_in_use:
            lines = self._lines
            on_a_line = {
                "dose": lines.practise, "refill": lines.refill, "prime": lines.prime,
                "tip": lines.name_tip, "weigh": lines.weigh, "flush": lines.flush,
            }  # fmt: skip
            for word, action in on_a_line.items():
                actions[word] = functools.partial(self._on_a_line, action)
            actions["out"] = lines.mouthpiece_out
        if self._session.stimulators_in_use:
            actions["workup"] = self._stimulators.work_up_again
        if self._session.electrodes_maybe_on:
            actions["off"] = self._stimulators.electrodes_off
        if SOUND in self._session.launch.workers:
            actions["level"] = functools.partial(check_level, self._session, self._prompter)
        if self._rig.tracker.present:
            actions["eye"] = self._calibrate
        if self._session.tracker_calibration:
            actions["drift"] = self._check_drift
        if outstanding_edfs(self._session.history):
            actions["fetch"] = self._fetch
        if not self._rig.screen.mock:
            actions["card"] = self._show_card
        return actions | self._decisions.actions() | {"check": self._show_checks}

    def _try(self, action: Callable[[], object]) -> None:
        try:
            action()
        except Ended:
            raise
        except ExplainedError as refusal:
            self._prompter.say(str(refusal), "yellow")

    def _make_ready(self, phase: Outline) -> None:
        """Work down the readiness list, until nothing but the mouthpiece bars the phase."""
        session, tried, turn = self._session, Counter[Check](), self._session.turn
        for check in readiness(session, phase) if phase.doses else ():
            if check.step == "new_tube":
                self._try(functools.partial(self._lines.mend, check))
        while session.turn == turn and (
            blockers := [
                check for check in session.blockers(phase) if check.step != "mouthpiece_in"
            ]
        ):
            tried[blockers[0]] += 1
            if tried[blockers[0]] > _MOST_TRIES and not self._prompter.on_terminal:
                raise Paused("\n".join(map(str, blockers)))  # more piped answers would not help
            self._try(functools.partial(self._mend, blockers[0], phase))

    def _mend(self, blocker: Check, phase: Outline) -> None:
        session, prompter = self._session, self._prompter
        if self._lines.mend(blocker) or self._stimulators.mend(blocker):
            return
        if blocker.step == "check_level":
            return check_level(session, prompter)
        prompter.say(str(blocker), "yellow" if blocker.step == "wait" else "bold red")
        if blocker.step == "wait":
            give_up = session.clock.now() + _LONGEST_SCAN_S
            while session.blockers(phase)[:1] == [blocker] and session.clock.now() < give_up:
                sleep(session.clock, 0.1)
            return
        ways: dict[str, Callable[[], object]] = {}
        if blocker.worker:
            ways["retry"] = functools.partial(self._retry, blocker.worker)
        if blocker.step == "weigh" and blocker.line:
            ways["weigh"] = functools.partial(self._lines.weigh, blocker.line)
        if key := blocker.key:
            ways["overrule"] = lambda: session.overrule(key, prompter.ask("Your reason:"))
        if blocker.step == "free_disk":
            ways["again"] = lambda: None
        if ways or blocker.step == "fewer_doses":
            ways["omit"] = self._decisions.leave_out
        usual = "retry" if blocker.step == "retry" else "quit"
        if not ways or (answer := prompter.choose("What now?", (*ways, "quit"), usual)) == "quit":
            raise Paused(f"The visit was paused. {blocker}")
        ways[answer]()

    def _retry(self, worker: str) -> None:
        if worker == PUMPS:
            self._stimulators.electrodes_off()
        self._session.retry(worker)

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
        usual = "skip" if session.tracker_calibration else "calibrate"
        if not session.supervisor.working(TRACKER):
            self._prompter.say("There will be no eye data. Answer eye to try again.", "yellow")
        elif choose("Calibrate the eye tracker?", ("calibrate", "skip"), usual) == "calibrate":
            self._try(self._calibrate)

    def _calibrate(self) -> None:
        self._prompter.say("On the tracker: C calibrates, V validates, O returns here.")
        self._prompter.say(calibrate_tracker(self._session))

    def _check_drift(self) -> None:
        self._prompter.say("On the tracker: Space accepts the fixation, Escape gives up.")
        self._prompter.say(check_drift(self._session))

    def _fetch(self) -> None:
        if outstanding_edfs(self._session.history):
            self._prompter.say("Fetching EDF files...")
            if left := fetch_edfs(self._session):
                raise Refused(f"Still on the tracker: {', '.join(left)}. Run: pavctl eye fetch")

    def _note(self) -> None:
        if text := self._prompter.ask("Note:"):
            self._session.note(text)

    def _on_a_line(self, action: Callable[[str], object]) -> None:
        names = {name.lower(): name for name in self._rig.lines}
        action(names[self._prompter.choose("Which line?", list(names), None)])

    def _show_card(self) -> None:
        self._session.show_card(True)
        self._prompter.choose("The test card is up.", ("done",), "done")
        self._session.show_card(False)

    def _show_checks(self, everything: bool = True) -> None:
        checks = [c for c in readiness(self._session) if everything or c.status != "pass"]
        with self._session.clock.blocking():
            show_checks(checks, err)
