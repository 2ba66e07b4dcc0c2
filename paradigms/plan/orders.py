"""Trial orders and pauses for the small built-in experiments."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")
_CANDIDATES = 30


def balanced(kinds: Sequence[T], repeats: int, rng: random.Random) -> list[T]:
    """Each kind `repeats` times, so that the trials before say next to nothing about the next.

    Each kind follows each kind, itself included, equally often, as far as the numbers divide. Of
    several such orders it takes the one whose stretches of three and four trials repeat least.
    """
    orders: list[list[int]] = []
    while len(orders) < _CANDIDATES:
        if len(order := _walk_transitions(len(kinds), repeats, rng)) == len(kinds) * repeats:
            orders.append(order)
    return [kinds[index] for index in min(orders, key=_repetition)]


def _walk_transitions(count: int, repeats: int, rng: random.Random) -> list[int]:
    """Take each transition once, in random order. The walk may come to a dead end early."""
    steps = [*range(count)] * (repeats // count) + rng.sample(range(count), repeats % count)
    left = [rng.sample(steps, repeats) for _ in range(count)]
    order, kind = [], rng.randrange(count)
    while left[kind]:
        order.append(kind)
        kind = (kind + left[kind].pop()) % count
    return order


def _repetition(order: Sequence[int]) -> int:
    ring = [*order, *order[:3]]
    stretches = Counter(tuple(ring[at : at + size]) for size in (3, 4) for at in range(len(order)))
    return sum(times**2 for times in stretches.values())


def in_blocks(kinds: Sequence[T], repeats: int, rng: random.Random) -> list[T]:
    """Each kind `repeats` times, shuffled within blocks that have each twice."""
    every, size = list(kinds) * repeats, 2 * len(kinds)
    blocks = (every[start : start + size] for start in range(0, len(every), size))
    return [kind for block in blocks for kind in rng.sample(block, len(block))]


def pauses_s(low_s: float, high_s: float, count: int, rng: random.Random) -> list[float]:
    """An evenly spaced set in random order, so that every run is as long."""
    step_s = (high_s - low_s) / max(count - 1, 1)
    return rng.sample([round(low_s + index * step_s, 3) for index in range(count)], count)
