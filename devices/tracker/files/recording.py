"""The content of a tracker's file, with the tracker's own timestamps."""

import re
from dataclasses import dataclass, field

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from devices.sample_file import Samples
from devices.tracker.samples import SAMPLE

_MISSING = 1e8  # how an EDF says that it has no gaze


class EyeEvent(Struct, frozen=True, order=True, array_like=True):
    start_ms: float
    end_ms: float  # of its last sample
    kind: str  # blink, fixation or saccade
    eye: str


@dataclass
class Recording:
    rates_hz: list[int] = field(default_factory=list)  # each once, since blocks may differ
    pupil: str = "diameter"  # or "area"
    blocks: int = 0
    rows: int = 0
    samples: dict[str, Samples] = field(default_factory=dict)  # by eye
    events: list[EyeEvent] = field(default_factory=list)
    messages: list[tuple[float, str]] = field(default_factory=list)
    cut_short: bool = False
    unreadable_lines: list[int] = field(default_factory=list)

    @property
    def blinks(self) -> int:
        return sum(event.kind == "blink" for event in self.events)

    @property
    def coverage(self) -> dict[str, float]:
        """The share of each eye's samples that have a pupil."""
        seen = {eye: np.isfinite(samples["pupil"]) for eye, samples in self.samples.items()}
        return {eye: float(mask.mean()) for eye, mask in seen.items() if len(mask)}

    @property
    def pavctl_name(self) -> str | None:
        """The EDF name that pavctl gave the run, whatever the file is called now."""
        marks = (re.search(r"\bPAVCTL (\w+\.EDF)", text, re.I) for _, text in self.messages)
        return next((mark[1].upper() for mark in marks if mark), None)


def to_samples(flat: ArrayLike) -> Samples:
    """Samples from a flat list of time, x, y and pupil.

    As on the link, a lost pupil has no gaze.
    """
    table = np.array(flat, dtype=np.float64).reshape(-1, 4)
    table[~(np.abs(table[:, 1:]) < _MISSING).all(axis=1) | ~(table[:, 3] > 0), 1:] = np.nan
    samples = np.empty(len(table), SAMPLE)
    for name, column in zip(SAMPLE.names or (), table.T, strict=True):
        samples[name] = column
    return spread_repeats(samples)


def spread_repeats(samples: Samples) -> Samples:
    """Add 0.5 ms to the second of two samples that share a millisecond, as at 2,000 Hz."""
    repeats = np.flatnonzero(samples["tracker_ms"][1:] == samples["tracker_ms"][:-1]) + 1
    if len(repeats):
        samples = samples.copy()
        samples["tracker_ms"][repeats] += 0.5
    return samples
