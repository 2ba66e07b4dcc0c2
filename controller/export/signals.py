"""An attempt's signals, evenly resampled on the scanner's time line."""

import zlib
from collections.abc import Collection
from pathlib import Path

import numpy as np

from controller.bus.messages.signals import SignalEnd, SignalStart
from controller.export.eye.link_file import accepted_name
from controller.export.physio import Channel, physio_files
from controller.export.source import Source
from controller.export.tables.sidecars import common
from controller.export.tsv import Array, Files
from controller.journal.attempt import Attempt
from controller.journal.stamp import CHANGED
from devices.sample_file import Samples, read_records
from devices.signals.samples import SAMPLE, SIGNATURE
from labfiles.errors import BadInput

_MARGIN_S = 60.0  # a stamp further than this from its phase is damage
_PACE_SAMPLES = 128  # the rate is judged over so many, which spans a USB adapter's bursts
_GAP_PERIODS, _JITTER_S = 2.5, 0.02  # samples further apart than both together have a gap between
_FASTEST_HZ = 20_000


def signal_files(
    source: Source, attempt: Attempt, stem: str, altered: Collection[str]
) -> tuple[Files, list[str]]:
    """The recordings, and the damage to their files. `altered` changed since the last export."""
    timebase, files, damage = source.timebase(attempt), Files(), []
    assert timebase
    ends = {event.file: event for event in source.others if isinstance(event, SignalEnd)}
    for start in _starts(source, attempt):
        path = source.folder / Path(start.file).name
        accepted = not path.exists() and accepted_name(path).exists()
        samples, problem = _read(accepted_name(path) if accepted else path, ends.get(start.file))
        if not accepted and (problem := CHANGED if path.name in altered else problem):
            damage.append(
                f"{path} is damaged: {problem}. Restore it from a copy. If there is none, rename "
                f"it to {accepted_name(path).name}: what is left then replaces the exported "
                "recording. If it is gone, make an empty file of that name."
            )
        low, high = attempt.start.t - _MARGIN_S, attempt.last_heard + _MARGIN_S
        samples = samples[(samples["t"] >= low) & (samples["t"] <= high)]
        times_s = (samples["t"] - timebase.zero) / timebase.stretch
        end_s = timebase.to_scanner(attempt.last_heard)
        if even := resample(times_s, samples["value"], end_s):
            start_s, rate_hz, values = even
            about = f"The signal {start.name}, interpolated to an even rate; n/a where it was lost"
            channels = {start.name: Channel(values, start.units, about)}
            files |= physio_files(stem, start.name, start_s, rate_hz, channels, common(source))
    return files, damage


def resample(times_s: Array, values: Array, end_s: float) -> tuple[float, float, Array] | None:
    """The start, the rate and the values at the samples' usual pace, up to `end_s` at least.

    Nothing is interpolated across a gap. None if there are too few samples to tell a rate.
    """
    order = np.argsort(times_s, kind="stable")
    times_s, values = times_s[order], values[order]
    span = min(_PACE_SAMPLES, len(times_s) // 4)
    if not span or not (period_s := float(np.median(times_s[span:] - times_s[:-span])) / span):
        return None
    rate_hz = min(round(1 / period_s, 3), _FASTEST_HZ)
    grid_s = times_s[0] + np.arange((max(end_s, times_s[-1]) - times_s[0]) * rate_hz) / rate_hz
    even = np.interp(grid_s, times_s, values, right=np.nan)
    gaps = np.diff(times_s, append=np.inf) > _GAP_PERIODS * period_s + _JITTER_S
    before = np.searchsorted(times_s, grid_s, side="right") - 1
    even[gaps[before] & (grid_s > times_s[before])] = np.nan
    return float(times_s[0]), rate_hz, even


def _starts(source: Source, attempt: Attempt) -> list[SignalStart]:
    own = (attempt.start.phase, attempt.start.arming)
    return [e for e in source.others if isinstance(e, SignalStart) and (e.phase, e.attempt) == own]


def _read(path: Path, end: SignalEnd | None) -> tuple[Samples, str | None]:
    """What is left of a file, and what is wrong with it, as the end of a sentence."""
    try:
        samples = read_records(path, SIGNATURE, SAMPLE)
    except OSError as error:
        return np.empty(0, SAMPLE), f"it cannot be read ({error.strerror})"
    except BadInput:
        return np.empty(0, SAMPLE), "it does not begin as a signal's file does"
    if end and len(samples) < end.samples:
        return samples, f"it holds {len(samples)} of its {end.samples} samples"
    if end and zlib.crc32(samples.data) != end.crc32:
        return samples, "its samples do not fit their checksum"
    return samples, None
