"""Keeping assumed answers out of what a resumed plan records later, such as a running score.

From the first assumed answer on, copies of the plan walk beside it. They get the same real
answers, and other assumed ones. A recorded value that comes out differently in a copy was made
from an assumption, and becomes None. It stays if the copy's trial looked different as well,
since it may then describe what the participant really saw, such as a staircase's level.
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from labfiles.errors import BadInput
from paradigms.plan.past import Past
from paradigms.plan.steps import Answer, LookBack, Phase, Plan, Record, Step, Timed, Trial
from paradigms.walking.answers import Assumed, StubbornAnswers, nth_key
from paradigms.walking.cursor import Answers, Cursor, Position

_Pasts = dict[int, tuple[Past, ...]]  # what a LookBack gave, by the phase's index
_KEYS = (0, 1, -1)  # which of a question's keys each copy assumes


def without_assumptions(new_plan: Callable[[], Plan]) -> Plan:
    cursor = Cursor(new_plan())
    answers: dict[Position, list[Answer]] = defaultdict(list)
    pasts: _Pasts = {}
    copies: list[_Copy] = []
    steps = list[Step]()  # of this trial so far
    for step in cursor:
        if isinstance(step, Phase | Trial):
            steps = []
            for copy in copies:  # in step, so that none has far to go in the middle of a run
                copy.walk(cursor.position, records=0)
        steps.append(step)
        if copies and isinstance(step, Record):
            records = len(_records(steps))
            step = _agreed(steps, [copy.walk(cursor.position, records) for copy in copies])
        answer = cursor.answer = yield step
        if isinstance(step, LookBack):
            pasts[cursor.phase] = answer
        elif answer is not None:
            answers[cursor.position].append(answer)
            if isinstance(answer, Assumed) and not copies:
                copies = [_Copy(new_plan(), answers, key, pasts) for key in _KEYS]


def _records(steps: Sequence[Step]) -> list[Record]:
    return [step for step in steps if isinstance(step, Record)]


def _agreed(steps: Sequence[Step], others: Sequence[Sequence[Step]]) -> Record:
    """The trial's latest record, without the values that a copy of the same looks disputes."""

    def looks(trial: Sequence[Step]) -> list[Step]:
        return [step for step in trial if isinstance(step, Timed)]

    records = _records(steps)
    record, columns = records[-1], dict(records[-1].columns)
    for other in others:
        if len(theirs := _records(other)) == len(records) and looks(other) == looks(steps):
            for name, value in theirs[-1].columns.items():
                if theirs[-1].trial == record.trial and columns.get(name, value) != value:
                    columns[name] = None
    return Record(record.trial, columns)


class _Copy:
    def __init__(self, plan: Plan, answers: Answers, key: int, pasts: _Pasts) -> None:
        self._walk = _steps(plan, answers, pasts, StubbornAnswers(functools.partial(nth_key, key)))
        self._place: Position = (-1, 0)
        self._steps: list[Step] = []

    def walk(self, place: Position, records: int) -> list[Step]:
        """The plan's steps in a trial, up to so many records. Empty if it has no such trial."""
        while self._place < place or (
            self._place == place and len(_records(self._steps)) < records
        ):
            try:
                reached, step = next(self._walk)
            except (StopIteration, BadInput):  # a slip on a path that nobody took harms nobody
                return []
            if reached != self._place:
                self._place, self._steps = reached, []
            self._steps.append(step)
        return self._steps if self._place == place else []


def _steps(
    plan: Plan, answers: Answers, pasts: _Pasts, stubborn: StubbornAnswers
) -> Iterator[tuple[Position, Step]]:
    for step in (cursor := Cursor(plan)):
        yield cursor.position, step
        if isinstance(step, LookBack):
            cursor.answer = pasts.get(cursor.phase, ())
        elif cursor.options:
            given = cursor.answer_in(answers)
            real = given is not None and not isinstance(given, Assumed)
            cursor.answer = given if real else stubborn(cursor.options)
