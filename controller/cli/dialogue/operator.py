"""The operator at a terminal. Enter gives the usual answer, and nothing starts without one."""

import functools
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from controller.bus.messages.base import PUMPS, TRACKER
from controller.bus.messages.findings import Check
from controller.cli.checks import show_checks
from controller.cli.dialogue.decisions import DecisionPrompts
from controller.cli.dialogue.lines import LinePrompts
from controller.cli.dialogue.offers import Guide, OfferPrompts, by_word
from controller.cli.dialogue.sound import check_level
from controller.cli.dialogue.stimulators import StimulatorPrompts
from controller.cli.output import err
from controller.cli.progress import run_table
from controller.cli.prompts import Ended, Paused, Prompter
from controller.journal.log import in_doubt
from controller.journal.summary import pulse_problems, summarise
from controller.visit.actions.notes import SetSeries
from controller.visit.actions.rig import Retry, ShowCard
from controller.visit.actions.sound import PlaySound
from controller.visit.actions.table import mending, on_offer
from controller.visit.checks.readiness import readiness
from controller.visit.checks.steps import leaving_steps, wrap_up_steps
from controller.visit.open_visit import OpenVisit
from controller.visit.state import Choice
from devices.clock import sleep
from labfiles.errors import BadInput
from paradigms.plan.steps import Run
from paradigms.walking.possible_outputs import amounts_in_words
from paradigms.walking.walk import Outline

_LONGEST_SCAN_S = 900.0  # of another sequence, whose pulses must end before arming
_MOST_TRIES = 3
_USUAL_WAYS: dict[str | None, str] = {"retry": "retry", "calibrate_tracker": "eye"}


class TerminalOperator:
    def __init__(self) -> None:
        self._dialogue: TerminalDialogue | None = None

    def decide(self, opened: OpenVisit) -> None:
        with self._leaving_on_quit(opened):
            self._at(opened).decide()

    def choose(self, opened: OpenVisit) -> Choice:
        with self._leaving_on_quit(opened):
            return self._at(opened).choose()

    def prepare(self, opened: OpenVisit, phase: Outline) -> None:
        with self._leaving_on_quit(opened):
            self._at(opened).prepare(phase)

    def review(self, opened: OpenVisit) -> None:
        self._at(opened).review()

    def finish(self, opened: OpenVisit) -> None:
        self._at(opened).finish()

    @contextmanager
    def _leaving_on_quit(self, opened: OpenVisit) -> Iterator[None]:
        try:
            yield
        except Paused:
            self._at(opened).leave_for_now()
            raise

    def _at(self, opened: OpenVisit) -> "TerminalDialogue":
        if self._dialogue is None:
            self._dialogue = TerminalDialogue(opened)
            self._dialogue.greet()
        return self._dialogue


