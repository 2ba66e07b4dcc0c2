"""Questions in a terminal, into which a trigger box may be typing too."""

import signal
import sys
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from rich.console import Console, RenderableType

from controller.cli.output import backlogs, err
from devices.clock import Clock
from labfiles.errors import Refused


class Ended(Refused):
    """Ctrl-C, or the end of input. Neither is ever taken for an answer."""


class Paused(Ended):
    """The operator chose to leave the visit for now."""


class Prompter:
    """The one reader of the terminal. While it waits, the tasks of `clock` go on, STOP among them.

    If it is `unattended` it reads nothing, and every question takes its default.
    """

    def __init__(
        self,
        clock: Clock | None,
        typed_keys: Collection[str] = (),
        *,
        unattended: bool = False,
        console: Console = err,
    ) -> None:
        self.clock, self.unattended, self.asking = clock, unattended, False
        self.typed_keys, self._console = set(typed_keys), console
        self.on_terminal = bool(sys.stdin and sys.stdin.isatty())  # and not fed by a pipe

    @property
    def no_default(self) -> str | None:
        """The default where Enter must not act: ask again, but quit a pipe that may never end."""
        return None if self.on_terminal else "quit"

    def if_piped(self, answer: str) -> str | None:
        """The default where only a look can tell: none for a person, but a bench test goes on."""
        return None if self.on_terminal else answer

    def say(self, text: RenderableType, style: str = "") -> None:
        with self._waiting():
            self._console.print(text, style=style)

    def ask(self, question: str) -> str:
        if self.unattended:
            return ""
        try:
            with self._waiting(), _interruptible():
                if self.on_terminal:
                    _forget_typing()
                self._console.print(question, end=" ", style="bold")
                self.asking = True
                answer = sys.stdin.readline() if sys.stdin else ""
        except KeyboardInterrupt:
            self.say("")
            raise Ended("Ended at a prompt. Nothing was started.") from None
        except UnicodeDecodeError:
            answer = "?\n"
        except OSError:
            answer = ""
        finally:
            self.asking = False
        if not (self.on_terminal and answer):
            self.say(answer.strip())
        if not answer:
            raise Ended("The input ended at a prompt. Nothing was started.")
        return answer.strip()

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        """What other threads still have to print comes first."""
        with self.clock.blocking() if self.clock else nullcontext():
            for catch_up in backlogs:
                catch_up()
            yield

    def ask_digits(self, question: str) -> str:
        """Ask for a number, and read it back if a keyboard-type box could have added to it."""
        while self.typed_keys & set(answer := self.ask(question)):
            if self.choose(f"Read as {answer}.", ("right", "again"), "right") == "right":
                break
        return answer

    def choose(self, question: str, words: Sequence[str], default: str | None) -> str:
        """A word or its start. A start that the box could have typed is not enough."""
        others = ", ".join(word for word in words if word != default)
        hint = "; or ".join(filter(None, (default and f"Enter: {default}", others)))
        while True:
            answer = self.ask(f"{question} [{hint}]").lower()
            if not answer and default:
                return default
            fitting = [word for word in words if answer and word.startswith(answer)]
            if answer in words:
                return answer
            if len(fitting) == 1 and not self.box_could_type(answer):
                return fitting[0]
            if self.box_could_type(answer):
                self.say("The trigger box may have typed that. Answer again, with a whole word.")
            else:
                self.say(f"Answer with one of: {', '.join(fitting or words)}.")

    def box_could_type(self, answer: str) -> bool:
        return bool(answer) and set(answer.lower()) <= self.typed_keys


def _forget_typing() -> None:
    """An Enter pressed during a run, or a box's keys, must not answer the next question."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        with suppress(termios.error):
            termios.tcflush(sys.stdin, termios.TCIFLUSH)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Have a signal end the wait for input, after its usual handler has run."""
    before: dict[int, Any] = {}

    def interrupt(number: int, frame: object) -> None:
        before[number](number, frame)
        raise KeyboardInterrupt

    try:
        if threading.current_thread() is threading.main_thread():
            for name in ("SIGINT", "SIGBREAK", "SIGTERM", "SIGHUP"):
                if (number := getattr(signal, name, None)) and callable(signal.getsignal(number)):
                    before[number] = signal.getsignal(number)
                    signal.signal(number, interrupt)
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
