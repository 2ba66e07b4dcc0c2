"""How long the slowest answers can make a scanner run."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from labfiles.errors import BadInput
from paradigms.plan.steps import Answer, Plan, Question, Run
from paradigms.walking.answers import Options, StubbornAnswers, Way, nth_key, silent, typical
from paradigms.walking.walk import Outline, dry_walk, outline_of

_SPARE_QUESTIONS = 200
_MOST_KEYS = 4


def full_outline(new_plan: Callable[[], Plan]) -> list[Outline]:
    """`outline`, with each scanner run's `spare_s` found by walking it with other answers.

    A plan may make up for a quick answer, so adding up its unused time-outs would be too much.
    """
    walked = list(dry_walk(new_plan()))
    phases = outline_of(walked)
    if not (open_ended := [phase for phase in phases if _answers_decide(phase)]):
        return phases
    patience = sum(isinstance(step, Question) for _, _, step in walked) + _SPARE_QUESTIONS
    others, endless = list[Outline](), set[int]()
    for way, slow in _ways(max(phase.buttons for phase in open_ended)):
        stubborn = StubbornAnswers(way, patience)
        try:
            found = outline_of(dry_walk(new_plan(), stubborn))
        except BadInput:  # a slip, which proofreading names
            return phases
        others += [phase for index, phase in enumerate(found) if index not in stubborn.gave_up]
        endless |= stubborn.gave_up if slow else set()
    for index, phase in enumerate(phases):
        if _answers_decide(phase):
            same = [phase, *(other for other in others if other.phase == phase.phase)]
            least_s = phase.spare_s if index in endless else 0.0
            phase.spare_s = max(_longest_s(same) - phase.duration_s, least_s)
    return phases


def with_spare_of(planned: Sequence[Outline], phases: Sequence[Outline]) -> list[Outline]:
    """A quick stand-in for `full_outline`, where the phases were outlined in full before."""
    spare_s = {phase.title: phase.spare_s for phase in planned}
    return [replace(phase, spare_s=spare_s.get(phase.title, phase.spare_s)) for phase in phases]


def _answers_decide(phase: Outline) -> bool:
    given = isinstance(phase.phase, Run) and phase.phase.longest_s
    return bool(phase.tr_s) and not (phase.exact or given)


def _ways(keys: int) -> Iterator[tuple[Way, bool]]:
    """Each with whether it is slow."""

    def slowly(index: int | None, options: Options) -> Answer:
        answer = typical(options) if index is None else nth_key(index, options)
        return options.answer(answer.key, options.limit_s or options.typical_s, 0.5)

    yield silent, True
    for index in (None, *range(min(keys, _MOST_KEYS))):
        yield functools.partial(slowly, index), True
    yield functools.partial(nth_key, 0), False


def _longest_s(walks: Sequence[Outline]) -> float:
    """Where all walks have the same trials, each trial may take its own longest way."""
    totals_s = [walk.duration_s for walk in walks]
    if max(totals_s) - min(totals_s) < 1e-6 or len({walk.trials for walk in walks}) > 1:
        return max(totals_s)
    edges = ([0, *(start_s for start_s, _ in walk.starts), walk.duration_s] for walk in walks)
    spans = ([end - start for start, end in itertools.pairwise(one)] for one in edges)
    return math.fsum(max(trial) for trial in zip(*spans, strict=True))
