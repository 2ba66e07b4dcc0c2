"""Reading a BIDS eye-tracking recording, and cleaning its pupil trace."""

import gzip
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import ndimage

from labfiles import bids
from labfiles.errors import BadInput
from labfiles.layout import tsv_blocks

Array = NDArray[np.float64]
_SIGNALS = ["pupil_size", "x_coordinate", "y_coordinate"]
_SMOOTHING_S = 0.05
_SPEED_OVER_S, _SPEED_MADS = 0.05, 16
_FASTEST_PER_S = 0.8  # of its size. A quiet recording's own spread would rule out real responses
_LONGEST_S = 6 * 3600


@dataclass(frozen=True)
class Recording:
    """Evenly sampled, on the events' time line. NaN is missing."""

    start_s: float
    rate_hz: float
    signals: Array
    """Sample × (pupil, gaze x, gaze y)."""
    measured: NDArray[np.bool_]
    """False where a sample is missing or was filled in."""


def read_recording(path: Path, root: Path) -> Recording:
    metadata = bids.sidecar(path, root)
    start_s, rate_hz = (
        bids.number(metadata, key, path) for key in ("StartTime", "SamplingFrequency")
    )
    columns = metadata.get("Columns")
    if start_s is None or not rate_hz or rate_hz < 0 or not isinstance(columns, list):
        raise BadInput(
            f"{path} needs a sidecar with Columns, StartTime and SamplingFrequency.", "Add them."
        )
    if "pupil_size" not in columns:
        raise BadInput(f"{path} has no pupil_size among its Columns.", "Check its sidecar.")
    timestamps, values = _read_samples(path, columns)
    places = _places(timestamps)
    if len(places) and places[-1] > _LONGEST_S * rate_hz:
        raise BadInput(f"{path} spans over 6 hours.", "Check its timestamps and SamplingFrequency.")
    signals = values
    if (count := places.max(initial=0) + 1) != len(values):
        signals = np.full((count, 3), np.nan, order="F")
        signals[places] = values
    signals[np.isinf(signals)] = np.nan
    measured = signals[:, 0] > 0  # some software writes 0 for no pupil
    np.copyto(signals, np.nan, where=~measured[:, None])
    described = str(metadata.get("pupil_size")).lower()
    if "area" in described and "diameter" not in described:
        signals[:, 0] **= 0.5
    return Recording(start_s, rate_hz, signals, measured)


def _read_samples(path: Path, columns: list[str]) -> tuple[Array, Array]:
    """The timestamps, and sample × `_SIGNALS`. A column that the file lacks is NaN."""
    wanted = ["timestamp", *_SIGNALS]
    blocks = [np.empty((len(wanted), 0))]
    try:
        with suppress(pd.errors.EmptyDataError):
            for table in tsv_blocks(path, header=None, keep_default_na=True):
                if (found := table.shape[1]) != len(columns):
                    raise ValueError(f"it has {found} columns and its sidecar {len(columns)}")
                table.columns = pd.Index(columns)
                blocks.append(table.filter(wanted).reindex(columns=wanted).to_numpy(float).T)
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise BadInput(
            f"{path} cannot be read: {str(error).strip()}.",
            "It must be gzipped, with tabs between numbers and no header. Export it again.",
        ) from None
    return np.concatenate([one[0] for one in blocks]), np.hstack([one[1:] for one in blocks]).T


def _places(timestamps: Array) -> NDArray[np.intp]:
    """Each row's sample number, which jumps where the timestamps show that rows are lacking."""
    steps = np.diff(timestamps)
    if not (steps > 0).any() or steps.max() <= 1.5 * steps.min():
        return np.arange(len(timestamps))
    # Stamps may be rounded more coarsely than the samples are spaced, so the step is a mean.
    gap = steps > 1.5 * np.quantile(steps[steps > 0], 0.9, method="lower")
    usual = steps[~gap & (steps >= 0)].mean()
    return np.concatenate([[0], np.cumsum(np.where(gap, np.rint(steps / usual), 1))]).astype(
        np.intp
    )


def too_fast(recording: Recording) -> NDArray[np.bool_]:
    """The samples at which the size changes faster than a pupil's can, as under a half blink."""
    lag = max(1, round(_SPEED_OVER_S * recording.rate_hz))
    size = recording.signals[:, 0]
    speeds = np.abs(size[lag:] - size[:-lag])
    speeds /= np.fmax(size[lag:], size[:-lag])
    speeds *= recording.rate_hz / lag
    fast = np.zeros(len(size), bool)
    if len(known := speeds[::lag][np.isfinite(speeds[::lag])]):
        spread = np.median(np.abs(known - (usual := np.median(known))))
        beyond = speeds > max(usual + _SPEED_MADS * spread, _FASTEST_PER_S)
        fast[lag:] |= beyond
        fast[:-lag] |= beyond
    return fast


def clean(
    recording: Recording, blink_pad_s: float, longest_gap_s: float, speed_filter: bool = True
) -> Recording:
    """Cut out blinks with a margin for the moving lid, bridge the short gaps, and smooth."""
    rate_hz = recording.rate_hz
    faulty = ~recording.measured | (too_fast(recording) if speed_filter else False)
    lost = ndimage.maximum_filter1d(faulty, 2 * round(blink_pad_s * rate_hz) + 1)
    gaps, _ = ndimage.label(lost)
    too_long = np.bincount(gaps) > longest_gap_s * rate_hz
    too_long[gaps[[0, -1]]] = True  # nothing to bridge to
    signals = np.array(recording.signals, float, order="F")
    for values in signals.T:
        if (unknown := lost | ~np.isfinite(values)).all():
            values[:] = np.nan
            continue
        if len(edges := np.flatnonzero(np.diff(unknown))):
            beside = np.unique(edges + unknown[edges])  # the known samples next to a gap
            values[unknown] = np.interp(np.flatnonzero(unknown), beside, values[beside])
        ndimage.uniform_filter1d(values, 2 * round(_SMOOTHING_S * rate_hz / 2) + 1, output=values)
    signals[lost & too_long[gaps]] = np.nan
    return Recording(recording.start_s, rate_hz, signals, ~lost)
