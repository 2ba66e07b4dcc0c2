"""Training on some runs' cues and testing on the others', for identity and for value."""

from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.decomposition import PCA
from sklearn.svm import SVC

Array = NDArray[np.float64]
CHANCE = 0.5
# The cue trained on, and the column to predict. The test is always on the CSd.
DECODERS = {
    "identity": ("csp", "proximal"),
    "value": ("csp", "outcome"),
    "value_csd": ("csd", "outcome"),
}
TITLES = {
    "identity": "Identity, CSp to CSd",
    "value": "Value, CSp to CSd",
    "value_csd": "Value, CSd to CSd",
}


@dataclass(frozen=True)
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


def accuracies(patterns: Array, folds: list[Fold], components: int = 0) -> list[float]:
    """Per fold, of a linear SVM with C = 1. A PCA sees the training patterns only."""
    scores = []
    # Checking the arguments takes longer than fitting, and a searchlight fits a million times.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for fold in folds:
            train, test = patterns[fold.train], patterns[fold.test]
            if 0 < components < min(train.shape):
                pca = PCA(components, svd_solver="full").fit(train)
                train, test = pca.transform(train), pca.transform(test)
            svm = SVC(kernel="linear", C=1.0).fit(train, fold.labels[fold.train])
            predicted = test @ svm.coef_[0] + svm.intercept_[0] > 0
            scores.append(round(float(fold.weights @ (predicted == fold.labels[fold.test])), 12))
    return scores


def mean_accuracies(patterns: Array, folds: list[Fold]) -> list[float]:
    """Per decoder, over its folds."""
    return list(np.reshape(accuracies(patterns, folds), (len(DECODERS), -1)).mean(axis=1))
