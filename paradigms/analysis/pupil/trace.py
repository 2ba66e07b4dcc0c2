"""Reading a BIDS eye-tracking recording, and cleaning its pupil trace."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from labfiles import bids
from labfiles.errors import BadInput
from paradigms.analysis.pupil.samples import read_samples, sample_numbers

Array = NDArray[np.float64]
_SIGNALS = ["pupil_size", "x_coordinate", "y_coordinate"]
_SMOOTHING_S = 0.05
_SPEED_OVER_S, _SPEED_MADS = 0.05, 16
_FASTEST_PER_S = 0.8  # of its size. A quiet recording's own spread would rule out real responses
_LONGEST_S = 6 * 3600
_PIECE = 2**15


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
    rows = read_samples(path, columns, ["timestamp", *_SIGNALS])
    places, values = sample_numbers(rows[0]), rows[1:].T
    if len(places) and places[-1] > _LONGEST_S * rate_hz:
        raise BadInput(f"{path} spans over 6 hours.", "Check its timestamps and SamplingFrequency.")
    signals = values
    if (count := places.max(initial=0) + 1) != len(values):
        signals = np.full((count, 3), np.nan, order="F")
        signals[places] = values
    signals[np.isinf(signals)] = np.nan
    measured = signals[:, 0] > 0  # some software writes 0 for no pupil
    signals[np.flatnonzero(~measured)] = np.nan
    described = str(metadata.get("pupil_size")).lower()
    if "area" in described and "diameter" not in described:
        signals[:, 0] **= 0.5
    return Recording(start_s, rate_hz, signals, measured)


def too_fast(recording: Recording) -> NDArray[np.bool_]:
    """The samples at which the size changes faster than a pupil's can, as under a half blink."""
    lag = max(1, round(_SPEED_OVER_S * recording.rate_hz))
    size = recording.signals[:, 0]
    speeds = size[lag:] - size[:-lag]
    np.abs(speeds, out=speeds)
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
    """Cut out blinks with a margin for the moving lid, bridge the short gaps, and smooth.

    This overwrites the recording's signals, since a long run's take over 100 MB.
    """
    rate_hz = recording.rate_hz
    faulty = ~recording.measured | (too_fast(recording) if speed_filter else False)
    lost = ndimage.maximum_filter1d(faulty, 2 * round(blink_pad_s * rate_hz) + 1)
    starts, ends = np.flatnonzero(np.diff(lost, prepend=False, append=False)).reshape(-1, 2).T
    # At either end of the recording there is nothing to bridge to.
    too_long = (ends - starts > longest_gap_s * rate_hz) | (starts == 0) | (ends == len(lost))
    signals, reach = recording.signals, round(_SMOOTHING_S * rate_hz / 2)
    for column in signals.T:
        if (unknown := lost | ~np.isfinite(column)).all():
            column[:] = np.nan
            continue
        if len(edges := np.flatnonzero(np.diff(unknown))):
            beside = np.unique(edges + unknown[edges])  # the known samples next to a gap
            column[unknown] = np.interp(np.flatnonzero(unknown), beside, column[beside])
        _smooth(column, reach)
    signals[np.flatnonzero(lost)[too_long.repeat(ends - starts)]] = np.nan
    return Recording(recording.start_s, rate_hz, signals, ~lost)


def _smooth(values: Array, reach: int) -> None:
    """A running mean, in place. Pieces that stay in the processor's cache are quicker."""
    padded = np.pad(values, reach, "symmetric")
    for start in range(0, len(values), _PIECE):
        piece = ndimage.uniform_filter1d(padded[start : start + _PIECE + 2 * reach], 2 * reach + 1)
        values[start : start + _PIECE] = piece[reach : len(piece) - reach]
