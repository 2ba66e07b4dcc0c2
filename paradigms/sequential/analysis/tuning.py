"""Choosing the SVM's C and the number of components for each person, on other people."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from paradigms.analysis.svm import Array
from paradigms.sequential.analysis.folds import Fold, fold_accuracy, fold_grams

COMPONENTS = (2, 4, 8, 16, 32)
COSTS = (0.001, 0.01, 0.1, 1.0, 10.0)
SETTINGS = list(product(COMPONENTS, COSTS))
SPLITS = 1000
HELD_OUT = 0.2
FEWEST_PEOPLE = 5


def grid_accuracies(patterns: Array, folds: Sequence[Fold]) -> Array:
    """SETTINGS × fold."""
    by_fold = [
        [fold_accuracy(gram, fold, cost) for gram in grams for cost in COSTS]
        for fold in folds
        for grams in [fold_grams(patterns, fold, COMPONENTS)]
    ]
    return np.array(by_fold).T


def chosen_shares(accuracies: Array) -> Array:
    """Person × setting: how often each setting was chosen while that person was held out.

    `accuracies` is person × setting too. Each split picks the setting with the best mean in 80 %
    of the people, for the other 20 %. So nobody's own accuracies bear on their setting.
    """
    people, rng = len(accuracies), np.random.default_rng(0)
    chosen = np.zeros(accuracies.shape)
    for _ in range(SPLITS):
        held_out, tuned_on = np.split(rng.permutation(people), [max(round(HELD_OUT * people), 1)])
        means = accuracies[tuned_on].mean(axis=0)
        # A large C often changes nothing. Settings that tie share the choice.
        best = means >= means.max() - 1e-9
        chosen[held_out] += best / best.sum()
    return np.asarray(chosen / chosen.sum(axis=1, keepdims=True))
