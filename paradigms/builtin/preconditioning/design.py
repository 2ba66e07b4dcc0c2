"""Who is paired with whom, and the order of every phase."""

import random
import statistics
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from paradigms.builtin.preconditioning.settings import Preconditioning

T = TypeVar("T")
VIEWS = (0, 30, 330)


class Face(NamedTuple):
    identity: str
    view: int

    @property
    def name(self) -> str:
        return f"{self.identity}_{self.view:03}"

    def new_views(self) -> list["Face"]:
        return [Face(self.identity, view) for view in VIEWS if view != self.view]


class Pair(NamedTuple):
    number: int
    s1: Face
    s2: Face
    plus: bool

    @property
    def sign(self) -> str:
        return "plus" if self.plus else "minus"


class Showing(NamedTuple):
    pair: Pair
    repeated: str | None  # "s1" or "s2"


class Conditioning(NamedTuple):
    pair: Pair
    coin: bool
    iti_s: float


class Choice(NamedTuple):
    kind: str  # "s1", "s2" or "new_view"
    pair: Pair  # the rewarded one
    plus: Face
    minus: Face
    plus_left: bool


class Probe(NamedTuple):
    kind: str  # "intact", "new_view" or "repaired"
    pair: Pair
    first: Face
    second: Face


def candidates(identities: Sequence[str], rng: random.Random) -> list[Face]:
    """Each identity in one view: a sixth turned each way, and the rest frontal."""
    turned = len(identities) // 6
    views = [30] * turned + [330] * turned + [0] * (len(identities) - 2 * turned)
    return list(map(Face, rng.sample(identities, len(identities)), views))


def make_pairs(ratings: Mapping[Face, Sequence[float]], rng: random.Random) -> list[Pair]:
    """Pair the most neutral faces. Pairs 1 and 2, 3 and 4, 5 and 6 compete; the odd ones win.

    The paper first divides a person's ratings by their SD, which leaves this ranking as it is.
    """

    def most_neutral(view: int, count: int) -> list[Face]:
        faces = [face for face in rng.sample(list(ratings), len(ratings)) if face.view == view]
        faces.sort(key=lambda face: abs(statistics.fmean(ratings[face] or [1])))
        return rng.sample(faces[:count], count)  # so that reward is independent of liking

    frontal = most_neutral(0, 8)
    firsts = frontal[6:] + most_neutral(30, 2) + most_neutral(330, 2)
    return [Pair(index + 1, firsts[index], frontal[index], index % 2 == 0) for index in range(6)]


def association_block(
    pairs: Sequence[Pair], settings: Preconditioning, block: int, rng: random.Random
) -> list[Showing]:
    """No pair follows itself, and every other one follows it as evenly as the count allows."""
    count, showings = len(pairs), settings.pair_showings
    # Each block goes on through the strides where the last one stopped, which evens out the visit.
    strides = [1 + (block * showings + turn) % (count - 1) for turn in range(showings)]
    onward = [[(at + by) % count for by in rng.sample(strides, showings)] for at in range(count)]
    path, order = [rng.randrange(count)], []
    while path:  # Hierholzer's walk uses every planned transition once
        if onward[path[-1]]:
            path.append(onward[path[-1]].pop())
        else:
            order.append(pairs[path.pop()])
    order = order[:0:-1]
    repeats = _place_repeats(order, pairs, settings.repeats_per_block, rng)
    return [Showing(pair, repeats.get(index)) for index, pair in enumerate(order)]


def _place_repeats(
    order: Sequence[Pair], pairs: Sequence[Pair], count: int, rng: random.Random
) -> dict[int, str]:
    """The twelve images take turns. No repeat is in the first trial or next to another."""
    images = rng.sample([(pair, part) for pair in pairs for part in ("s1", "s2")], 2 * len(pairs))
    placed: dict[int, str] = {}
    while len(placed) < count:
        pair, part = images[len(placed) % len(images)]
        free = [
            index
            for index in range(1, len(order))
            if order[index] == pair and not placed.keys() & {index - 1, index, index + 1}
        ]
        placed = placed | {rng.choice(free): part} if free else {}
    return placed


def reward_block(
    pairs: Sequence[Pair], settings: Preconditioning, rng: random.Random
) -> list[Conditioning]:
    showings, low, high = settings.s2_showings, settings.iti_min_s, settings.iti_max_s
    itis = [round(low + (high - low) * step / (showings - 1), 4) for step in range(showings)]
    trials = [
        Conditioning(pair, pair.plus and index < settings.coins, iti_s)
        for pair in pairs
        for index, iti_s in enumerate(rng.sample(itis, showings))
    ]
    return spread_out(trials, lambda trial: trial.pair, rng)


def choices(pairs: Sequence[Pair], settings: Preconditioning, rng: random.Random) -> list[Choice]:
    trials = []
    for plus, minus in zip(pairs[::2], pairs[1::2], strict=True):
        contests = [
            ("s1", plus.s1, minus.s1, settings.s1_choices),
            ("s2", plus.s2, minus.s2, settings.s2_choices),
        ]
        for faces in zip(plus.s1.new_views(), minus.s1.new_views(), strict=True):
            contests.append(("new_view", *faces, settings.new_view_choices))
        for kind, better, worse, count in contests:
            trials += [Choice(kind, plus, better, worse, turn % 2 == 0) for turn in range(count)]
    return spread_out(trials, lambda trial: trial.plus, rng)


def memory_block(
    pairs: Sequence[Pair], settings: Preconditioning, rng: random.Random
) -> list[Probe]:
    probes = []
    for pair in pairs:
        probes += [Probe("intact", pair, pair.s1, pair.s2)] * settings.memory_intact
        for face in pair.s1.new_views():
            probes += [Probe("new_view", pair, face, pair.s2)] * settings.memory_per_new_view
    for _ in range(settings.memory_repaired):
        ring = rng.sample(pairs, len(pairs))
        probes += [Probe("repaired", one, one.s1, ring[at - 1].s2) for at, one in enumerate(ring)]
    return spread_out(probes, lambda probe: probe.pair, rng)


def spread_out(items: Sequence[T], kind: Callable[[T], Hashable], rng: random.Random) -> list[T]:
    """A random order with no two of a kind in a row. No kind may make up over half."""
    left = rng.sample(items, len(items))
    counts = Counter(map(kind, left))
    order: list[T] = []
    while left:
        commonest, count = counts.most_common(1)[0]
        allowed = [
            index
            for index, item in enumerate(left)
            if (kind(item) == commonest or 2 * count <= len(left))
            and not (order and kind(item) == kind(order[-1]))
        ]
        order.append(left.pop(rng.choice(allowed)))
        counts[kind(order[-1])] -= 1
    return order
