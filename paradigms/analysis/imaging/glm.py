"""A least-squares GLM with one regressor per event."""

from functools import cache
from pathlib import Path

import numpy as np
from nilearn.glm.first_level import spm_hrf
from numpy.typing import ArrayLike, NDArray

from paradigms.analysis.imaging.images import Mask, blocks

Array = NDArray[np.float64]
KNOT_S = 2.0
_HRF_S = 32.0


@cache
def _hrf() -> tuple[Array, Array]:
    response = spm_hrf(t_r=1.0, oversampling=200, time_length=_HRF_S)
    return np.linspace(0, _HRF_S, len(response)), response


def regressors(times_s: Array, onsets_s: ArrayLike, durations_s: ArrayLike) -> Array:
    """Time × event. An event without duration is an impulse.

    The response is looked up rather than convolved, which at 90 events a run is far quicker.
    """
    lags_s, response = _hrf()
    since_s = times_s[:, None] - np.asarray(onsets_s, float)
    lengths_s = np.asarray(durations_s, float)
    impulse = np.interp(since_s, lags_s, response / response.max(), left=0, right=0)
    step = np.cumsum(response)
    boxcar = np.interp(since_s, lags_s, step) - np.interp(since_s - lengths_s, lags_s, step)
    design: Array = np.where(lengths_s > 0, boxcar, impulse)
    return design


def misfit(times_s: Array, onsets_s: ArrayLike, durations_s: ArrayLike) -> Array:
    """Time × 3: the ways in which these events' response may depart from an impulse's.

    It may come sooner or later, be wider or narrower, or last as long as the event.
    """
    early, timely, late = (regressors(times_s + shift_s, onsets_s, 0) for shift_s in (1, 0, -1))
    shapes = early - late, early - 2 * timely + late, regressors(times_s, onsets_s, durations_s)
    return np.stack([shape.sum(axis=1) for shape in shapes], axis=1)


def splines(times_s: Array, onsets_s: ArrayLike, first_s: float, last_s: float) -> Array:
    """Time × knot: together these fit a mean response of any shape to the events.

    Each is a quadratic B-spline, since the corners of triangles leave enough of a response to be
    decoded. The knots lie from `first_s` to `last_s` after an onset, KNOT_S apart.
    """
    knots_s = np.arange(first_s, last_s + KNOT_S / 2, KNOT_S)
    since_s = times_s[:, None, None] - np.asarray(onsets_s, float)[:, None]
    away = abs(since_s - knots_s) / KNOT_S
    bumps = ((1.5 - away).clip(0) ** 2 - 3 * (0.5 - away).clip(0) ** 2) / 2
    return np.asarray(bumps.sum(axis=1))


def estimator(events: Array, confounds: Array, drop_volumes: int) -> Array:
    """The event × volume weights that give the estimates, free of a quadratic trend."""
    trend = np.polynomial.legendre.legvander(np.linspace(-1, 1, len(events)), 2)
    nuisance = confounds[drop_volumes:] - confounds[drop_volumes:].mean(axis=0)
    nuisance /= np.maximum(np.linalg.norm(nuisance, axis=0), 1e-12)
    design = np.hstack([events[drop_volumes:], trend[drop_volumes:], nuisance])
    # The cut-off drops what is left of a confound that repeats others, which is only rounding.
    weights = np.linalg.pinv(design, rtol=1e-10)[: events.shape[1]]
    return np.pad(weights, ((0, 0), (drop_volumes, 0)))


def estimates(bold: Path, voxels: Mask, weights: Array) -> Array:
    """Event × voxel. A voxel that is constant or ever NaN gives NaN."""
    total = np.zeros((len(weights), int(voxels.sum())))
    low, high = np.full(total.shape[1], np.inf), np.full(total.shape[1], -np.inf)
    for volumes, values in blocks(bold, voxels):
        low, high = np.minimum(low, values.min(axis=0)), np.maximum(high, values.max(axis=0))
        with np.errstate(invalid="ignore"):  # a NaN stays in its own voxel
            total += weights[:, volumes] @ values
    return np.where(np.isfinite(low) & np.isfinite(high) & (high > low), total, np.nan)
