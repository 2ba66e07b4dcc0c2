"""An attempt's eye samples on the scanner's time line: one row a sample, with gaps left empty."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from controller.export.eye.imported import read_imports
from controller.export.eye.link_file import accepted_name
from controller.export.source import Source
from controller.export.tsv import Array, Floats
from controller.journal.attempt import Attempt
from devices.sample_file import Samples
from devices.scanner.pulses import Timebase, fit_timebase
from devices.tracker.files.recording import EyeEvent, spread_repeats
from devices.tracker.samples import SAMPLE, read_samples
from labfiles.errors import BadInput

Mask = NDArray[np.bool_]
_PART_ROWS = 50_000  # placed at a time, which spares memory
_MARGIN_S = 60.0  # a stamp further than this from its run is damage, or another block's


@dataclass(frozen=True)
class TrackerClock:
    origin_ms: float
    to_clock: Timebase  # from the tracker's seconds since `origin_ms`
    to_scanner: Timebase

    def scanner_s(self, tracker_ms: float) -> float:
        t = self.to_clock.to_clock((tracker_ms - self.origin_ms) / 1000)
        return self.to_scanner.to_scanner(t)

    def tracker_ms(self, t: float) -> float:
        return self.origin_ms + 1000 * self.to_clock.to_scanner(t)


@dataclass(frozen=True)
class Trace:
    """Row n was sampled at `start_s + n / rate_hz`, in scanner time."""

    eye: str
    pupil_measure: str
    nominal_hz: int
    clock: TrackerClock
    start_ms: float  # on the tracker's clock
    x: Floats
    y: Floats
    pupil: Floats
    sampled: Mask  # False in a gap, where the tracker's word is lacking
    events: list[EyeEvent]  # the tracker's own, from an imported file
    imported: list[str]

    @property
    def start_s(self) -> float:
        return self.clock.scanner_s(self.start_ms)

    @property
    def rate_hz(self) -> float:
        return self.nominal_hz * self.clock.to_scanner.stretch / self.clock.to_clock.stretch

    @property
    def times_s(self) -> Array:
        times_s = np.arange(len(self.pupil), dtype=np.float64)
        times_s /= self.rate_hz  # in place, as a long run has millions
        times_s += self.start_s
        return times_s

    def spans_s(self, where: Mask) -> list[tuple[float, float]]:
        """The onset and duration of each stretch of rows."""
        edges = np.flatnonzero(np.diff(where, prepend=False, append=False)).reshape(-1, 2)
        start_s, rate_hz = self.start_s, self.rate_hz
        return [(start_s + a / rate_hz, (b - a) / rate_hz) for a, b in edges.tolist()]


def tracker_clock(source: Source, attempt: Attempt) -> TrackerClock | None:
    timebase = source.timebase(attempt)
    if not (attempt.syncs and timebase):
        return None
    origin_ms, fit = attempt.syncs[0].tracker_ms, _fit(attempt)
    best = max(source.attempts, key=lambda other: len(other.syncs))
    if len(best.syncs) > 4 * len(attempt.syncs):
        # A link that dropped early tells the offset well, and the drift badly.
        stretch = _fit(best).stretch
        zeros = [s.t - stretch * (s.tracker_ms - origin_ms) / 1000 for s in attempt.syncs]
        fit = Timebase(float(np.median(zeros)), stretch)
    return TrackerClock(origin_ms, fit, timebase)


def _fit(attempt: Attempt) -> Timebase:
    syncs = attempt.syncs
    since_s = [(sync.tracker_ms - syncs[0].tracker_ms) / 1000 for sync in syncs]
    return fit_timebase(since_s, [sync.t for sync in syncs])


def link_samples(source: Source, attempt: Attempt) -> Samples:
    """What is left of what came over the link. `link_damage` tells whether that is all."""
    if attempt.recording:
        path = source.folder / attempt.recording.samples
        for name in (path, accepted_name(path)):
            with suppress(BadInput, OSError):
                return spread_repeats(read_samples(name))
    return np.empty(0, SAMPLE)


def during(samples: Samples, attempt: Attempt, clock: TrackerClock) -> Samples:
    low, high = (
        clock.tracker_ms(t) for t in (attempt.start.t - _MARGIN_S, attempt.last_heard + _MARGIN_S)
    )
    within = (samples["tracker_ms"] >= low) & (samples["tracker_ms"] <= high)
    return samples if within.all() else samples[within]


def _rows(steps: Array) -> NDArray[np.intp] | slice:
    """The nearest rows. Without a gap they are a slice, which is filled much faster."""
    rows = np.floor(steps + 0.499).astype(np.intp)
    return slice(rows[0], rows[-1] + 1) if (np.diff(rows) == 1).all() else rows


def eye_traces(source: Source, attempt: Attempt, *, with_link: bool = True) -> list[Trace]:
    """The eye that the link carried comes first. Imported files fill what the link lacks."""
    recording, clock = attempt.recording, tracker_clock(source, attempt)
    if not (recording and clock):
        return []
    imports = read_imports(source.folder, recording.edf)
    parts: dict[str, list[Samples]] = {recording.eye: []}
    for imported in imports:
        for eye, samples in imported.samples.items():
            parts.setdefault(eye, []).append(during(samples, attempt, clock))
    if with_link:
        parts[recording.eye].append(during(link_samples(source, attempt), attempt, clock))
    step_ms, traces = 1000 / recording.rate_hz, []
    for eye, layers in parts.items():
        if not (layers := [layer for layer in layers if len(layer)]):
            continue
        start_ms = min(float(layer["tracker_ms"].min()) for layer in layers)
        ends_ms = [float(layer["tracker_ms"].max()) for layer in layers]
        end_ms = max(clock.tracker_ms(attempt.last_heard), *ends_ms)
        signals = np.full((3, round((end_ms - start_ms) / step_ms) + 1), np.nan, np.float32)
        sampled = np.zeros(signals.shape[1], bool)
        for layer in layers:
            for part in np.array_split(layer, len(layer) // _PART_ROWS + 1):
                rows = _rows((part["tracker_ms"] - start_ms) / step_ms)
                sampled[rows] = True
                for signal, name in zip(signals, ("x", "y", "pupil"), strict=True):
                    signal[rows] = part[name]
        parsed = {e for imported in imports for e in imported.index.events if e.eye == eye}
        traces.append(
            Trace(
                eye,
                imports[-1].index.pupil if imports else "diameter",
                recording.rate_hz,
                clock,
                start_ms,
                signals[0],
                signals[1],
                signals[2],
                sampled,
                sorted(event for event in parsed if start_ms <= event.start_ms <= end_ms),
                [imported.index.file for imported in imports],
            )
        )
    return traces
