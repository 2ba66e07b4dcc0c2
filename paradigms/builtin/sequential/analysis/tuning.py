"""Choosing the SVM's C and the number of components for each person, on other people."""

from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np

from paradigms.analysis.imaging.svm import Array
from paradigms.analysis.stats.statistics import permutation_p
from paradigms.builtin.sequential.analysis.folds import CHANCE, Fold, fold_accuracies, fold_grams

COMPONENTS = (2, 4, 8, 16, 32)
COSTS = (0.001, 0.01, 0.1, 1.0, 10.0)
SETTINGS = list(product(COMPONENTS, COSTS))
SPLITS = 1000
HELD_OUT = 0.2
FLIPS = 2000
FEWEST_PEOPLE = 5


def grid_accuracies(patterns: Array, folds: Sequence[Fold]) -> Array:
    """SETTINGS × fold."""
    by_fold = [
        [fold_accuracies(gram, [fold], cost)[0] for gram in grams for cost in COSTS]
        for fold in folds
        for grams in [fold_grams(patterns, fold, COMPONENTS)]
    ]
    return np.array(by_fold).T


def chosen_shares(accuracies: Array) -> Array:
    """Person × setting: how often each setting was chosen while that person was held out.

    `accuracies` is person × setting too. Each split picks the setting with the best mean in 80 %
    of the people, for the other 20 %. So nobody's own accuracies bear on their setting.
    """
    held_out = _splits(len(accuracies))
    totals = (1 - held_out) @ accuracies
    # A large C often changes nothing. Settings that tie share the choice.
    best = totals >= totals.max(axis=1, keepdims=True) - 1e-9
    chosen = held_out.T @ (best / best.sum(axis=1, keepdims=True))
    return np.asarray(chosen / chosen.sum(axis=1, keepdims=True))


def flip_test(accuracies: Array, flips: int = FLIPS) -> tuple[float, float]:
    """The group's mean tuned accuracy, and its one-sided p against chance.

    Tuning makes people's accuracies depend on each other, so a t test is too bold. Instead, random
    people's accuracies are mirrored about chance, and the tuning is done again each time.
    """
    true, *flipped = _tuned_means(accuracies - CHANCE, flips)
    return CHANCE + true, float(permutation_p(true, flipped))


def flip_interval(accuracies: Array, flips: int = FLIPS) -> tuple[float, float]:
    """The 95 % interval of the mean tuned accuracy, from mirroring people about that mean."""
    (mean,) = _tuned_means(accuracies, 0)
    high, low = mean - np.quantile(_tuned_means(accuracies - mean, flips)[1:], [0.025, 0.975])
    return max(float(low), 0.0), min(float(high), 1.0)


def _tuned_means(values: Array, flips: int) -> list[float]:
    """The group's mean after tuning: as it is, and then with random people's signs flipped."""
    signs = np.random.default_rng(0).choice([-1, 1], (flips, len(values), 1))
    return [
        float((chosen_shares(one) * one).sum(axis=1).mean()) for one in (values, *signs * values)
    ]


@cache
def _splits(people: int) -> Array:
    """Split × person, with 1 for those held out."""
    one = (np.arange(people) < max(round(HELD_OUT * people), 1)).astype(float)
    return np.random.default_rng(0).permuted(np.tile(one, (SPLITS, 1)), axis=1)
