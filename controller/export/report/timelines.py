"""What the report keeps of each run: its events, and its pupil boiled down from the samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from controller.bus.messages.visit import Columns
from controller.export.eye.samples import Trace
from controller.export.means import mean_of_known
from controller.export.recorder.files import Recorded
from controller.export.tsv import Array
from controller.journal.attempt import Attempt
from controller.journal.summary import pupil_coverage
from devices.scanner.pulses import Timebase

EPOCH_S = np.arange(-10, 81) / 20
_BLINK_PAD_S = 0.1
_SHORTEST_GAP_S = 0.1
_SAME_COVERAGE = 0.03  # the tracker's running counts come only once a second


@dataclass(frozen=True)
class Pupil:
    eye: str
    rate_hz: int
    measure: str
    coverage: float  # the share of the run with a pupil
    gaps_s: list[tuple[float, float]]  # onset and duration
    seen_by_second: Array
    epochs: Array  # event × EPOCH_S, in percent of the half second before
    imported: list[str]


@dataclass(frozen=True)
class Timeline:
    name: str
    attempt: Attempt
    timebase: Timebase
    events: list[Columns]
    pupil: Pupil | None
    recorded: Sequence[Recorded] = ()

    @property
    def end_s(self) -> float:
        return max(self.timebase.to_scanner(self.attempt.last_heard), 0.0)

    @cached_property
    def errors_ms(self) -> list[tuple[float, float]]:
        """Each named screen's planned onset in seconds, and by how much its flip missed that."""
        named = [(flip.planned_s, flip.t) for flip in self.attempt.flips if flip.event]
        return [(due_s, 1000 * (self.timebase.to_scanner(t) - due_s)) for due_s, t in named]


def pupil_of(trace: Trace, attempt: Attempt, events: Sequence[Columns]) -> Pupil:
    seen = np.isfinite(trace.pupil)
    end_s = max(trace.clock.to_scanner.to_scanner(attempt.last_heard), 1 / trace.rate_hz)
    # The first row of each second of the run, and the first after the run.
    edges = trace.times_s.searchsorted([*range(int(end_s) + 1), np.nextafter(end_s, np.inf)])
    in_run = np.zeros(len(seen), bool)
    in_run[edges[0] : edges[-1]] = True
    edges = edges[: edges.searchsorted(edges[-1]) + 1]  # without empty seconds at the end
    lost = np.flatnonzero(~seen)
    rows = np.diff(edges)
    by_second = (rows - np.diff(lost.searchsorted(edges))) / np.maximum(rows, 1)
    gaps_s = trace.spans_s(in_run & ~trace.sampled)
    if trace.start_s > 0:
        gaps_s.insert(0, (0.0, trace.start_s))
    coverage = min(float(seen[in_run].sum()) / (end_s * trace.rate_hz), 1.0)
    # The figure that the operator saw stands, unless the samples were filled in or lost since.
    if (shown := pupil_coverage(attempt)) is not None and abs(shown - coverage) < _SAME_COVERAGE:
        coverage = shown
    return Pupil(
        trace.eye,
        trace.nominal_hz,
        trace.pupil_measure,
        coverage,
        [gap for gap in gaps_s if gap[1] >= _SHORTEST_GAP_S],
        by_second,
        _epochs(trace, lost, np.array([row["onset"] for row in events], dtype=np.float64)),
        trace.imported,
    )


def _epochs(trace: Trace, lost: NDArray[np.intp], onsets_s: Array) -> Array:
    """The pupil around each onset, without interpolation or the lid's movement around a blink."""
    rows = np.rint((onsets_s[:, None] + EPOCH_S - trace.start_s) * trace.rate_hz).astype(np.intp)
    pad, last = round(_BLINK_PAD_S * trace.rate_hz), len(trace.pupil) - 1
    before, after = (lost.searchsorted(np.clip(rows + by, 0, last), "right") for by in (-pad, pad))
    clear = before == after
    usable = clear & (rows >= 0) & (rows <= last)
    cut = np.where(usable, trace.pupil[np.clip(rows, 0, last)].astype(float), np.nan)
    change: Array = 100 * (cut / mean_of_known(cut[:, EPOCH_S <= 0].T)[:, None] - 1)
    return change
