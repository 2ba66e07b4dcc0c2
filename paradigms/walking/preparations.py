"""Supplying the `Ready` of a dose or stimulus that follows a question of fixed length.

Presses count to such a question's last moment, so the plan cannot be read beyond it in time. A
copy of the plan therefore walks one question ahead, and is given no answer to it. What that copy
asks for next is prepared. It is given only if the plan itself then calls for it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

from labfiles.errors import BadInput
from paradigms.plan.prepared import PreparedOutputs, device_of
from paradigms.plan.steps import (
    Answer,
    Deliver,
    LookBack,
    Phase,
    Plan,
    Ready,
    Step,
    Stimulate,
    Trial,
    lasts_s,
)
from paradigms.walking.answers import StubbornAnswers, typical
from paradigms.walking.cursor import Answers, Cursor, Position

DOSE_NOTICE_S = 1.0  # to load a pump and store the intent. A stimulus needs less
_Turn = tuple[Position, int]  # a trial, and how many of its questions have been answered


def with_preparations(new_plan: Callable[[], Plan]) -> Plan:
    cursor, prepared = Cursor(new_plan()), PreparedOutputs[None]()
    answers: dict[Position, list[Answer]] = defaultdict(list)
    pasts: dict[int, object] = {}  # what a LookBack gave, by the phase's index
    scout: _Scout | None = None
    for step in cursor:
        prepared.follow(step)
        if isinstance(step, Ready):
            prepared.hold(step, None)
        elif isinstance(step, Deliver | Stimulate):
            prepared.take(step)
        elif cursor.options and lasts_s(step):
            scout = scout or _Scout(new_plan(), answers, pasts)
            for output in scout.outputs_after((cursor.position, len(answers[cursor.position]))):
                if device_of(output) not in prepared.held:
                    prepared.hold(ready := Ready(output), None)
                    yield ready
        answer = cursor.answer = yield step
        if isinstance(step, LookBack):
            pasts[cursor.phase] = answer
        elif cursor.options:
            answers[cursor.position].append(answer)


class _Scout:
    """The copy of the plan. It gets the real answers to the questions that it comes to late."""

    def __init__(self, plan: Plan, answers: Answers, pasts: dict[int, object]) -> None:
        self._cursor, self._answers, self._pasts = Cursor(plan), answers, pasts
        self._steps, self._stand_in = iter(self._cursor), StubbornAnswers(typical)
        self._step: Step | None = None
        self._turn: _Turn = ((-1, 0), 0)

    def outputs_after(self, turn: _Turn) -> Iterator[Deliver | Stimulate]:
        """The outputs that come too soon after that question to be prepared only then."""
        cursor, after_s = self._cursor, 0.0
        while self._turn < turn or (self._turn == turn and not cursor.options):
            if not self._advance():
                return
        if self._turn != turn or not cursor.options:
            return
        cursor.answer = cursor.options.no_answer
        while after_s < DOSE_NOTICE_S and (step := self._advance()):
            if cursor.options or cursor.position != turn[0]:
                return
            if isinstance(step, Deliver | Stimulate):
                yield step
            after_s += lasts_s(step) or 0

    def _advance(self) -> Step | None:
        cursor, (_, answered) = self._cursor, self._turn
        if isinstance(self._step, LookBack):
            cursor.answer = self._pasts.get(cursor.phase, ())
        elif cursor.options:
            answered += 1
            if cursor.answer is None:
                given = cursor.answer_in(self._answers)
                cursor.answer = self._stand_in(cursor.options) if given is None else given
        try:
            self._step = next(self._steps, None)
        except BadInput:  # a slip on a path that nobody took harms nobody
            self._step = None
        if self._step is None:
            cursor.options = None
        self._turn = cursor.position, 0 if isinstance(self._step, Phase | Trial) else answered
        return self._step
