"""Running a lab's code so that any slip in it is bad input, named by file and line."""

import inspect
import traceback
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from labfiles.errors import BadInput
from labfiles.settings import Settings
from paradigms.loading.step_checks import StepChecker
from paradigms.loading.watchdog import Overdue, Watchdog
from paradigms.plan.files import MissingFile
from paradigms.plan.paradigm import Subject
from paradigms.plan.steps import LookBack, Phase, Plan, Question, Trial
from paradigms.walking.assumed_answers import without_assumptions

T = TypeVar("T")
STEP_LIMIT_S = 4.0  # just short of the silence after which the engine counts as hung
SETUP_LIMIT_S = 120.0  # to import the file, or to make its pictures
MOST_STEPS = 300_000
Findings = dict[tuple[str, str], BadInput]  # the first slip of each kind at each line
_NEEDED = Phase | Trial | LookBack | Question  # a walk cannot go on without these
_MEND = "Mend the paradigm."


@dataclass(frozen=True)
class LabCode:
    name: str  # for messages
    file: str  # whose lines are named, rather than those of a library that it calls

    def call(
        self, function: Callable[..., T], *arguments: object, watchdog: Watchdog | None = None
    ) -> T:
        watchdog = watchdog or Watchdog(SETUP_LIMIT_S)
        try:
            return watchdog.call(function, *arguments)
        except (BadInput, StopIteration):
            raise
        except SyntaxError as error:
            place = f"{error.filename}, line {error.lineno}"
            raise BadInput(f"{place}: {error.msg}.", _MEND) from None
        except Overdue as error:
            raise BadInput(
                f"{self._raised_at(error)}: the code was still busy here after "
                f"{watchdog.limit_s:g} s.",
                "End that loop, or yield a step in it. Work out a slow design beforehand.",
            ) from None
        except (Exception, SystemExit) as error:
            # The error's own words may hold anything, and go into the journal.
            words = f"{type(error).__name__}: {error}".encode(errors="replace").decode()
            cause = f"{self._raised_at(error)}: {words:.1000}."
            if isinstance(error, FileNotFoundError):
                raise MissingFile(
                    cause, "Check its name and folder.", str(error.filename)
                ) from None
            raise BadInput(cause, _MEND) from None

    def yielded_at(self, steps: object) -> str:
        return self._innermost(list(_waiting_at(steps)))

    def _raised_at(self, error: BaseException) -> str:
        frames = traceback.walk_tb(error.__traceback__)
        return self._innermost([(frame.f_code.co_filename, line) for frame, line in frames])

    def _innermost(self, lines: list[tuple[str, int]]) -> str:
        own = [line for file, line in lines if file == self.file]
        return f"{self.file}, line {own[-1]}" if own else self.name


def _waiting_at(steps: Any) -> Iterator[tuple[str, int]]:
    """The file and line of each generator, through every `yield from`."""
    while frame := getattr(steps, "gi_frame", None):
        yield frame.f_code.co_filename, frame.f_lineno
        steps = steps.gi_yieldfrom


@dataclass(frozen=True)
class GuardedPlan:
    """A lab's plan function. Every walk of it is checked: on paper, in a replay and in a run."""

    function: Callable[[Any, Subject], Plan]
    code: LabCode
    forgotten_yields: tuple[str, ...] = ()

    def __call__(
        self,
        settings: Settings,
        subject: Subject,
        pictures: Collection[str] | None = None,
        sounds: Collection[str] | None = None,
        found: Findings | None = None,
    ) -> Plan:
        """Walk the plan and check each step.

        With `found`, a slip is noted there, and the walk goes on if it can.
        """

        def walk() -> Plan:
            watchdog, checker = Watchdog(STEP_LIMIT_S), StepChecker(pictures, sounds)
            with watchdog.kept():
                yield from self._checked(settings, subject, checker, watchdog, found)

        return without_assumptions(walk)

    def _checked(
        self,
        settings: Settings,
        subject: Subject,
        checker: StepChecker,
        watchdog: Watchdog,
        found: Findings | None,
    ) -> Plan:
        code = self.code
        steps = code.call(self.function, settings, subject, watchdog=watchdog)
        if not inspect.isgenerator(steps):
            raise BadInput(f"{code.name}: the plan is no generator.", "It must yield its steps.")
        answer = None
        for _ in range(MOST_STEPS):
            try:
                yielded = code.call(steps.send, answer, watchdog=watchdog)
            except StopIteration:
                return
            try:
                step = checker.check(yielded)
            except Exception as error:  # the plan's own objects can raise anything when read
                slip = error if isinstance(error, BadInput) else BadInput(f"{error!r}.", _MEND)
                place = ", ".join(filter(None, (code.yielded_at(steps), checker.place)))
                placed = BadInput(f"{place}: {slip.cause}", slip.remedy)
                usable = checker.usable
                if found is None or (usable is None and isinstance(yielded, _NEEDED)):
                    raise placed from None
                found.setdefault((code.yielded_at(steps), slip.remedy), placed)
                answer = (yield usable) if usable else None
                continue
            answer = yield step
        raise BadInput(
            f"{code.yielded_at(steps)}: the plan has over {MOST_STEPS} steps.",
            "Does a loop never end? If it waits for one answer, give that as `expected`.",
        )
