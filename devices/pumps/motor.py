"""The mechanics under every pump emulator, and the record of what really left the syringe."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from devices.clock import NEVER


@dataclass(frozen=True)
class Stroke:
    """One unbroken movement of the plunger. Withdrawing is negative."""

    start: float
    end: float
    travel_ml: float  # what the pump believes
    liquid_ml: float  # what came out
    stalled: bool = False  # the pump noticed a blockage, and gave up


@dataclass
class Motor:
    """`gain` and `offset_ml` (per stroke) are the error that a calibration should find."""

    gain: float = 1.0
    offset_ml: float = 0.0
    on_stroke: Callable[[Stroke], None] | None = None
    strokes: list[Stroke] = field(default_factory=list)
    stall_after: float | None = None  # the next stroke stalls at this fraction of its volume
    # If not, it turns on to the end while no more liquid comes.
    detects_stalls: bool = field(default=True, kw_only=True)
    starts: int = 0
    running: bool = False
    stalled: bool = False  # the last stroke ended in a stall
    ends_at: float = NEVER
    _start: float = 0.0
    _ml_s: float = 0.0
    _will_stall: bool = False
    _blocked_at_ml: float = math.inf

    def run(self, now: float, rate_ml_min: float, volume_ml: float | None) -> None:
        """Start a stroke. A volume of None is without end; a negative rate withdraws."""
        self.halt(now)
        self.running, self.stalled, self._start, self._ml_s = True, False, now, rate_ml_min / 60
        self.starts += 1
        self._will_stall, self._blocked_at_ml = False, math.inf
        if self.stall_after is not None:
            self._blocked_at_ml, self.stall_after = (volume_ml or 1.0) * self.stall_after, None
            if self.detects_stalls:
                self._will_stall, volume_ml = True, self._blocked_at_ml
        endless = volume_ml is None or not rate_ml_min
        self.ends_at = NEVER if endless else now + (volume_ml or 0) / abs(self._ml_s)

    def travel_ml(self, now: float) -> float:
        """How far the stroke under way has gone."""
        return (min(now, self.ends_at) - self._start) * self._ml_s if self.running else 0.0

    def halt(self, now: float) -> float:
        """End the stroke, at `ends_at` if that has passed, and return its travel."""
        if not self.running:
            return 0.0
        travel_ml = self.travel_ml(now)
        liquid_ml = min(travel_ml, self._blocked_at_ml) * self.gain
        if travel_ml > 0:
            liquid_ml = max(liquid_ml + self.offset_ml, 0)
        self.stalled = self._will_stall and now >= self.ends_at
        stroke = Stroke(self._start, min(now, self.ends_at), travel_ml, liquid_ml, self.stalled)
        self.running, self.ends_at = False, NEVER
        self.strokes.append(stroke)
        if self.on_stroke:
            self.on_stroke(stroke)
        return travel_ml
