"""The moments at which a recorder's lines rose: our markers, or the scanner's pulses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from controller.export.recorder.stored import Values
from controller.export.tsv import Array
from controller.study.recorder.recording import Track
from labfiles.errors import BadInput

Integers = NDArray[np.int64]
_MOST_MARKS = 500_000
_LINES = 16


@dataclass(frozen=True)
class Marks:
    """The marks in a recording, in order of time by the recorder's clock."""

    times_s: Array
    codes: Integers
    from_rest: NDArray[np.bool_]  # all lines were low before, so it is no part of a held marker
    period_s: float
    lines: int | None  # a bit for each line that was recorded. None if codes cannot be told apart

    def as_recorded(self, codes: Integers) -> Integers:
        """How codes that were sent would read here; 0 if they would not show."""
        return np.ones_like(codes) if self.lines is None else codes & self.lines


def read_pulses(track: Track) -> Marks:
    return _rises(_is_active(track.values).astype(np.uint8), track, None)


def read_markers(tracks: Sequence[Track], used_lines: int) -> Marks:
    """Read marks from a channel of codes, a channel for each line from bit 0 up, or one line.

    Only the bits of `used_lines` count, since a stimulator may have another of the same port.
    """
    first = tracks[0]
    if len(tracks) > _LINES or any(one.rate_hz != first.rate_hz for one in tracks):
        raise BadInput(f"The markers need up to {_LINES} columns of one rate.", "Check --markers.")
    if len(tracks) > 1:
        rows = min(len(one.values) for one in tracks)
        levels = np.zeros(rows, np.uint16)
        for bit, one in enumerate(tracks):
            levels |= _is_active(one.values[:rows]).astype(np.uint16) << bit
        used_lines &= 2 ** len(tracks) - 1
    elif (codes := _as_codes(first.values)) is None:
        return read_pulses(first)
    else:
        levels = codes
    return _rises(levels & used_lines, first, used_lines)


def _as_codes(values: Values) -> NDArray[np.uint16] | None:
    """The values as codes. None unless they rest at 0, are whole, and take several other levels."""
    codes = np.rint(values := np.nan_to_num(values))
    if not len(codes) or codes.min() != 0 or codes.max() >= 2**_LINES:
        return None
    whole = np.abs(values - codes).max() < 0.2
    several = ((codes > 0) & (codes < codes.max())).any()
    return codes.astype(np.uint16) if whole and several else None


def _is_active(values: Values) -> NDArray[np.bool_]:
    """Whether a line is over half way from where it rests to where it pulses, up or down."""
    if len(known := values[np.isfinite(values)]) < 3:
        return np.zeros(len(values), bool)
    # Not the very extremes, which may be spikes.
    low, high = np.partition(known, [2, -3])[[2, -3]]
    rests_high = np.mean(known > (middle := (low + high) / 2)) > 0.75
    active: NDArray[np.bool_] = values < middle if rests_high else values > middle
    return active


def _rises(levels: NDArray[np.integer], track: Track, lines: int | None) -> Marks:
    starts = np.flatnonzero(np.diff(levels, prepend=levels.dtype.type(0)))
    if len(starts) > 2 * _MOST_MARKS:
        raise BadInput(
            f"{track.name!r} changes {len(starts):,} times, so it holds no markers or pulses.",
            "Give the column that the trigger cable was recorded in.",
        )
    after = levels[starts].astype(np.int64)
    before = np.append(0, after[:-1])[: len(after)]
    # A sample taken while the lines were changing holds only a part of the code that follows.
    partial = np.flatnonzero(
        (np.diff(starts) == 1) & (after[:-1] > 0) & (after[:-1] & ~after[1:] == 0)
    )
    after[partial] = after[partial + 1]
    before[partial + 1] = after[partial]
    added = after & ~before
    # A marker that comes during a held one is added to it, or takes its place.
    rose, joined = added > 0, (added > 0) & (added != after)
    rows = np.concatenate([starts[rose], starts[joined]])
    codes = np.concatenate([after[rose], added[joined]])
    from_rest = np.concatenate([before[rose], before[joined]]) == 0
    order = np.argsort(rows, kind="stable")
    # A line rose between the last sample that has it low and the first that has it high.
    times_s = (rows[order] - 0.5) / track.rate_hz
    return Marks(times_s, codes[order], from_rest[order], 1 / track.rate_hz, lines)
