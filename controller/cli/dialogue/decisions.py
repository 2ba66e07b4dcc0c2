"""The terminal's questions about an interrupted run, its account of a restart, and pausing."""

import select
import sys

from controller.bus.messages.base import Event
from controller.bus.messages.visit import Began
from controller.cli.prompts import Prompter
from controller.journal.log import read_log
from controller.visit.actions import decisions
from controller.visit.checks.steps import open_crash, recovery_steps
from controller.visit.open_visit import OpenVisit
from controller.visit.state import Choice
from devices.clock import sleep

_POLL_S = 0.1
_PAUSE = "pause"


class DecisionPrompts:
    def __init__(self, opened: OpenVisit, prompter: Prompter) -> None:
        self._opened, self._prompter = opened, prompter
        if prompter.on_terminal:  # piped answers are for the questions to come
            opened.supervisor.listeners.append(self._hear)

    def recall(self) -> None:
        """Show what an earlier launch left: notes, alerts that nobody answered, and a crash."""
        history, say = self._opened.history, self._prompter.say
        for entry in read_log(history):
            if entry.level == "note" or not (entry.seen(history) or entry.prompt):
                place = ", ".join(filter(None, (entry.time, entry.where)))
                say(f"{place}: {entry.text}", "" if entry.level == "note" else "yellow")
        for step in recovery_steps(self._opened) if open_crash(self._opened) else ():
            say(str(step), "bold red")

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
    """Read what has been typed, without waiting."""
    if sys.platform == "win32":
        import msvcrt

        return msvcrt.getwch() if msvcrt.kbhit() else ""
    try:
        return sys.stdin.readline() if select.select([sys.stdin], [], [], 0)[0] else ""
    except (OSError, UnicodeDecodeError):
        return ""
