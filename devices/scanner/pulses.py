"""Numbering a scan's pulses, and mapping between scanner time and the clock.

Scanner time is zero at the first stored volume, and n × TR at the nth after it.
"""

import itertools
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

SILENT_TRS = 3.5  # no pulse for this long means that the scanner has stopped
BOUNCE_S = 0.008
OFF_GRID = 0.3  # of a TR
USB_SLACK_S = 0.025  # an adapter may hold a byte back for 16 ms
WRONG_TR = 0.002  # no two clocks differ by this fraction
_LONGEST_GAP = 10_000  # in TRs; a time beyond that is garbled
_JITTER_S = 0.001
_LIKELY_DRIFT = 300e-6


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


def fit_timebase(scanner_s: Sequence[float], times: Sequence[float]) -> Timebase:
    """A line through the pulses that a few late stamps cannot bend (Huber weights).

    A weak pull towards no drift keeps the first few pulses from tilting it.
    """
    x = np.asarray(scanner_s)
    ahead = np.asarray(times) - times[0] - x
    offset, drift = float(np.median(ahead)), 0.0
    for _ in range(6):
        miss = np.abs(ahead - offset - drift * x)
        weight = _JITTER_S / np.maximum(miss, _JITTER_S)
        x_mean, ahead_mean = weight @ x / weight.sum(), weight @ ahead / weight.sum()
        spread = weight @ (x - x_mean) ** 2 + (_JITTER_S / _LIKELY_DRIFT) ** 2
        drift = float(weight @ ((x - x_mean) * (ahead - ahead_mean)) / spread)
        offset = float(ahead_mean - drift * x_mean)
    return Timebase(times[0] + offset, 1 + drift)


class PulseTrain:
    """Takes pulses as they come. Volumes are numbered from 1, by their place in time."""

    def __init__(self, tr_s: float, skip: int = 0, times: Iterable[float] = ()) -> None:
        self.tr_s, self._skip = tr_s, skip
        self.times: list[float] = []  # of the pulses that got a number, skipped ones included
        self._slots: list[int] = []
        self._intervals: list[float] = []  # the first few, bounces aside
        self._last_heard: float | None = None
        self._paced = False  # two pulses that got a number were one TR apart
        self._fit, self._fitted = Timebase(0), 0
        self.missed: list[int] = []
        self.extra = 0
        for t in times:
            self.add(t)

    def add(self, t: float) -> int | None:
        """The pulse's volume; below 1 if it is to be skipped, None if it is an extra one."""
        if self.times and not abs(t - self.times[-1]) < _LONGEST_GAP * self.tr_s:
            self.extra += 1
            return None
        if self._last_heard is None or t - self._last_heard > BOUNCE_S:
            if self._last_heard is not None and len(self._intervals) < 3:
                self._intervals.append(t - self._last_heard)
            self._last_heard = t
        slot = 0
        if self.times:
            # From the recent pulses, of which one may have been stamped late.
            zero = statistics.median_low(self._offsets(slice(-5, None)))
            place = (t - zero) / self.tr_s
            slot = round(place)
            if slot <= self._slots[-1] or abs(place - slot) > OFF_GRID:
                self.extra += 1
                early_s = zero - self._offsets(slice(-1, None))[0]
                if early_s > USB_SLACK_S and abs(t - zero - self._slots[-1] * self.tr_s) < early_s:
                    self.times[-1], self._fitted = t, 0  # the one before this was the stray
                return None
            self.missed += range(max(self.volume, 0) + 1, slot - self._skip + 1)
            self._paced = self._paced or self._fits(t - self.times[-1])
        self._slots.append(slot)
        self.times.append(t)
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
            scanner_s = [(volume - 1) * self.tr_s for volume in self.volumes]
            self._fit, self._fitted = fit_timebase(scanner_s, self.times), len(self.times)
        return self._fit

    def silent(self, now: float) -> bool:
        return self._last_heard is not None and now > self._last_heard + SILENT_TRS * self.tr_s

    def trusted(self, now: float) -> bool:
        """Whether the pulses so far bear out the TR. Liquid waits for this."""
        if not self._intervals:
            return bool(self.times) and now < self.times[0] + self.tr_s + USB_SLACK_S
        in_step = now <= self.times[-1] + SILENT_TRS * self.tr_s
        return in_step and self._paced and self._started_well() and not self._first_was_stray()

    def fault(self) -> str | None:
        """Why these pulses cannot keep a run's time, once that is plain."""
        if interval_s := self.wrong_interval_s():
            return (
                f"Pulses come every {interval_s:.3f} s, and the protocol's TR is "
                f"{self.tr_s:g} s. Set the scanner to that TR, with one pulse per volume."
            )
        if self._first_was_stray() or (self._astray() and len(self.times) == 1):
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
        # One lost, stray or late pulse spoils two intervals at most.
        if (len(self._intervals) == 3 or self._astray()) and not self._started_well():
            return statistics.median(self._intervals)
        if (part := min(len(self.times) // 2, 5)) >= 3:
            early, late = self._offsets(slice(part)), self._offsets(slice(-part, None))
            slip_s = statistics.median(late) - statistics.median(early)
            span = statistics.median(self._slots[-part:]) - statistics.median(self._slots[:part])
            steady = min(late) > max(early) or max(late) < min(early)
            if steady and abs(slip_s) > USB_SLACK_S + WRONG_TR * span * self.tr_s:
                return self.tr_s + slip_s / span
            if part == 5 and self.missed and (gap := self._usual_gap()) > 1:
                return gap * self.tr_s
        return None

    def _astray(self) -> bool:
        """Pulses still come, and for some time none has had a place."""
        latest = self._last_heard
        return latest is not None and latest > self.times[-1] + SILENT_TRS * self.tr_s

    def _started_well(self) -> bool:
        """One of the first intervals is the TR, if a box's release is not counted as a pulse."""
        pairs = itertools.pairwise(self._intervals)
        doubled = (a + b for a, b in pairs if a < self.tr_s / 4 < b)
        return any(map(self._fits, (*self._intervals, *doubled)))

    def _first_was_stray(self) -> bool:
        """The next two agree with each other, and a late stamp cannot explain the first."""
        if len(self.times) < 3:
            return False
        first, second, third = self._offsets(slice(3))
        apart = not self._fits(self.tr_s + second - first)
        agree = abs(second - third) < USB_SLACK_S / 5
        return apart and agree and (first < second or self._slots[1] > 1)

    def _usual_gap(self) -> int:
        recent = self._slots[-10:]
        return statistics.median_low(b - a for a, b in itertools.pairwise(recent))

    def _fits(self, interval_s: float) -> bool:
        return abs(interval_s - self.tr_s) < USB_SLACK_S + 0.01 * self.tr_s

    def _offsets(self, part: slice) -> list[float]:
        pairs = zip(self.times[part], self._slots[part], strict=True)
        return [t - slot * self.tr_s for t, slot in pairs]
