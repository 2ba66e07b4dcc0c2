"""Who plays which role, and the order and timing of each run's trials."""

import functools
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from labfiles.errors import BadInput
from paradigms.builtin.sequential.settings import Sequential
from paradigms.plan.paradigm import Subject
from paradigms.plan.past import Past

JUICE, NEUTRAL = "juice", "neutral"
_TRIES = 2000


@dataclass(frozen=True)
class Conditioning:
    """One trial."""

    number: int
    distal: str
    proximal: str
    distal_place: int
    proximal_place: int
    outcome: str
    oddball: bool
    distal_s: float
    proximal_s: float
    iti_s: float


def role_names(runs: int) -> list[str]:
    return [*(f"D{number}" for number in range(1, 2 * runs + 1)), "X", "Y", "S", "T"]


def assign_roles(ratings: Mapping[str, int], runs: int, rng: random.Random) -> dict[str, str]:
    """Role to picture: the most neutral pictures, with ties and roles decided by chance."""
    roles = role_names(runs)
    shuffled = rng.sample(list(ratings), len(ratings))
    chosen = sorted(shuffled, key=lambda picture: abs(ratings[picture]))[: len(roles)]
    return dict(zip(roles, rng.sample(chosen, len(chosen)), strict=True))


def successors(run: int) -> dict[str, str]:
    """The run's two distal cues, each with the proximal cue that it leads to."""
    return {f"D{2 * run - 1}": "X", f"D{2 * run}": "Y"}


def outcomes(settings: Sequential, subject: Subject, run: int) -> dict[str, str]:
    """The liquid that each role stands for, as of this run. X and Y swap every run."""
    first = settings.first_juice_cue
    x_starts = subject.group(2) == 1 if first == "counterbalanced" else first == "x"
    meaning = {"S": JUICE, "T": NEUTRAL}
    for earlier in range(1, run + 1):
        x_is_juice = x_starts == (earlier % 2 == 1)
        meaning |= {"X": JUICE, "Y": NEUTRAL} if x_is_juice else {"X": NEUTRAL, "Y": JUICE}
        meaning |= {distal: meaning[proximal] for distal, proximal in successors(earlier).items()}
    return meaning


def conditioned(
    settings: Sequential, subject: Subject, past: Sequence[Past] | None, runs: int
) -> dict[str, str]:
    """The liquid that each role last stood for, in the trials that were really done.

    A role that never led to its liquid is absent. Without a `past`, `runs` runs went as planned.
    """
    if past is None:
        every = tuple(range(1, settings.trials_per_run + 1))
        past = [Past("run", run, every) for run in range(1, runs + 1)]
    meaning: dict[str, str] = {}
    for run in (phase for phase in past if phase.name == "run" and phase.number):
        for trial in design_run(settings, subject, run.number or 0):
            if trial.number in run.trials:
                meaning[trial.proximal] = trial.outcome
                meaning |= {} if trial.oddball else {trial.distal: trial.outcome}
    # In one order whatever the trials' was, since the questions are drawn from it.
    return {role: meaning[role] for role in outcomes(settings, subject, runs) if role in meaning}


@functools.lru_cache  # a plan is replayed before each phase
def design_run(settings: Sequential, subject: Subject, run: int) -> tuple[Conditioning, ...]:
    rng, meaning = subject.rng(f"run {run}"), outcomes(settings, subject, run)
    pairs = list(successors(run).items())
    order, oddballs = _order(settings, rng)
    distal_s = _jitter(settings.distal_min_s, settings.distal_max_s, order, rng)
    proximal_s = _jitter(settings.proximal_min_s, settings.proximal_max_s, order, rng)
    iti_s = _jitter(settings.iti_min_s, settings.iti_max_s, order, rng)
    trials = []
    for index, cue in enumerate(order):
        distal, proximal = pairs[cue]
        if index in oddballs:
            proximal = "T" if meaning[distal] == JUICE else "S"
        first, second = rng.sample(range(settings.places), 2)
        trials.append(
            Conditioning(
                index + 1, distal, proximal, first, second, meaning[proximal],
                index in oddballs, distal_s[index], proximal_s[index], iti_s[index],
            )
        )  # fmt: skip
    return tuple(trials)


def _order(settings: Sequential, rng: random.Random) -> tuple[list[int], set[int]]:
    """Which distal cue (0 or 1) each trial has, and the indices of the oddballs."""
    count, each = settings.trials_per_run, settings.oddballs_per_cue
    for _ in range(_TRIES):
        order = _cue_order(count, settings.most_repeats, rng)
        # Drawn from a shortened range and spread out again, so that no two are neighbours.
        slots = rng.sample(range(settings.oddball_free_trials, count - 2 * each + 1), 2 * each)
        oddballs = {slot + before for before, slot in enumerate(sorted(slots))}
        if order and sum(order[index] for index in oddballs) == each:
            return order, oddballs
    raise BadInput(
        "No trial order meets the protocol's limits. Raise most_repeats, or lower oddball_fraction."
    )


def _cue_order(count: int, most_repeats: int, rng: random.Random) -> list[int] | None:
    order: list[int] = []
    left = [count // 2, count // 2]
    for _ in range(count):
        weights = [
            0 if order[-most_repeats:] == [cue] * most_repeats else left[cue] for cue in (0, 1)
        ]
        if not any(weights):
            return None
        order += rng.choices((0, 1), weights)
        left[order[-1]] -= 1
    return order


def _jitter(low_s: float, high_s: float, order: list[int], rng: random.Random) -> list[float]:
    """An evenly spaced set of intervals, shuffled, and split evenly between the two cues.

    So every run is as long as any other, and timing says nothing about the outcome.
    """
    count = len(order)
    spaced = [low_s + (high_s - low_s) * index / (count - 1) for index in range(count)]
    # Each cue gets one of every two neighbours, and the longer one half of the time.
    first = rng.randrange(2)
    gets_longer = rng.sample([(first + pair) % 2 for pair in range(count // 2)], count // 2)
    pools = [
        [spaced[2 * pair + (winner == cue)] for pair, winner in enumerate(gets_longer)]
        for cue in (0, 1)
    ]
    for pool in pools:
        rng.shuffle(pool)
    return [pools[cue].pop() for cue in order]
