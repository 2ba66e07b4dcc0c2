"""Two measures of how alike trials' patterns are. Both take trial × voxel, and give trial × trial.

Each voxel is scaled by its SD over trials but not centred, since that would remove what different
cues share.
"""

import numpy as np
from numpy.typing import ArrayLike

from paradigms.analysis.imaging.glm import Array

_MOST_ROUNDS = 500


def correlations(patterns: Array) -> Array:
    """The paper's: Fisher's z of the correlation.

    Any two strong responses are alike by it, so whatever sets a response's size passes for a code.
    """
    correlation = np.corrcoef(patterns / patterns.std(axis=0))
    return np.asarray(np.arctanh(correlation.clip(-0.999999, 0.999999)))


def products(patterns: Array, runs: ArrayLike) -> Array:
    """The mean product of two patterns, less what the region's mean pattern gives at their sizes.

    A trial's size is found from its products with the other runs alone. Projecting out the plain
    mean would leave its noise in every trial, at that trial's size.
    """
    scaled = patterns / patterns.std(axis=0)
    scaled -= scaled.mean(axis=1, keepdims=True)
    gram = scaled @ scaled.T / scaled.shape[1]
    apart = np.not_equal.outer(runs, runs)
    shares = apart / apart.sum(axis=1, keepdims=True)
    with_others = (gram * shares).sum(axis=1)
    # A mean pattern below 3 standard errors is mostly noise, which must not be scaled up.
    least = max(3 * 2**0.5 * float(gram[apart].std()) / len(gram), 1e-12) ** 0.5
    sizes = with_others / max(float(with_others.mean()), least**2) ** 0.5
    # Until each size times the other runs' mean size is `with_others`.
    for _ in range(_MOST_ROUNDS):
        step = with_others / (shares @ sizes).clip(least) - sizes
        sizes += step / 2
        if abs(step).max() < 1e-6:
            break
    return np.asarray(gram - np.outer(sizes, sizes))
