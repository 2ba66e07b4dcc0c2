"""Training on some runs' cues and testing on the others', for identity and for value."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paradigms.analysis.imaging.svm import UNUSED, Indices, decisions

Array = NDArray[np.float64]
CHANCE = 0.5
# The cue trained on, and the column to predict. The test is always on the CSd.
DECODERS = {
    "identity": ("csp", "proximal"),
    "value": ("csp", "outcome"),
    "value_csd": ("csd", "outcome"),
}
PRIMARY = ("identity", "value")
"""The decoders whose tests are primary: those that cross from the CSp to the CSd."""
TITLES = {
    "identity": "Identity, CSp to CSd",
    "value": "Value, CSp to CSd",
    "value_csd": "Value, CSd to CSd",
}


@dataclass(frozen=True, eq=False)
class Fold:
    decoder: str
    train_runs: tuple[int, ...]
    train: NDArray[np.intp]
    test: NDArray[np.intp]
    labels: NDArray[np.intp]
    weights: Array
    """Of the test trials: each pairing of CSp and liquid counts the same."""


def training_runs(samples: pd.DataFrame) -> list[tuple[int, ...]]:
    """Half of the runs in which X gave juice with half of those in which Y did, every way.

    Any other split would let identity stand in for value. Empty if there are too few runs.
    """
    x_is_juice = (samples["proximal"] == "X") == (samples["outcome"] == "juice")
    kinds = [sorted(map(int, set(samples["run"][x_is_juice == kind]))) for kind in (True, False)]
    half = min(map(len, kinds)) // 2
    halves = product(*(combinations(runs, half) for runs in kinds))
    return sorted(tuple(sorted(first + second)) for first, second in halves) if half else []


def make_folds(samples: pd.DataFrame) -> list[Fold]:
    """`samples` has a row per pattern: run, cue, and its trial's proximal and outcome."""
    folds = []
    for (decoder, (cue, target)), runs in product(DECODERS.items(), training_runs(samples)):
        training = samples["run"].isin(runs)
        train = np.flatnonzero(training & (samples["cue"] == cue))
        test = np.flatnonzero(~training & (samples["cue"] == "csd"))
        shares = 1 / samples.iloc[test].groupby(["proximal", "outcome"])["run"].transform("size")
        labels = pd.factorize(samples[target], sort=True)[0]
        folds.append(Fold(decoder, runs, train, test, labels, (shares / shares.sum()).to_numpy()))
    return folds


def fold_grams(patterns: Array, fold: Fold, components: Sequence[int]) -> list[Array]:
    """The samples' dot products after a PCA of each size, which sees the training patterns only.

    0 components stand for no PCA, and so do more than the training patterns can have.
    """
    centred = patterns - patterns[fold.train].mean(axis=0)
    with_training = centred @ centred[fold.train].T
    # The training patterns' own dot products give the components, however many voxels there are.
    variances, axes = np.linalg.eigh(with_training[fold.train])
    kept = np.flatnonzero(variances > 1e-10 * variances[-1])[::-1]
    scores = with_training @ axes[:, kept] / np.sqrt(variances[kept])
    reduced = (scores[:, : count or None] for count in components)
    return [one @ one.T for one in reduced]


def fold_accuracies(
    gram: Array, folds: Sequence[Fold], cost: float = 1.0, order: Indices | None = None
) -> Array:
    """Each fold's accuracy under a linear SVM whose C is `cost`.

    With `order`, sample k has the pattern `order[k]`.
    """
    order = np.arange(len(gram)) if order is None else order
    train, labels, test, right, weights = _as_rows(tuple(folds))
    correct = (decisions(gram, order, train, labels, test, cost) > 0) == right
    return np.asarray((weights * correct).sum(axis=1).round(12))


@lru_cache(64)  # a searchlight asks for every sphere
def _as_rows(folds: tuple[Fold, ...]) -> tuple[Indices, Indices, Indices, Indices, Array]:
    """The training samples, their labels, the test samples, their labels and their weights."""

    def filled(rows: list[NDArray[Any]], filler: int = 0) -> NDArray[Any]:
        size = max(map(len, rows))
        return np.array([np.pad(row, (0, size - len(row)), constant_values=filler) for row in rows])

    return (
        filled([fold.train for fold in folds]),
        filled([fold.labels[fold.train] for fold in folds], UNUSED),
        filled([fold.test for fold in folds]),
        filled([fold.labels[fold.test] for fold in folds]),
        filled([fold.weights for fold in folds]),
    )


def accuracies(patterns: Array, folds: list[Fold], components: int = 0) -> list[float]:
    """Each fold's accuracy under a linear SVM with C = 1."""
    unshuffled = np.arange(len(patterns))[None]
    return list(shuffled_accuracies(patterns, folds, unshuffled, components)[0].tolist())


def shuffled_accuracies(
    patterns: Array, folds: list[Fold], orders: Indices, components: int = 0
) -> Array:
    """Order × fold. An order must keep each sample within its run and its kind of cue."""

    def scored(gram: Array, sharing: list[Fold]) -> Array:
        return np.array([fold_accuracies(gram, sharing, 1.0, order) for order in orders])

    if components:
        return np.hstack(
            [scored(fold_grams(patterns, one, [components])[0], [one]) for one in folds]
        )
    return scored(np.asarray(patterns @ patterns.T, np.float64), folds)


def by_decoder(per_fold: Array) -> Array:
    """Average the last axis, which has the folds of `make_folds`, into one value per decoder."""
    return np.asarray(per_fold.reshape(*per_fold.shape[:-1], len(DECODERS), -1).mean(axis=-1))


def mean_accuracies(patterns: Array, folds: list[Fold]) -> list[float]:
    """Each decoder's mean accuracy over its folds."""
    return list(by_decoder(np.array(accuracies(patterns, folds))))
