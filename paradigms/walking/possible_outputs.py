"""The doses and stimuli that only some answers call for, which a visit must be ready to give."""

import functools
import itertools
import random
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from labfiles.errors import BadInput
from paradigms.loading.catalogue import Protocol
from paradigms.plan.steps import Answer, Plan
from paradigms.walking.answers import (
    Options,
    StubbornAnswers,
    Way,
    by_chance,
    nth_key,
    only_at,
    silent,
)
from paradigms.walking.walk import Outline, dry_walk, outline_of

_MOST_KEYS, _CHANCE_WALKS = 9, 4
_PAIRED_WAYS = 3  # a time-out and two keys


def with_possible_outputs(
    protocol: Protocol,
    phases: Sequence[Outline],
    new_plan: Callable[[], Plan],
    offered: Collection[str],
) -> list[Outline]:
    """The typical `phases`, with what other answers give counted as prepared in vain.

    `offered` names the rig's liquids and stimulators. The protocol's branches only tell whether
    to look, since they may be another person's.
    """
    names = set(offered).difference(*(phase.phase.chooses for phase in phases))

    def widened(walks: Sequence[Sequence[Outline]]) -> list[Outline]:
        others = [other for walk in walks for other in walk]
        return [
            _widened(phase, [one for one in others if one.title == phase.title], names)
            for phase in phases
        ]

    unexplored = protocol.personal and protocol.code and not protocol.walked_for  # as on resuming
    if unexplored or any(one.most_ml or one.most_stimuli for one in widened(protocol.branches)):
        return widened(list(_other_walks(new_plan)))
    return list(phases)


def amounts_in_words(unit: str, typical: Mapping[str, float], most: Mapping[str, float]) -> str:
    """Amounts in words, such as "2 × shock", or "up to 8 ml juice" if other answers give more."""
    amounts = {**typical, **most}.items()
    return ", ".join(f"{'up to ' * (name in most)}{n:.6g} {unit} {name}" for name, n in amounts)


def _other_walks(new_plan: Callable[[], Plan]) -> Iterator[list[Outline]]:
    """Walks with time-outs and with each key, and mixed ones if a trial has several questions."""
    keys = turns = 0

    def walk(way: Way) -> list[Outline]:
        def noting(options: Options) -> Answer:
            nonlocal keys, turns
            keys, turns = max(keys, len(options.keys)), max(turns, options.turn)
            return way(options)

        try:
            return outline_of(dry_walk(new_plan(), StubbornAnswers(noting)))
        except BadInput:  # a slip, which proofreading names
            return []

    ways: list[Way] = [silent, *(functools.partial(nth_key, n) for n in range(_MOST_KEYS))]
    yield from map(walk, ways[:_PAIRED_WAYS])
    yield from map(walk, ways[_PAIRED_WAYS : keys + 1])
    for first, others in itertools.permutations(ways[:_PAIRED_WAYS], 2) if turns else ():
        yield walk(only_at(0, others, first))
    for seed in range(_CHANCE_WALKS):
        yield walk(functools.partial(by_chance, random.Random(seed)))


def _widened(phase: Outline, others: Sequence[Outline], names: set[str]) -> Outline:
    most_ml = _most(phase.liquid_ml, [other.liquid_ml for other in others], names)
    most_stimuli = _most(phase.stimuli, [other.stimuli for other in others], names)
    doses = list(phase.doses)
    for liquid in sorted(most_ml.keys() - {dose.liquid for _, dose in doses}):
        fullest = max(others, key=lambda other: other.liquid_ml.get(liquid, 0))
        doses += [(onset_s, dose) for onset_s, dose in fullest.given if dose.liquid == liquid]
    unforeseen = most_stimuli.keys() - phase.stimuli.keys()
    trains = [step for other in others for _, step in other.trains if step.name in unforeseen]
    return replace(
        phase, doses=doses, spare_trains=phase.spare_trains + trains, most_ml=most_ml,
        most_stimuli={name: int(count) for name, count in most_stimuli.items()},
    )  # fmt: skip


def _most(
    typical: Mapping[str, float], others: Sequence[Mapping[str, float]], names: set[str]
) -> dict[str, float]:
    """The largest of each amount, where that is more than the typical one."""
    most: dict[str, float] = {}
    for name, amount in (item for other in others for item in other.items()):
        if name in names and amount > most.get(name, typical.get(name, 0)) + 1e-9:
            most[name] = amount
    return most
