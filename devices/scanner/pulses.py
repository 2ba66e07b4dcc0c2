"""Numbering a scan's pulses, and mapping between scanner time and the clock.

Scanner time is zero at the first stored volume, and n × TR at the nth after it.
"""

import itertools
import statistics
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from devices.scanner.early_edge import (
    PROVEN,
    SUSPECTED,
    USB_SLACK_S,
    Bar,
    Edge,
    apart_from_edge,
    fit_edge,
)

SILENT_TRS = 3.5  # no pulse for this long means that the scanner has stopped
BOUNCE_S = 0.008
OFF_GRID = 0.3  # of a TR
_OPENING = 30  # pulses that are also judged as they came, before any was given a number
_FIRST_FEW = 10  # pulses by which the first one is judged
_JUDGED = 100  # the TR is judged by this many of the latest pulses
LONGEST_GAP = 10_000  # in TRs; a time beyond that is garbled
_JITTER_S = 0.001
_LIKELY_DRIFT = 300e-6
_IF_SEVERAL = " If it can only send several, give their number as scanner.pulses_per_volume."


@dataclass(frozen=True)
class Timebase:
    zero: float  # the clock at scanner time 0
    stretch: float = 1.0  # clock seconds per scanner second

    def to_clock(self, scanner_s: float) -> float:
        return self.zero + self.stretch * scanner_s

    def to_scanner(self, t: float) -> float:
        return (t - self.zero) / self.stretch

    @property
    def drift_ppm(self) -> float:
        return (self.stretch - 1) * 1e6


def fit_timebase(scanner_s: ArrayLike, times: ArrayLike) -> Timebase:
    """A line through the pulses that a few late stamps cannot bend (Huber weights).

    A weak pull towards no drift keeps the first few pulses from tilting it.
    """
    x, clock = np.asarray(scanner_s), np.asarray(times)
    ahead = clock - clock[0] - x
    offset, drift = float(np.median(ahead)), 0.0
    for _ in range(6):
        miss = np.abs(ahead - offset - drift * x)
        weight = _JITTER_S / np.maximum(miss, _JITTER_S)
        total = weight.sum()
        x_mean, ahead_mean = weight @ x / total, weight @ ahead / total
        spread = weight @ (x - x_mean) ** 2 + (_JITTER_S / _LIKELY_DRIFT) ** 2
        drift = float(weight @ ((x - x_mean) * (ahead - ahead_mean)) / spread)
        offset = float(ahead_mean - drift * x_mean)
        if total == len(x) and np.abs(ahead - offset - drift * x).max() <= _JITTER_S:
            break  # no stamp is an outlier, so the next round would give the same line
    return Timebase(float(clock[0]) + offset, 1 + drift)


