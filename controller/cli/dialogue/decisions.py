"""The terminal's questions for Redo, leaving out and pausing, and for series numbers."""

import functools
import select
import sys
from collections.abc import Callable, Mapping
from typing import TypeVar

from controller.bus.messages.base import Event
from controller.bus.messages.visit import Began
from controller.cli.prompts import Ended, Prompter
from controller.journal.log import AFTER_A_CRASH, crashed_in, read_log
from controller.visit.actions import decisions
from controller.visit.open_visit import OpenVisit
from controller.visit.series import doubled_series, scanned, typed_series
from controller.visit.state import Choice
from devices.clock import sleep
from labfiles.errors import BadInput, ExplainedError

T = TypeVar("T")
_POLL_S = 0.1
_PAUSE = "pause"


class DecisionPrompts:
    def __init__(self, opened: OpenVisit, prompter: Prompter) -> None:
        self._opened, self._prompter = opened, prompter
        if prompter.on_terminal:  # piped answers are for the questions to come
            opened.supervisor.listeners.append(self._hear)

    def actions(self) -> dict[str, Callable[[], object]]:
        """Those that apply now, by the word that asks for each."""
        opened = self._opened
        offered: dict[str, tuple[object, Callable[[], object]]] = {
            "skip": (opened.interrupted, functools.partial(opened.begin, "skip")),
            "omit": (decisions.not_begun(opened), self.leave_out),
            "redo": (decisions.redoable(opened), self.redo),
            "scans": (opened.launch.rig.scanner.present, self.series),
        }
        return {word: action for word, (applies, action) in offered.items() if applies}

    def offer(self) -> None:
        """Take decisions until the operator goes on."""
        while True:
            actions = self.actions()
            if (word := self._prompter.choose("What first?", ("go", *actions), "go")) == "go":
                return
            try:
                actions[word]()
            except Ended:
                raise
            except ExplainedError as refusal:
                self._prompter.say(str(refusal), "yellow")

    def recall(self) -> None:
        """After a restart: the notes, the alerts that nobody has answered, and a crash."""
        history, say = self._opened.history, self._prompter.say
        for entry in read_log(history):
            if entry.level == "note" or not (entry.seen(history) or entry.prompt):
                place = ", ".join(filter(None, (entry.time, entry.where)))
                say(f"{place}: {entry.text}", "" if entry.level == "note" else "yellow")
        if (crashed := crashed_in(history)) and crashed.start.phase not in history.settled:
            say(AFTER_A_CRASH, "bold red")

    def acknowledge(self) -> None:
        """Every alert has been printed above the question that the operator has just answered."""
        history = self._opened.history
        if unseen := [e.key for e in read_log(history) if not (e.seen(history) or e.prompt)]:
            self._opened.acknowledge(unseen)

    def choose(self) -> Choice:
        attempt, prompter = self._opened.interrupted, self._prompter
        assert attempt
        ways: tuple[Choice, ...] = ("continue", "repeat", "skip")
        title, trial = attempt.title.capitalize(), self._opened.first_trial("continue") - 1
        question = "Continue after that trial, repeat the run, or skip the rest of it?"
        if self._opened.keepable:
            prompter.say(f"\n{title} was cut short after its last trial.")
            ways, question = ("keep", "repeat", "skip"), "Keep the run, repeat it, or skip it?"
        else:
            when = f"in trial {trial}" if trial else "before its first trial"
            prompter.say(f"\n{title} was interrupted {when}.")
            if trial and not self._opened.upcoming()[0].trials:
                prompter.say("No trial is left, so to continue is to skip: it stays unfinished.")
            elif trial:
                prompter.say(
                    "If you continue, analyses of the images use only the new scan. "
                    "Pupil and answers use both."
                )
        answer = prompter.choose(question, ways, ways[0])
        return next(way for way in ways if way == answer)

    def after_run(self) -> None:
        """Ask for its series number, and offer what cannot wait for the next phase's steps."""
        question = "Its series number on the scanner? [Enter: none; or redo, omit]"
        while answer := self._prompter.ask_digits(question).lower():
            if answer in ("redo", "omit"):
                (self.redo if answer == "redo" else self.leave_out)()
            elif self._with_series(answer, self._opened.set_series):
                return

    def redo(self) -> None:
        opened = self._opened
        phase = self._pick("Which one?", self._titles(decisions.redoable(opened)))
        if phase is not None and (reason := self._reason()):
            decisions.redo(opened, phase, reason)

    def leave_out(self) -> None:
        opened = self._opened
        options = {title: [i] for title, i in self._titles(decisions.not_begun(opened)).items()}
        if runs := decisions.remaining_runs(opened):
            options = {f"all remaining runs ({', '.join(self._titles(runs))})": runs} | options
        if (phases := self._pick("Leave out which?", options)) and (reason := self._reason()):
            decisions.leave_out(opened, phases, reason)

    def series(self) -> None:
        opened, history = self._opened, self._opened.history
        options: dict[str, Callable[[int | None], None]] = {}
        for attempt in scanned(history):
            options[f"{attempt.name}: {attempt.series or '-'}"] = functools.partial(
                opened.set_series, phase=attempt.start.phase, attempt=attempt.start.attempt
            )
        for scan in history.scans.values():
            options[f"{scan.name} (scan {scan.scan}): {scan.series or '-'}"] = functools.partial(
                opened.note_scan, scan.name, scan=scan.scan
            )
        options["another scan, such as a T1"] = lambda series: opened.note_scan(
            self._prompter.ask("What is that scan called?"), series
        )
        if save := self._pick("Which scan?", options):
            question = "Its series number? [Enter: as it is; or - for none]"
            while (text := self._prompter.ask_digits(question)) and not self._with_series(
                text, save
            ):
                pass

    def _with_series(self, text: str, save: Callable[[int | None], None]) -> bool:
        try:
            series = typed_series(text)
        except BadInput as error:
            self._prompter.say(str(error))
            return False
        save(series)
        if series in doubled_series(self._opened.history):
            self._prompter.say(f"Another scan has series {series} too.", "yellow")
        return True

    def _titles(self, phases: list[int]) -> dict[str, int]:
        course = self._opened.course()
        titles = [course[index].title for index in phases]
        return {
            title if titles.count(title) == 1 else f"{title} (phase {index + 1})": index
            for title, index in zip(titles, phases, strict=True)
        }

    def _pick(self, question: str, options: Mapping[str, T]) -> T | None:
        """From a numbered list. Enter picks nothing."""
        numbered = {str(number): name for number, name in enumerate(options, 1)}
        self._prompter.say("\n".join(f"{n:>3}  {name}" for n, name in numbered.items()) or "None.")
        while options and (answer := self._prompter.ask_digits(f"{question} [Enter: none]")):
            if (name := numbered.get(answer, answer)) in options:
                return options[name]
            self._prompter.say(f"Answer with a number from 1 to {len(options)}.")
        return None

    def _reason(self) -> str:
        return self._prompter.ask("Your reason? [Enter: change nothing]")

    def _hear(self, event: Event) -> None:
        if isinstance(event, Began) and decisions.can_pause(self._opened):
            self._opened.clock.spawn(self._await_pause, "pause")

    def _await_pause(self) -> None:
        opened, typed = self._opened, ""
        attempt, box = opened.history.current, self._prompter.typed_keys - set(_PAUSE)
        while opened.history.current is attempt and decisions.can_pause(opened):
            typed += "".join(key for key in _typed_so_far().lower() if key not in box)
            # On Windows keys come singly, and an unread Enter would answer the next question.
            if _PAUSE in typed and typed.endswith(("\r", "\n")):
                return decisions.pause(opened)
            sleep(opened.clock, _POLL_S)


def _typed_so_far() -> str:
    """Without waiting."""
    if sys.platform == "win32":
        import msvcrt

        return msvcrt.getwch() if msvcrt.kbhit() else ""
    try:
        return sys.stdin.readline() if select.select([sys.stdin], [], [], 0)[0] else ""
    except (OSError, UnicodeDecodeError):
        return ""
