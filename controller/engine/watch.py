"""Judging the samples that come during one `Until` or `Measure`."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from controller.bus.messages.signals import Sampled
from devices.signals.source import is_fresh
from paradigms.plan.conditions import Condition, holds, lacks_level
from paradigms.plan.steps import Reading

LEAST_SEEN = 0.8  # of a step's time; with less, its signal counts as lost
_ROUNDING_S = 1e-6


@dataclass
class _Track:
    """One signal since the step began."""

    last_at: float  # of the latest sample
    valid: bool = True  # that sample
    stale_s: float = 0.0
    seen_s: float = 0.0
    count: int = 0
    total: float = 0.0
    peak: float = -math.inf

    def lost(self, since: float, until: float) -> bool:
        tail_s = until - self.last_at
        seen_s = self.seen_s + (tail_s if self.valid else 0)
        return tail_s >= self.stale_s or seen_s < LEAST_SEEN * (until - since)


class Watch:
    """Tests conditions on the samples from `since` to `until`. `met` has the first one met."""

    def __init__(
        self, signals: Iterable[str], conditions: Sequence[Condition], since: float, until: float
    ) -> None:
        self._conditions, self._since, self._until = conditions, since, until
        self._tracks = {name: _Track(since) for name in signals}
        self._held_since: list[float | None] = [None] * len(conditions)
        self.met: tuple[int, float] | None = None  # its number from 1, and its sample's time
        self.heard_at = since  # when that sample reached the engine

    def hear(self, sampled: Sampled, now: float) -> None:
        if not (track := self._tracks.get(sampled.name)):
            return
        track.stale_s = sampled.stale_s
        for t, value in sampled.samples:
            fresh = is_fresh(t, now, sampled.stale_s)
            if self.met or not track.last_at <= t <= self._until or (t > now and not fresh):
                continue
            unbroken = t - track.last_at < sampled.stale_s
            if value is not None and track.valid and unbroken:
                track.seen_s += t - track.last_at
            track.last_at, track.valid = t, value is not None
            if isinstance(value, float):
                track.count, track.total = track.count + 1, track.total + value
                track.peak = max(track.peak, value)
            for index, condition in enumerate(self._conditions):
                if condition.signal == sampled.name:
                    lasted = self._lasted(index, t, holds(condition, value), unbroken)
                    if lasted and fresh and not self.met:
                        self.met, self.heard_at = (index + 1, t), now

    def reading(self, now: float) -> Reading:
        """The step's answer. Its peak and mean are of the first signal that is not the gaze."""
        until = self.met[1] if self.met else min(now, self._until)
        missing = any(one.lost(self._since, until) for one in self._tracks.values())
        lost = not self.met and (missing or any(map(lacks_level, self._conditions)))
        key, rt_s = (self.met[0], round(until - self._since, 4)) if self.met else (None, None)
        if lost or not (track := next((t for t in self._tracks.values() if t.count), None)):
            return Reading(key, rt_s, lost=lost)
        return Reading(key, rt_s, peak=track.peak, mean=track.total / track.count)

    def _lasted(self, index: int, t: float, fits: bool, unbroken: bool) -> bool:
        """Whether that condition has now held for its whole dwell."""
        condition, since = self._conditions[index], self._held_since[index]
        since = t if since is None or not unbroken else since
        self._held_since[index] = since if fits else None
        return fits and t - since + _ROUNDING_S >= max(condition.dwell_s, condition.least_dwell_s)
