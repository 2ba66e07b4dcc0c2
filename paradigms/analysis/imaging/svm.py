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

UNUSED = -1  # the label of a place that holds no sample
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
def decisions(
    gram: Array, order: Indices, train: Indices, labels: Indices, test: Indices, cost: float
) -> Array:
    """Train several machines, and give each one's decision values: above 0 for label 1.

    `gram` holds the dot products of all patterns, and sample k has the pattern `order[k]`. `train`
    and `test` have a row of samples for each machine. `labels` are those of `train`: both 0 and 1
    must occur in each row, and `UNUSED` fills up a shorter one. `cost` is the SVM's C.
    """
    # Plain loops, here and below: array expressions take several times as long to compile.
    machines, size = train.shape
    if size > _PLACE:
        raise ValueError("This solver is for small training sets.")
    kernel, ease = np.empty((machines, size, size)), np.empty((machines, size, size))
    trained, lengths = np.empty((machines, size), np.uintp), np.empty(size)
    for m in range(machines):
        for i in range(size):
            trained[m, i] = order[train[m, i]]
            lengths[i] = gram[trained[m, i], trained[m, i]]
        for i in range(size):
            for j in range(size):
                # Rounded as scikit-learn rounds it, which breaks ties between samples the same way.
                kernel[m, i, j] = np.float32(gram[trained[m, i], trained[m, j]])
            for j in range(size):
                distance = lengths[i] + lengths[j] - 2.0 * kernel[m, i, j]
                ease[m, i, j] = 1.0 / (distance if distance > 0.0 else 1e-12)
    weights, offsets = _solve(kernel, ease, labels, cost)
    values, tested = np.empty(test.shape), np.empty(test.shape[1], np.uintp)
    for m in range(machines):
        for i in range(len(tested)):
            values[m, i], tested[i] = -offsets[m], order[test[m, i]]
        for j in range(size):
            weight = weights[m, j]
            if weight:
                for i in range(len(tested)):
                    values[m, i] -= weight * gram[trained[m, j], tested[i]]
    return values


@_compiled
def _solve(kernel: Array, ease: Array, labels: Indices, cost: float) -> tuple[Array, Array]:
    """Each sample's signed dual weight, and each machine's intercept.

    `ease` is 1 over the squared distance of two samples. Label 0 is the positive side, as inside
    scikit-learn, so that both take the same steps. The loops over samples have no branches, which
    lets the processor take several samples at once. The machines take each part of a step in
    turn, so that it need not wait for one's result before it starts on the next.
    """
    machines, size = labels.shape
    weights, low, high = np.empty(labels.shape), np.empty(labels.shape), np.empty(labels.shape)
    at_low, at_high = np.empty(labels.shape), np.empty(labels.shape)  # _FAR at that bound, or 0
    residual = np.empty(labels.shape)  # a sample's target, 1 or -1, less its present decision value
    rising, falling = np.empty(machines, np.intp), np.empty(machines, np.intp)
    step, offsets = np.empty(machines), np.empty(machines)
    unsolved, left = np.empty(machines, np.intp), machines
    for m in range(machines):
        unsolved[m], rising[m], falling[m], step[m], offsets[m] = m, 0, 0, 0.0, 0.0
        for k in range(size):
            first, second = labels[m, k] == 0, labels[m, k] == 1
            weights[m, k], residual[m, k] = 0.0, 1.0 - 2.0 * second
            low[m, k], high[m, k] = -cost * second, cost * first
            at_low[m, k], at_high[m, k] = _FAR * (not second), _FAR * (not first)

    for steps_left in range(_MOST_STEPS, -1, -1):
        # Move weight to the sample with the largest residual, from the one where that gains most.
        for turn in range(left):
            m, best = unsolved[turn], _rank(-_FAR, 0)
            up, down, moved = rising[m], falling[m], step[m]
            for k in range(size):
                residual[m, k] -= moved * (kernel[m, up, k] - kernel[m, down, k])
                best = max(best, _rank(residual[m, k] - at_high[m, k], k))
            rising[m] = best & _PLACE
        for turn in range(left):
            m, best = unsolved[turn], 0
            up = rising[m]
            largest = residual[m, up]
            for k in range(size):
                gap = max(largest - residual[m, k] - at_low[m, k], 0.0)
                best = max(best, _bits(gap * gap * ease[m, up, k]) & ~_PLACE | k)  # never negative
            falling[m] = best & _PLACE
        for turn in range(left - 1, -1, -1):
            m = unsolved[turn]
            up, down = rising[m], falling[m]
            largest = residual[m, up]
            if not (steps_left and largest - residual[m, down] - at_low[m, down] >= _TOLERANCE):
                farthest = _rank(-_FAR, 0)
                for k in range(size):
                    farthest = max(farthest, _rank(largest - residual[m, k] - at_low[m, k], k))
                widest = largest - residual[m, farthest & _PLACE]
                if not (steps_left and widest >= _TOLERANCE):
                    left -= 1
                    unsolved[turn], offsets[m] = unsolved[left], largest - widest / 2
                    continue
            above, below = high[m, up] - weights[m, up], weights[m, down] - low[m, down]
            step[m] = moved = min((largest - residual[m, down]) * ease[m, up, down], above, below)
            # A weight that reaches its bound is set to it, so that rounding cannot leave it free.
            weights[m, up] += moved
            weights[m, down] -= moved
            if moved == above:
                weights[m, up] = high[m, up]
            if moved == below:
                weights[m, down] = low[m, down]
            at_high[m, up], at_low[m, up] = _FAR * (moved == above), 0.0
            at_low[m, down], at_high[m, down] = _FAR * (moved == below), 0.0
        if not left:
            break

    for m in range(machines):
        total, on_margin = 0.0, 0
        for k in range(size):
            if low[m, k] < weights[m, k] < high[m, k]:
                total += residual[m, k]
                on_margin += 1
        if on_margin:
            offsets[m] = total / on_margin
    return weights, offsets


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
