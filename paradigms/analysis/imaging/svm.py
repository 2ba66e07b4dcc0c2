"""Linear support vector machines for tiny training sets, compiled and fed by a Gram matrix.

scikit-learn spends most of such a fit on checking its input and on dot products that the folds
share. This solves the same problem to the same tolerance, by sequential minimal optimisation with
the second-order choice of pairs of Fan, Chen and Lin (2005, JMLR 6:1889).
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Function = TypeVar("Function", bound=Callable[..., Any])

_TOLERANCE = 1e-3  # scikit-learn's default
_MOST_STEPS = 10_000_000  # so that no input can keep it going for ever
_PLACE = 2**14 - 1  # the bits of a rank that hold a sample's place
_FAR = 1e30  # added to a residual to keep its sample from being chosen


def _compiled(function: Function) -> Function:
    """Compile at the first call. No cache is kept, since a cluster's folders may be read-only."""
    return cast(
        Function, numba.njit(nogil=True, error_model="numpy", fastmath={"nnan", "nsz"})(function)
    )


@_compiled
def accuracy(
    gram: Array,
    order: Indices,
    train: Indices,
    test: Indices,
    labels: Indices,
    weights: Array,
    cost: float,
) -> float:
    """The summed `weights` of the test samples that get their own label.

    Sample k has `labels[k]`, and the pattern `order[k]`. The rest is as for `decisions`.
    """
    values = decisions(gram, _at(order, train), _at(labels, train), _at(order, test), cost)
    total = 0.0
    for i in range(len(test)):
        total += weights[i] * ((values[i] > 0) == labels[test[i]])
    return total


@_compiled
def _at(values: Indices, places: Indices) -> Indices:
    # Plain loops, here and below: array expressions take several times as long to compile.
    chosen = np.empty(len(places), np.intp)
    for i in range(len(places)):
        chosen[i] = values[places[i]]
    return chosen


@_compiled
def decisions(gram: Array, train: Indices, labels: Indices, test: Indices, cost: float) -> Array:
    """Train on some samples, and give the decision values of others: above 0 for label 1.

    `gram` holds the dot products of all samples. `labels` are the training samples', 0 or 1, and
    both must occur. `cost` is the SVM's C.
    """
    size = len(train)
    if size > _PLACE:
        raise ValueError("This solver is for small training sets.")
    kernel, ease = np.empty((size, size)), np.empty((size, size))
    lengths = np.empty(size)
    for i in range(size):
        row = gram[train[i]]
        lengths[i] = row[train[i]]
        for j in range(size):
            # Rounded as scikit-learn rounds it, which breaks ties between samples the same way.
            kernel[i, j] = np.float32(row[np.uintp(train[j])])
    for i in range(size):
        for j in range(size):
            distance = lengths[i] + lengths[j] - 2.0 * kernel[i, j]
            ease[i, j] = 1.0 / (distance if distance > 0.0 else 1e-12)
    weights = np.empty(size)
    offset = _solve(kernel, ease, labels, cost, weights)
    values = np.empty(len(test))
    for i in range(len(test)):
        values[i] = -offset
    for j in range(size):
        if weights[j]:
            row = gram[train[j]]
            for i in range(len(test)):
                values[i] -= weights[j] * row[np.uintp(test[i])]
    return values


@_compiled
def _solve(kernel: Array, ease: Array, labels: Indices, cost: float, weights: Array) -> float:
    """Fill in each sample's signed dual weight, and return the intercept.

    `ease` is 1 over the squared distance of two samples. Label 0 is the positive side, as inside
    scikit-learn, so that both take the same steps. The loops over samples have no branches, which
    lets the processor take several samples at once.
    """
    size = len(labels)
    low, high = np.empty(size), np.empty(size)
    at_low, at_high = np.empty(size), np.empty(size)  # _FAR for a weight at that bound, or 0
    residual = np.empty(size)  # a sample's target, 1 or -1, less its present decision value
    for k in range(size):
        weights[k] = 0.0
        residual[k] = 1.0 - 2.0 * labels[k]
        low[k], high[k] = -cost * labels[k], cost * (1 - labels[k])
        at_low[k], at_high[k] = _FAR * (1 - labels[k]), _FAR * labels[k]

    rising = falling = 0
    largest = widest = step = 0.0
    for _ in range(_MOST_STEPS):
        # Move weight to the sample with the largest residual, from the one where that gains most.
        best = _rank(-_FAR, 0)
        for k in range(size):
            residual[k] -= step * (kernel[rising, k] - kernel[falling, k])
            best = max(best, _rank(residual[k] - at_high[k], k))
        rising = best & _PLACE
        largest, best = residual[rising], 0
        for k in range(size):
            gap = max(largest - residual[k] - at_low[k], 0.0)
            best = max(best, _bits(gap * gap * ease[rising, k]) & ~_PLACE | k)  # never negative
        falling = best & _PLACE
        if not largest - residual[falling] - at_low[falling] >= _TOLERANCE:  # it may be the end
            farthest = _rank(-_FAR, 0)
            for k in range(size):
                farthest = max(farthest, _rank(largest - residual[k] - at_low[k], k))
            widest = largest - residual[farthest & _PLACE]
            if not widest >= _TOLERANCE:
                break
        room_above, room_below = high[rising] - weights[rising], weights[falling] - low[falling]
        step = (largest - residual[falling]) * ease[rising, falling]
        step = min(step, room_above, room_below)
        # A weight that reaches its bound is set to it, so that rounding cannot leave it free.
        weights[rising] = high[rising] if step == room_above else weights[rising] + step
        weights[falling] = low[falling] if step == room_below else weights[falling] - step
        at_high[rising], at_low[rising] = _FAR * (step == room_above), 0.0
        at_low[falling], at_high[falling] = _FAR * (step == room_below), 0.0

    total, on_margin = 0.0, 0
    for k in range(size):
        if low[k] < weights[k] < high[k]:
            total += residual[k]
            on_margin += 1
    return total / on_margin if on_margin else largest - widest / 2


@_compiled
def _rank(value: float, place: int) -> int:
    """An integer that sorts as the value does, and has the place in its last bits.

    The compiler can take the maximum of several integers at once, but not of several floats.
    """
    bits = _bits(value)
    ordered = bits ^ ((bits >> 63) & (2**63 - 1))  # negative floats sort the other way round
    return int(ordered & ~_PLACE | place)


@_compiled
def _bits(value: float) -> int:
    return int(np.float64(value).view(np.int64))
