"""A general linear model that tells an event's own pupil response from what came before it.

The pupil wanders slowly, and earlier events still move it. So each step of a trial's curve is
predicted from the steps before it (prewhitening) and from the earlier events, and a response's
shape is fitted to what is left. No sample after the next event is used, so that cannot leak in.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paradigms.analysis.pupil.epochs import RATE_HZ
from paradigms.analysis.pupil.trace import Array

LONGEST_S = 6.0
STEP_SAMPLES, STEPS_BEFORE = 12, 2
BEFORE_S = STEP_SAMPLES * STEPS_BEFORE / RATE_HZ
# An earlier event's response may have any shape that is straight between these times.
_KNOTS_S = np.array([0, 1, 2, 4, 6, 8, 11, 15, 19, 24])
_RIDGE = 1.0  # as much as one sample. It leaves to the conditions what cannot be told from them
# By name: seconds to the peak, and the exponent. From a brief response to a slow, conditioned one.
_GAMMAS = {
    f"{width}, peaking at {peak_s:g} s": (peak_s, power)
    for width, pairs in {
        "narrow": [(0.93, 10.1), (1.4, 4), (2, 4), (2.8, 4.5), (3.7, 4.9)],
        "broad": [(peak_s, 2.2) for peak_s in (1, 1.4, 2, 2.8, 4)],
    }.items()
    for peak_s, power in pairs
}
SHAPES = (*_GAMMAS, "sustained")


@dataclass(frozen=True)
class Earlier:
    """The events that came before some trials, with one entry for each pair of the two."""

    trial: NDArray[np.intp]
    kind: NDArray[np.intp]
    lag_s: Array


def earlier_events(onsets_s: Array, other_onsets_s: Array, kinds: NDArray[np.intp]) -> Earlier:
    """The other events that come before each trial's onset, on one time line.

    Those within 0.1 s of an onset are part of that event.
    """
    lags_s = onsets_s[:, None] - other_onsets_s
    trial, other = np.nonzero((lags_s > 0.1) & (lags_s < _KNOTS_S[-1]))
    return Earlier(trial, kinds[other], lags_s[trial, other])


def amplitudes(
    curves: Array,
    times_s: Array,
    window: NDArray[np.bool_],
    conditions: NDArray[np.intp],
    earlier: Earlier,
) -> Array:
    """One person's trial × SHAPES: how far each response lies from their mean one, in the window.

    `curves` is trial × time, in per cent of the run's usual size, with NaN after the next event.
    """
    first = int(np.searchsorted(times_s, 0)) - STEP_SAMPLES * STEPS_BEFORE
    levels, steps_s = _in_steps(curves[:, first:]), _in_steps(times_s[None, first:])[0]
    change, past = _autoregression(levels)
    design = np.dstack([past, _tents(earlier, steps_s[STEPS_BEFORE:], len(curves))])
    known = np.isfinite(change) & np.isfinite(past).all(axis=-1)
    both = np.where(known[..., None], np.dstack([design, change]), 0)
    # Each condition's response may have any shape, which is to take out its mean at each step.
    rows = _centred(both, known, conditions).reshape(-1, both.shape[-1])
    products = rows.T @ rows
    weights = np.linalg.solve(
        products[:-1, :-1] + _RIDGE * np.eye(len(products) - 1), products[:-1, -1]
    )
    left = _centred((both @ np.r_[-weights, 1])[..., None], known, np.zeros_like(conditions))[
        ..., 0
    ]
    shapes = _shapes(times_s)
    shapes /= shapes[:, window].mean(axis=1, keepdims=True)
    shape_change, shape_past = _autoregression(_in_steps(shapes[:, first:]))
    whitened = (shape_change - shape_past @ weights[:STEPS_BEFORE]).T
    seen = known @ whitened**2
    return np.asarray(left @ whitened / np.where(seen > 0.1 * seen.max(axis=0), seen, np.nan))


def clearest_shape(people: Sequence[tuple[Array, NDArray[np.intp]]]) -> int:
    """The shape in which conditions differ most, given each person's amplitudes and conditions.

    Only squares of each person's differences count, never their direction. With no effect,
    each person's direction is still a coin toss after this choice, so a test over people holds.
    """
    total = np.zeros(len(SHAPES))
    for sizes, conditions in people:
        known = np.isfinite(sizes).all(axis=1)
        if known.sum() > 1:
            sizes = sizes[known] - sizes[known].mean(axis=0)
            within = _centred(sizes[:, None], np.ones((len(sizes), 1), bool), conditions[known])
            variance = np.maximum((sizes**2).mean(axis=0), 1e-12)
            total += ((sizes - within[:, 0]) ** 2).sum(axis=0) / variance
    return int(total.argmax())


def _in_steps(curves: Array) -> Array:
    steps = curves.shape[1] // STEP_SAMPLES
    return np.asarray(
        curves[:, : steps * STEP_SAMPLES].reshape(len(curves), steps, -1).mean(axis=2)
    )


def _autoregression(levels: Array) -> tuple[Array, Array]:
    """Each step's change, and the level and the change before it. No weights is a random walk."""
    changes = np.diff(levels)
    return changes[:, 1:], np.dstack([levels[:, 1:-1], changes[:, :-1]])


def _tents(earlier: Earlier, steps_s: Array, trials: int) -> Array:
    """Trial × step × (each kind's knots), without those that no trial reaches."""
    kinds, knots = np.unique(earlier.kind, return_inverse=True)[1], len(_KNOTS_S)
    place = np.interp(earlier.lag_s[:, None] + steps_s, _KNOTS_S, np.arange(knots))
    heights = np.maximum(1 - np.abs(place[..., None] - np.arange(knots - 1)), 0)
    tents = np.zeros((trials, kinds.max(initial=0) + 1, len(steps_s), knots - 1))
    np.add.at(tents, (earlier.trial, kinds), heights)
    columns = tents.transpose(0, 2, 1, 3).reshape(trials, len(steps_s), -1)
    return columns[..., columns.any(axis=(0, 1))]


def _centred(values: Array, known: NDArray[np.bool_], conditions: NDArray[np.intp]) -> Array:
    """Trial × step × column, less its condition's mean at that step. What is not known stays 0."""
    members = (conditions == np.unique(conditions)[:, None]).astype(float)
    sums = np.tensordot(members, values, 1) / np.maximum(members @ known, 1)[..., None]
    return np.asarray(np.where(known[..., None], values - np.tensordot(members.T, sums, 1), 0))


def _shapes(times_s: Array) -> Array:
    after_s = np.maximum(times_s, 0)
    gammas = [(after_s / s * np.exp(1 - after_s / s)) ** power for s, power in _GAMMAS.values()]
    return np.array([*gammas, (1 - np.exp(-after_s / 0.7)) ** 3])
