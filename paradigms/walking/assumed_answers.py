"""Keeping assumed answers out of what a resumed plan records later, such as a running score.

From the first assumed answer on, *shadows* of the plan walk beside it. They get the same real
answers, and other assumed ones. A recorded value that comes out differently in a shadow was made
from an assumption, and becomes None. It stays if the shadow's trial looked different as well,
since it may then describe what the participant really saw, such as a staircase's level.
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from labfiles.errors import BadInput
from paradigms.plan.past import Past
from paradigms.plan.steps import Answer, LookBack, Phase, Plan, Record, Step, Timed, Trial
from paradigms.walking.answers import Assumed, Habit, Questions, nth_key
from paradigms.walking.walk import advance

_Place = tuple[int, int]  # the phase's index, and the trial
_Pasts = dict[int, tuple[Past, ...]]  # what a LookBack gave, by the phase's index
_KEYS = (0, 1, -1)  # which of a question's keys each shadow assumes


def without_assumptions(new_plan: Callable[[], Plan]) -> Plan:
    plan, answer = new_plan(), None
    answers: dict[_Place, list[Answer]] = defaultdict(list)
    pasts: _Pasts = {}
    shadows: list[_Shadow] = []
    place, steps = (-1, 0), list[Step]()  # of this trial so far
    while (step := advance(plan, answer)) is not None:
        if isinstance(step, Phase | Trial):
            place, steps = _entered(place, step), []
            for shadow in shadows:  # in step, so that none has far to go in the middle of a run
                shadow.walk(place, records=0)
        steps.append(step)
        if shadows and isinstance(step, Record):
            step = _agreed(steps, [shadow.walk(place, len(_records(steps))) for shadow in shadows])
        answer = yield step
        if isinstance(step, LookBack):
            pasts[place[0]] = answer
        elif answer is not None:
            answers[place].append(answer)
            if isinstance(answer, Assumed) and not shadows:
                shadows = [_Shadow(new_plan(), answers, key, pasts) for key in _KEYS]


def _entered(place: _Place, step: Phase | Trial) -> _Place:
    return (place[0], step.number) if isinstance(step, Trial) else (place[0] + 1, 0)


def _records(steps: Sequence[Step]) -> list[Record]:
    return [step for step in steps if isinstance(step, Record)]


def _agreed(steps: Sequence[Step], others: Sequence[Sequence[Step]]) -> Record:
    """The trial's latest record, without the values that a shadow of the same looks disputes."""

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


class _Shadow:
    def __init__(
        self, plan: Plan, answers: Mapping[_Place, list[Answer]], key: int, pasts: _Pasts
    ) -> None:
        self._walk = _steps(plan, answers, pasts, Habit(functools.partial(nth_key, key)))
        self._place: _Place = (-1, 0)
        self._steps: list[Step] = []

    def walk(self, place: _Place, records: int) -> list[Step]:
        """Its steps in that trial, up to so many records. Empty if it has no such trial."""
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
    plan: Plan, answers: Mapping[_Place, list[Answer]], pasts: _Pasts, habit: Habit
) -> Iterator[tuple[_Place, Step]]:
    questions, place, asked = Questions(), (-1, 0), 0
    answer: object = None
    while (step := advance(plan, answer)) is not None:
        if isinstance(step, Phase | Trial):
            place, asked = _entered(place, step), 0
        yield place, step
        answer = pasts.get(place[0], ()) if isinstance(step, LookBack) else None
        if options := questions.options(step):
            given, asked = answers.get(place, [])[asked : asked + 1], asked + 1
            real = given and not isinstance(given[0], Assumed)
            answer = given[0] if real else habit(options)
