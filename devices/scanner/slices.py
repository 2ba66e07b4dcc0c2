"""Numbering the volumes of a scan that sends several pulses for each, such as one per slice."""

import math
import statistics
from collections import deque
from collections.abc import Iterable

from devices.scanner.early_edge import USB_SLACK_S, WRONG_TR
from devices.scanner.pulses import BOUNCE_S, LONGEST_GAP, OFF_GRID, PulseTrain

_COUNTED = 3  # volumes whose first pulse is found by counting, in case the first stamp was late
_JUDGED = 6  # volumes by which the TR is judged
_LEAST_JUDGED = 24  # pulses
_MOST = 0.9  # of the spans must be off, the same way, to count against the TR
_LEAST_ERROR_S = 0.002
_USUAL_STALL_S = 0.1  # pulses that are further apart than this seldom come as a bunch


class SliceTrain(PulseTrain):
    """A train of several pulses a volume, perhaps uneven. Only each volume's first is numbered.

    That pulse is picked by its time, so that a lost or doubled one shifts nothing. Picking would
    hide a wrong TR, which is therefore judged by counting: the span from any pulse to the one
    `per_volume` later must be a TR.
    """

    def __init__(
        self, tr_s: float, per_volume: int, skip_pulses: int = 0, times: Iterable[float] = ()
    ) -> None:
        self.per_volume = per_volume
        self.heard = 0
        self._distinct = 0  # pulses heard, bounces aside
        self._zero = 0.0  # when the first volume began, as the latest volumes put it
        self._stray_start = False
        self._stamped_late = False  # the scan opened with a bunch, or there were several
        self._candidate: tuple[int, float, int] | None = None  # its slot, time and number
        self._latest: deque[float] = deque(maxlen=per_volume)
        self._spans: deque[float] = deque(maxlen=max(_JUDGED * per_volume, _LEAST_JUDGED))
        super().__init__(tr_s, skip_pulses // per_volume, times)

    def add(self, t: float) -> int | None:
        """The volume that is now known to have begun, or None."""
        if self.times and not abs(t - self.times[-1]) < LONGEST_GAP * self.tr_s:
            self.extra += 1
            return None
        self._count(t)
        # A volume's first pulse is the first to come after the middle of the gap before it.
        slot = math.floor((t - self._zero) / self.tr_s + 0.5 / self.per_volume)
        late_s = t - self._zero - slot * self.tr_s
        self.extra = max(self.heard - (slot + 1) * self.per_volume, 0)
        if not self._slots or (slot > self._slots[-1] and late_s <= OFF_GRID * self.tr_s):
            self._candidate = self._candidate or (slot, t, self.heard)
        if not self._candidate:
            return None
        # The last pulses of a scan can be stamped late enough to look like another volume. So a
        # volume counts once the pulses add up to it or, if some were lost, once half of it came.
        slot, t, number = self._candidate
        if self.heard <= slot * self.per_volume and self.heard - number < self.per_volume / 2:
            return None
        self._candidate, late_s = None, t - self._zero - slot * self.tr_s
        drift_s = WRONG_TR * self.tr_s
        self._zero += min(max(late_s, -drift_s), drift_s)
        self.missed += range(max(self.volume, 0) + 1, slot - self._skip + 1)
        self._slots.append(slot)
        self.times.append(t)
        return self.volume

    def trusted(self, now: float) -> bool:
        if not self._spans:
            return bool(self.times) and now < self.times[0] + self.tr_s + USB_SLACK_S
        recent = list(self._spans)[-3 * self.per_volume :]
        doubt = self._mostly_off(recent, USB_SLACK_S + 0.01 * self.tr_s)
        return not (doubt or self._stray_start or self.silent(now))

    def fault(self) -> str | None:
        if self._stray_start:
            return (
                "One pulse came, and then none for a TR. If it was a stray one, stop the scan and "
                f"arm again. If not, the scanner does not send {self.per_volume} pulses per volume."
            )
        if interval_s := self.wrong_interval_s():
            return (
                f"{self.tr_s / interval_s:.1f} pulses come in each TR of {self.tr_s:g} s, and "
                f"scanner.pulses_per_volume is {self.per_volume}. "
                "Check the scanner's TR and its number of slices."
            )
        return None

    def wrong_interval_s(self) -> float | None:
        """The mean interval between pulses, once it is plain that they do not fit the TR."""
        if self._last_heard is None:
            return None
        elapsed_s = self._last_heard - self.times[0]
        if elapsed_s < (1 + max(_JUDGED, _LEAST_JUDGED / self.per_volume)) * self.tr_s:
            return None
        if not self._spans:
            return elapsed_s / (self.heard - 1)
        if self._mostly_off(list(self._spans), max(WRONG_TR * self.tr_s, _LEAST_ERROR_S)):
            return statistics.fmean(self._spans) / self.per_volume or BOUNCE_S
        return None

    def _count(self, t: float) -> None:
        if self._last_heard is None or t - self._last_heard > BOUNCE_S:
            volumes, within = divmod(self._distinct, self.per_volume)
            # A lost pulse or a late stamp only makes this later, so the earliest is the truest.
            if not within and volumes <= _COUNTED:
                began = t - volumes * self.tr_s
                self._zero = min(self._zero, began) if volumes else began
            self._distinct += 1
        # A late bunch looks like bounces, so count those too, with one to spare for a true bounce.
        volumes, within = divmod(self.heard - 1, self.per_volume)
        bounces, apart_s = self.heard + 1 - self._distinct, self.tr_s / self.per_volume
        self._stamped_late |= bounces > 1 or bounces == self.heard == 1
        if not within and 0 < volumes <= _COUNTED:
            began = t
            if self._stamped_late and apart_s <= _USUAL_STALL_S:  # likelier than a true bounce
                began = max(self._latest[-1], t - apart_s)  # never across a silent gap
            self._zero = min(self._zero, began - volumes * self.tr_s)
        if self.heard == 1 and t - self.times[0] > (1 + OFF_GRID) * self.tr_s:
            self._stray_start = True
        if len(self._latest) == self.per_volume:
            self._spans.append(t - self._latest[0])
        self._latest.append(t)
        self._last_heard = t
        self.heard += 1

    def _mostly_off(self, spans: list[float], slack_s: float) -> bool:
        long = sum(span > self.tr_s + slack_s for span in spans)
        short = sum(span < self.tr_s - slack_s for span in spans)
        return max(long, short) >= _MOST * len(spans)
