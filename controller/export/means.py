"""Means over samples of which some are lacking."""

import numpy as np

from controller.export.tsv import Array


def mean_of_known(values: Array) -> Array:
    """The mean of each column. It is NaN, without a warning, where nothing is known."""
    count = np.isfinite(values).sum(axis=0)
    return np.where(count > 0, np.nansum(values, axis=0) / np.maximum(count, 1), np.nan)
