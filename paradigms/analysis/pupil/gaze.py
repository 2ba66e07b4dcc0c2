"""How much of a change in pupil size is due to where the eye points.

A camera sees a turned pupil as smaller, which is close to quadratic in gaze position. The eye
turns just when a cue dilates it, so a plain fit over time would take the response for the
artefact. Both fits here avoid that.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paradigms.analysis.pupil.epochs import mean_of_known
from paradigms.analysis.pupil.trace import Array, Recording

_MIN_TRIALS = 12
_MIN_SACCADES = 20
_SACCADE_S = 0.12


def _quadratic(gaze: Array, typical: Array) -> Array:
    x, y = np.moveaxis((gaze - typical.mean(axis=0)) / (typical.std(axis=0).max() or 1), -1, 0)
    return np.stack([x, y, x * x, y * y, x * y], axis=-1)


def between_trials(
    change: Array, cut: Array, times_s: Array, conditions: ArrayLike
) -> Array | None:
    """What sets each trial apart from the mean trial, or None if that cannot be told.

    It compares only trials of one condition at one moment, whose true responses are alike.
    """
    gaze = cut[..., 1:3]
    known = np.isfinite(change) & np.isfinite(gaze).all(axis=-1)
    if known.any(axis=1).sum() < _MIN_TRIALS:
        return None
    terms = _quadratic(gaze, gaze[known])
    terms -= mean_of_known(terms[:, times_s < 0], 1)[:, None]
    both = np.where(known[..., None], np.dstack([terms, change]), np.nan)
    labels = pd.factorize(np.asarray(conditions))[0]
    for label in set(labels):
        both[labels == label] -= mean_of_known(both[labels == label], 0)
    rows = both[np.isfinite(both).all(axis=-1)]
    effect: Array = terms @ np.linalg.lstsq(rows[:, :-1], rows[:, -1])[0]
    effect[~known] = np.nan
    return np.nan_to_num(effect - mean_of_known(effect, 0))


def across_saccades(recording: Recording) -> Callable[[Array], Array]:
    """How large a pupil that never changes looks at each gaze. Flat with too few saccades.

    This gives what all trials share, which no comparison of trials can. A pupil is slow, so a
    step across a saccade, less the slopes on either side, is the artefact alone.
    """
    lag = max(1, round(_SACCADE_S * recording.rate_hz))
    signals = recording.signals
    starts = np.arange(0, len(signals) - 3 * lag, max(1, lag // 3))
    places = starts[:, None] + lag * np.arange(4)
    around = signals[places[recording.measured[places].all(axis=1)]]
    around = around[np.isfinite(around).all(axis=(1, 2))]
    before, jump, after = np.linalg.norm(np.diff(around[..., 1:], axis=1), axis=-1).T
    large = jump > 10 * np.median(jump) if len(jump) else False
    around = around[large & (jump > 10 * np.maximum(before, after))]
    if len(around) < _MIN_SACCADES:
        return lambda gaze: np.ones(gaze.shape[:-1])
    seen, step = around[..., 1:].reshape(-1, 2), np.array([0.5, -1.5, 1.5, -0.5])
    terms = step @ _quadratic(around[..., 1:], seen)
    fit = np.linalg.lstsq(terms, np.log(around[..., 0]) @ step, rcond=1e-2)[0]
    low, high = seen.min(axis=0), seen.max(axis=0)
    return lambda gaze: np.exp(_quadratic(np.clip(gaze, low, high), seen) @ fit)
