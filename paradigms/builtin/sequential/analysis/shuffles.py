"""The orders of trials against which the within-person permutation test holds an accuracy."""

import zlib

import numpy as np
import pandas as pd

from paradigms.analysis.imaging.svm import Indices


def shuffled_orders(samples: pd.DataFrame, count: int, subject: str) -> Indices:
    """The true order of the samples, then `count` shuffled ones, as rows of indices.

    Trials change places within their run, and a trial's two cues move together. One order serves
    all folds, regions and spheres, which keeps their dependence. Each person has their own.
    """
    rng = np.random.default_rng(zlib.crc32(subject.encode()))
    rows = samples.assign(row=np.arange(len(samples)))
    orders = np.tile(np.arange(len(samples)), (1 + count, 1))
    for _, run in rows.groupby("run"):
        trials = run.pivot(index="trial", columns="cue", values="row").to_numpy(np.intp)
        for order in orders[1:]:
            order[trials] = rng.permutation(trials)
    return orders
