"""Trial orders and pauses for the small built-in experiments."""

import random
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def in_blocks(kinds: Sequence[T], repeats: int, rng: random.Random) -> list[T]:
    """Each kind `repeats` times, shuffled within blocks that have each twice."""
    every, size = list(kinds) * repeats, 2 * len(kinds)
    blocks = (every[start : start + size] for start in range(0, len(every), size))
    return [kind for block in blocks for kind in rng.sample(block, len(block))]


def pauses_s(low_s: float, high_s: float, count: int, rng: random.Random) -> list[float]:
    """An evenly spaced set in random order, so that every run is as long."""
    step_s = (high_s - low_s) / max(count - 1, 1)
    return rng.sample([round(low_s + index * step_s, 3) for index in range(count)], count)