class TerminalDialogue:
    def __init__(self, opened: OpenVisit) -> None:
        self._opened, self._rig = opened, opened.launch.rig
        self._prompter = Prompter(opened.clock, self._rig.typed_keys)
        self._lines = LinePrompts(opened, self._prompter)
        self._stimulators = StimulatorPrompts(opened, self._prompter)
        self._decisions = DecisionPrompts(opened, self._prompter)
        guides: dict[type, Guide] = {
            PlaySound: lambda *_: check_level(opened, self._prompter),
            ShowCard: lambda *_: self._show_card(),
            Retry: lambda action, _: self._retry(action.worker),
        }
        guides |= self._lines.guides() | self._stimulators.guides()
        self._offers = OfferPrompts(opened, self._prompter, guides)
        self._try = self._offers.tolerate
        self._offered_calibration = self._asked_who_is_there = False

    def greet(self) -> None:
        opened, say = self._opened, self._prompter.say
        title = f"{opened.visit.where.title}, {opened.visit.protocol.paradigm.name}"
        say(title + (" (SIMULATED)" if self._rig.simulated else "") + ". Ctrl-C is STOP.", "bold")
        if opened.history.files:
            say(f"Carrying on with the visit of {opened.history.headers[0].started[:10]}.")
        self._stimulators.electrodes_off()  # those that an earlier launch left on
        self._decisions.recall()
        self._show_checks(everything=False)
        for check in readiness(opened):
            if check.step == "locate_mouthpiece":
                self._take_step(check)

    def decide(self) -> None:
        """Take decisions until the operator goes on."""
        while True:
            actions = self._actions("skip", "undo", "omit", "redo", "scans")
            if (word := self._prompter.choose("What first?", ("go", *actions), "go")) == "go":
                return
            self._try(actions[word])

    def choose(self) -> Choice:
        return self._decisions.choose()

    def prepare(self, phase: Outline) -> None:
        opened, is_run = self._opened, isinstance(phase.phase, Run)
        self._prompter.say(f"\nNext: {self._describe(phase)}", "bold")
        if phase.phase.brief:
            self._prompter.say(phase.phase.brief, "bold")
        self._offered_calibration &= opened.supervisor.working(TRACKER)  # ask again if it was lost
        go = "arm" if is_run and self._rig.scanner.present else "start"
        turn = opened.turn
        if self._prompter.on_terminal and not phase.gated:
            self._prompter.say("To pause it, type pause and press Enter.")
        while opened.turn == turn:  # a decision may change what comes next
            self._make_ready(phase)
            if opened.turn != turn:
                return
            if opened.blockers(phase):  # the mouthpiece is next, so lines can still be worked on
                actions = self._actions() | {"done": lambda: opened.set_mouthpiece(True)}
                answer = self._prompter.choose("Put the mouthpiece in.", (*actions, "quit"), "done")
                if answer == "quit":
                    raise Paused("The visit was paused.")
                self._try(actions[answer])
                continue
            if is_run and self._rig.tracker.present and not self._offered_calibration:
                self._offer_calibration()
            actions = self._actions()
            usual = self._prompter.no_default if phase.stimuli else go
            answer = self._prompter.choose(
                f"{phase.title.capitalize()}:", (go, *actions, "quit"), usual
            )
            self._decisions.acknowledge()
            if answer == "quit":
                raise Paused("The visit was paused.")
            if answer != go:
                self._try(actions[answer])
            elif not opened.blockers(phase):  # or else the order is asked for anew
                return

    def review(self) -> None:
        opened, attempt = self._opened, self._opened.history.attempts[-1]
        for words in in_doubt(opened.history):
            self._prompter.say(words, "yellow")
        if not (attempt.start.is_run and attempt.completed):
            return
        if attempt.recording and opened.supervisor.working(TRACKER):
            opened.supervisor.wait(lambda: attempt.recording_end, 2)
        self._prompter.say(run_table([summarise(attempt)]))
        for problem in pulse_problems(attempt):
            self._prompter.say(problem, "yellow")
        try:
            if attempt.start.tr_s:
                self._try(self._after_run)
        except Ended:
            if opened.upcoming():
                raise

    def finish(self) -> None:
        """The visit is complete whatever is answered here."""
        self._work_through(wrap_up_steps)

    def leave_for_now(self) -> None:
        self._lines.may_stay_in = True
        self._work_through(leaving_steps)

    def _work_through(self, listed: Callable[[OpenVisit], list[Check]]) -> None:
        """Each step is asked for once. The closing summary names those that are not done."""
        asked: set[Check] = set()
        while step := next((step for step in listed(self._opened) if step not in asked), None):
            asked.add(step)
            if step.step == "series":  # each was asked for after its run
                self._prompter.say(f"{step.message} See: pavctl series")
                continue
            with suppress(Ended):
                self._try(functools.partial(self._take_step, step))

    def _take_step(self, step: Check) -> None:
        for offers in list(by_word(mending(self._opened, step)).values())[:1]:
            self._offers.take(offers[0], step)

    def _after_run(self) -> None:
        """Ask for its series number, and offer what cannot wait for the next phase's steps."""
        question = "Its series number on the scanner? [Enter: none; or redo, omit]"
        while answer := self._prompter.ask_digits(question).lower():
            if answer in ("redo", "omit"):
                self._actions().get(answer, lambda: self._prompter.say("None."))()
                continue
            try:
                if doubled := SetSeries(answer).carry_out(self._opened):
                    self._prompter.say(doubled, "yellow")
                return
            except BadInput as error:
                self._prompter.say(str(error))

    def _describe(self, phase: Outline) -> str:
        parts = [phase.title, f"{'' if phase.exact else 'about '}{phase.duration_s / 60:.1f} min"]
        parts.append(amounts_in_words("ml of", phase.liquid_ml, phase.most_ml))
        parts.append(amounts_in_words("×", phase.stimuli, phase.most_stimuli))
        text = ", ".join(filter(None, parts)) + "."
        if phase.tr_s and self._rig.scanner.present:
            volumes = f"{'' if phase.exact else 'up to '}{phase.volumes} volumes"
            text += f" Set the scanner to {volumes} at a TR of {phase.tr_s:g} s."
            text = f"{text} {self._rig.scanner.kind.before_arming}".strip()
        return text

    def _actions(self, *only: str) -> dict[str, Callable[[], object]]:
        """What is on offer, by the word that asks for it."""
        actions: dict[str, Callable[[], object]] = {
            word: functools.partial(self._offers.take_one_of, offers)
            for word, offers in by_word(on_offer(self._opened)).items()
        }
        actions["check"] = self._show_checks
        return {word: action for word, action in actions.items() if word in (only or actions)}

    def _make_ready(self, phase: Outline) -> None:
        """Work down the readiness list, until the phase may begin or the mouthpiece is next."""
        opened, tried, turn = self._opened, Counter[Check](), self._opened.turn
        while opened.turn == turn and (blockers := self._to_mend(phase)):
            if blockers[0].bench_waives and self._is_bench_test(blockers[0]):
                continue
            tried[blockers[0]] += 1
            if tried[blockers[0]] > _MOST_TRIES and not self._prompter.on_terminal:
                raise Paused("\n".join(map(str, blockers)))  # more piped answers would not help
            self._try(functools.partial(self._mend, blockers[0], phase))

    def _to_mend(self, phase: Outline) -> list[Check]:
        """What to put right before the mouthpiece goes in, or since it has.

        Putting it in moves the head, so the tracker is calibrated after that.
        """
        blockers = self._opened.blockers(phase)
        if all(check.step != "mouthpiece_in" for check in blockers):
            return blockers
        return [one for one in blockers if one.step not in ("mouthpiece_in", "calibrate_tracker")]

    def _is_bench_test(self, blocker: Check) -> bool:
        """Ask once, and only a pipe. At a terminal a participant is taken to be there."""
        if self._prompter.on_terminal or self._asked_who_is_there:
            return False
        self._asked_who_is_there = True
        question = f"{blocker.message} Is this a bench test, with no participant?"
        if self._prompter.choose(question, ("yes", "no"), "yes") == "yes":
            self._opened.declare_bench_test()
        return self._opened.nobody_there

    def _mend(self, blocker: Check, phase: Outline) -> None:
        opened, prompter = self._opened, self._prompter
        offers = by_word(mending(opened, blocker))
        guided = any(type(ways[0].action) in self._offers.guides for ways in offers.values())
        if guided and not (blocker.key or blocker.worker):  # then there is no other way
            return self._take_step(blocker)
        prompter.say(str(blocker), "yellow" if blocker.step == "wait" else "bold red")
        if blocker.step == "wait":
            give_up = opened.clock.now() + _LONGEST_SCAN_S
            while self._to_mend(phase)[:1] == [blocker] and opened.clock.now() < give_up:
                sleep(opened.clock, 0.1)
            return
        ways: dict[str, Callable[[], object]] = {
            word: functools.partial(self._offers.take, own[0], blocker)
            for word, own in offers.items()
        }
        if blocker.step == "free_disk":
            ways["again"] = lambda: None
        if ways or blocker.step == "fewer_doses":
            ways |= self._actions("omit")
        usual = _USUAL_WAYS.get(blocker.step, "quit")
        if not ways or (answer := prompter.choose("What now?", (*ways, "quit"), usual)) == "quit":
            raise Paused(f"The visit was paused. {blocker}")
        ways[answer]()

    def _retry(self, worker: str) -> None:
        if worker == PUMPS:
            self._stimulators.electrodes_off()
        self._opened.retry(worker)

    def _offer_calibration(self) -> None:
        opened, choose = self._opened, self._prompter.choose
        self._offered_calibration = True
        if any(check.device == "tracker" and check.overruled for check in readiness(opened)):
            return
        if not opened.supervisor.working(TRACKER):
            if (
                choose("The eye tracker is not connected.", ("retry", "without"), "retry")
                != "retry"
            ):
                return
            self._try(lambda: opened.retry(TRACKER))
        due = any(check.step == "calibrate_tracker" for check in readiness(opened))
        usual = "calibrate" if due else "skip"
        if not opened.supervisor.working(TRACKER):
            self._prompter.say("There will be no eye data. Answer eye to try again.", "yellow")
        elif choose("Calibrate the eye tracker?", ("calibrate", "skip"), usual) == "calibrate":
            self._try(self._actions()["eye"])

    def _show_card(self) -> None:
        self._opened.show_card(True)
        self._prompter.choose("The test card is up.", ("done",), "done")
        self._opened.show_card(False)

    def _show_checks(self, everything: bool = True) -> None:
        checks = [c for c in readiness(self._opened) if everything or c.status != "pass"]
        with self._opened.clock.blocking():
            show_checks(checks, err)