class PulseTrain:
    """Takes pulses as they come. Volumes are numbered from 1, by their place in time."""

    def __init__(self, tr_s: float, skip: int = 0, times: Iterable[float] = ()) -> None:
        self.tr_s, self._skip = tr_s, skip
        self.times: list[float] = []  # of the pulses that got a number, skipped ones included
        self._slots: list[int] = []
        self._offsets: list[float] = []  # each pulse's time, less its number of TRs
        self._opening: list[float] = []  # the first pulses heard, bounces aside
        self._edges: list[Edge] | None = None  # worked out at most once for each pulse
        self._doubted: bool | None = None  # likewise
        self._on_tr = False  # one of the opening intervals was the TR
        self._last_heard: float | None = None
        self._paced = False  # two pulses that got a number were one TR apart
        self._fit, self._fitted = Timebase(0), 0
        self.missed: list[int] = []
        self.extra = 0
        for t in times:
            self.add(t)

    def add(self, t: float) -> int | None:
        """The pulse's volume; below 1 if it is to be skipped, None if it is an extra one."""
        if self.times and not abs(t - self.times[-1]) < LONGEST_GAP * self.tr_s:
            self.extra += 1
            return None
        if self._last_heard is None or t - self._last_heard > BOUNCE_S:
            self._last_heard = t
            if len(self._opening) < _OPENING:
                self._opening.append(t)
                self._on_tr = self._on_tr or self._latest_interval_fits()
        self._edges = self._doubted = None
        slot = 0
        if self.times:
            # From the recent pulses, of which one may have been stamped late.
            zero = statistics.median_low(self._offsets[-5:])
            place = (t - zero) / self.tr_s
            slot = round(place)
            if slot <= self._slots[-1] or abs(place - slot) > OFF_GRID:
                self.extra += 1
                early_s = zero - self._offsets[-1]
                if early_s > USB_SLACK_S and abs(t - zero - self._slots[-1] * self.tr_s) < early_s:
                    self.times[-1], self._fitted = t, 0  # the one before this was the stray
                    self._offsets[-1] = t - self._slots[-1] * self.tr_s
                return None
            self.missed += range(max(self.volume, 0) + 1, slot - self._skip + 1)
            self._paced = self._paced or self._fits(t - self.times[-1])
        self._slots.append(slot)
        self.times.append(t)
        self._offsets.append(t - slot * self.tr_s)
        return self.volume

    @property
    def volume(self) -> int:
        """The latest volume's number."""
        return self._slots[-1] + 1 - self._skip if self._slots else -self._skip

    @property
    def received(self) -> int:
        return max(self.volume, 0) - len(self.missed)

    @property
    def volumes(self) -> list[int]:
        """The volume of each of `times`."""
        return [slot + 1 - self._skip for slot in self._slots]

    def timebase(self, final: bool = False) -> Timebase:
        """The running fit, renewed whenever the pulses have grown by 2 %; or the `final` one."""
        if final or len(self.times) > self._fitted * 1.02:
            scanner_s = (np.array(self._slots) - self._skip) * self.tr_s
            self._fit, self._fitted = fit_timebase(scanner_s, self.times), len(self.times)
        return self._fit

    def silent(self, now: float) -> bool:
        return self._last_heard is not None and now > self._last_heard + SILENT_TRS * self.tr_s

    def trusted(self, now: float) -> bool:
        """Whether the pulses so far bear out the TR. Liquid waits for this."""
        if len(self._opening) < 2:
            return bool(self.times) and now < self.times[0] + self.tr_s + USB_SLACK_S
        in_step = now <= self.times[-1] + SILENT_TRS * self.tr_s
        if not (in_step and self._paced and self._on_tr):
            return False
        if self._doubted is None:
            # A doubt about the first pulse must lapse once no further pulse can settle it.
            stray = self._first_was_stray(SUSPECTED if len(self.times) < _FIRST_FEW else PROVEN)
            self._doubted = bool(stray or self._other_interval_s(SUSPECTED))
        return not self._doubted

    def fault(self) -> str | None:
        """Why these pulses cannot keep a run's time, once that is plain."""
        if interval_s := self.wrong_interval_s():
            return (
                f"Pulses come every {interval_s:.3f} s, and the protocol's TR is "
                f"{self.tr_s:g} s. Set the scanner to that TR, with one pulse per volume."
                + _IF_SEVERAL
                * (interval_s < 0.6 * self.tr_s)
            )
        if self._first_was_stray(PROVEN) or (self._astray() and len(self.times) == 1):
            return (
                "A stray pulse came just before the scan, so the run started too early. "
                "Stop the scan, arm again, and keep off the trigger key."
            )
        if self._astray():
            return (
                f"The pulses fell out of step after volume {self.volume}. "
                "Check whether the scan was restarted, and the trigger cable."
            )
        return None

    def wrong_interval_s(self) -> float | None:
        """The interval that the pulses keep, once it is plain that it is not the TR."""
        if interval_s := self._other_interval_s(PROVEN):
            return interval_s
        intervals = [b - a for a, b in itertools.pairwise(self._opening[:6])]
        crowded = len(intervals) == 5 and max(intervals) < 0.6 * self.tr_s  # however irregular
        if crowded or (self._astray() and not self._on_tr):
            return statistics.median(intervals)
        if len(self.times) >= 10 and self.missed and (gap := self._usual_gap()) > 1:
            return gap * self.tr_s
        return None

    def _other_interval_s(self, bar: Bar) -> float | None:
        """The interval of the stamps' early edge, if the evidence against the TR meets the bar."""
        if self._edges is None:
            slots, times = self._slots[-_JUDGED:], self.times[-_JUDGED:]
            offsets_s = self._offsets[-_JUDGED:]
            # Stamps that keep this close to the TR cannot speak against it, and fitting is slow.
            steady = not times or max(offsets_s) - min(offsets_s) < USB_SLACK_S / 4
            self._edges = [] if steady else [fit_edge(slots, times, self.tr_s)]
            # A TR that is far off spoils the numbers, so evenly spaced pulses are also counted.
            if len(self._opening) < _OPENING and (self.extra or self.missed):
                counted = fit_edge(range(len(self._opening)), self._opening, self.tr_s)
                if counted.delay_s < 0.1 * counted.interval_s:
                    self._edges.insert(0, counted)
        return next((edge.interval_s for edge in self._edges if edge.against_tr.meets(bar)), None)

    def _astray(self) -> bool:
        """Pulses still come, and for some time none has had a place."""
        latest = self._last_heard
        return latest is not None and latest > self.times[-1] + SILENT_TRS * self.tr_s

    def _latest_interval_fits(self) -> bool:
        """Whether it is the TR, if a box's release is not counted as a pulse."""
        *before, latest = (0.0, *(b - a for a, b in itertools.pairwise(self._opening[-3:])))
        released = bool(before) and before[-1] < self.tr_s / 4 < latest
        return self._fits(latest) or (released and self._fits(before[-1] + latest))

    def _first_was_stray(self, bar: Bar) -> bool:
        """The next few agree with each other, and a late stamp cannot explain the first."""
        if len(self.times) < 3:
            return False
        first, *later = self._offsets[:_FIRST_FEW]
        if first > min(later) and self._slots[1] == 1:  # a late stamp, and nothing else amiss
            return False
        return apart_from_edge(first, later, USB_SLACK_S + 0.01 * self.tr_s).meets(bar)

    def _usual_gap(self) -> int:
        recent = self._slots[-10:]
        return statistics.median_low(b - a for a, b in itertools.pairwise(recent))

    def _fits(self, interval_s: float) -> bool:
        return abs(interval_s - self.tr_s) < USB_SLACK_S + 0.01 * self.tr_s
