"""Event-locked pupil responses, relative to a baseline."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paradigms.analysis.pupil.trace import Array, Recording

RATE_HZ = 50
MIN_MEASURED = 0.5
_OUTLIER_SD, _LEAST_OUTLIER_PERCENT = 3.5, 10


@dataclass(frozen=True)
class PupilMethod:
    blink_pad_s: float = 0.15
    longest_gap_s: float = 1.0
    baseline_s: float = 0.5
    window_s: tuple[float, float] | None = None
    gaze_correction: bool = True
    filters: bool = True
    """Whether to remove samples that change too fast, and trials with an outlying baseline."""
    glm: bool = True


def epoch_times_s(baseline_s: float, end_s: float) -> Array:
    """The same grid for every recording, with a point at the onset."""
    return np.arange(-np.ceil(baseline_s * RATE_HZ), np.ceil(end_s * RATE_HZ) + 1) / RATE_HZ


def epochs(recording: Recording, onsets_s: ArrayLike, times_s: Array) -> Array:
    """Trial × time × (pupil, gaze x, gaze y, 1 if measured)."""
    wanted_s = np.asarray(onsets_s, float)[:, None] + times_s
    # Only the samples around those times, which spares copies of the whole recording.
    before = np.nan_to_num((wanted_s - recording.start_s) * recording.rate_hz)
    used = np.zeros(len(recording.measured), bool)
    used[0] = True
    used[(before[..., None] + np.arange(-1, 3)).clip(0, len(used) - 1).astype(np.intp)] = True
    near = np.flatnonzero(used)
    sample_s = near / recording.rate_hz + recording.start_s
    signals = [
        np.interp(wanted_s, sample_s, one, np.nan, np.nan) for one in recording.signals[near].T
    ]
    measured = np.interp(wanted_s, sample_s, recording.measured[near], 0, 0)
    return np.stack([*signals, measured], axis=-1)


def mean_of_known(values: Array, axis: int) -> Array:
    """The mean along an axis. It is NaN, without a warning, where nothing is known."""
    known = np.isfinite(values)
    count = known.sum(axis=axis)
    return np.where(count > 0, np.nansum(values, axis=axis) / np.maximum(count, 1), np.nan)


def baselines(cut: Array, times_s: Array, runs: ArrayLike) -> tuple[Array, NDArray[np.bool_]]:
    """Each trial's baseline in per cent above its run's median, and whether it is an outlier."""
    sizes = mean_of_known(cut[:, times_s < 0, 0], 1)
    percent, limit = np.full((2, len(sizes)), np.nan)
    for run in np.unique(np.asarray(runs)[known := np.isfinite(sizes)]):
        own = known & (runs == run)
        percent[own] = 100 * (sizes[own] / np.median(sizes[own]) - 1)
        sd = 1.4826 * np.median(np.abs(percent[own]))
        limit[own] = max(_OUTLIER_SD * sd, _LEAST_OUTLIER_PERCENT)
    return percent, np.abs(percent) > limit


def percent_change(cut: Array, times_s: Array) -> Array:
    """Trial × time, against each trial's mean before the onset."""
    pupil = cut[..., 0]
    return 100 * (pupil / mean_of_known(pupil[:, times_s < 0], 1)[:, None] - 1)
