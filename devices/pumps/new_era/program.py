"""The emulated New Era pump's program of 41 phases, and how it runs."""

from dataclasses import dataclass

from devices.clock import NEVER
from devices.pumps.motor import Motor
from devices.pumps.new_era.wire import RATE_UNITS_ML_MIN, VOLUME_UNITS_ML
from devices.pumps.pump import flow_ml_min

PHASES = 41
_SLOWEST_MM_MIN = 0.04205 / 60
_MOST_IDLE_STEPS = 1000  # a program that only jumps about is in error


@dataclass
class Phase:
    function: str = "STP"
    parameter: float = 0  # seconds to pause, the phase to jump to, or times to loop
    rate: float = 0.0
    rate_unit: str = "MH"
    volume: float = 0.0  # 0 is without end
    direction: str = "INF"


class Program:
    def __init__(self, motor: Motor, top_speed_mm_min: float) -> None:
        self.motor, self._top_speed_mm_min = motor, top_speed_mm_min
        self.phases = [Phase("RAT"), *(Phase() for _ in range(PHASES - 1))]
        self.status, self.alarm = "S", "R"
        self.diameter_mm, self.unit_override = 14.43, ""
        self.counters_ml = {"INF": 0.0, "WDR": 0.0}
        self._active = 0
        self._loops: list[list[int]] = []  # the first phase of each open loop, and its passes
        self._rate_ml_min, self._direction = 0.0, "INF"
        self._left_ml: float | None = None
        self._pause_ends_at = NEVER

    @property
    def unit(self) -> str:
        return self.unit_override or ("UL" if self.diameter_mm <= 14 else "ML")

    @property
    def running(self) -> bool:
        return self.status not in "SP"

    def in_range(self, rate_ml_min: float) -> bool:
        speed_mm_min = rate_ml_min / flow_ml_min(self.diameter_mm, 1)
        return _SLOWEST_MM_MIN <= speed_mm_min <= self._top_speed_mm_min

    def clear_counters(self) -> None:
        self.counters_ml = {"INF": 0.0, "WDR": 0.0}

    def wake_at(self) -> float:
        return min(self.motor.ends_at, self._pause_ends_at)

    def advance(self, now: float) -> None:
        while (due := self.wake_at()) <= now:
            moved = self.motor.running
            self._halt(due)
            if moved and self.motor.stalled:
                self.status, self.alarm = "P", "S"
            else:
                self._enter(self._active + 1, due)

    def begin(self, index: int, now: float) -> None:
        self._loops = []
        self._enter(index, now)

    def resume(self, now: float) -> None:
        """Go on with the rest of a paused dose, or with the phase that follows a wait."""
        if self.status == "U" or self.phases[self._active].function == "PAS":
            self._enter(self._active + (self.status == "U"), now)
        else:
            self._move(now)

    def stop(self, now: float) -> None:
        self.status = "P" if self.status in "IWTU" else "S"
        self._halt(now)

    def abort(self, now: float, alarm: str) -> None:
        self._halt(now)
        self.status, self.alarm = "S", alarm

    def purge(self, direction: str, now: float) -> None:
        self._rate_ml_min = flow_ml_min(self.diameter_mm, self._top_speed_mm_min)
        self._direction, self._left_ml, self.status = direction, None, "X"
        self.motor.run(now, self._rate_ml_min * (-1 if direction == "WDR" else 1), None)

    def follow(self, phase: Phase, now: float) -> None:
        """Take up a rate or direction that was changed part-way through the phase."""
        if phase is self.phases[self._active] and phase.function == "RAT" and self.status in "IWP":
            self._halt(now)
            self._rate_ml_min = phase.rate * RATE_UNITS_ML_MIN[phase.rate_unit]
            self._direction = self._direction if phase.direction == "STK" else phase.direction
            if self.status != "P":
                self._move(now)

    def _halt(self, now: float) -> None:
        travel_ml, self._pause_ends_at = self.motor.halt(now), NEVER
        self.counters_ml["INF" if travel_ml > 0 else "WDR"] += abs(travel_ml)
        if self._left_ml is not None:
            self._left_ml = max(self._left_ml - abs(travel_ml), 0)

    def _enter(self, index: int, now: float) -> None:
        self.status = "S"
        for _ in range(_MOST_IDLE_STEPS):
            if index >= PHASES:
                return
            self._active, phase = index, self.phases[index]
            match phase.function:
                case "STP":
                    return
                case "PAS":  # of 0 seconds, waits for a trigger
                    self.status = "T" if phase.parameter else "U"
                    self._pause_ends_at = now + (phase.parameter or NEVER)
                    return
                case "RAT" | "INC" | "DEC" | "FIL":
                    self._pump(phase, now)
                    return
            index = self._after(phase, index)
        self.alarm = "E"

    def _after(self, phase: Phase, index: int) -> int:
        if phase.function == "JMP":
            return int(phase.parameter) - 1
        if phase.function == "LPS":
            self._loops.append([index + 1, 0])
        elif phase.function in ("LOP", "LPE"):
            self._loops = self._loops or [[0, 0]]
            loop = self._loops[-1]
            loop[1] += 1
            if phase.function == "LPE" or loop[1] < phase.parameter:
                return loop[0]
            self._loops.pop()
        return index + 1

    def _pump(self, phase: Phase, now: float) -> None:
        rate_ml_min = phase.rate * RATE_UNITS_ML_MIN[phase.rate_unit]
        if phase.function == "FIL":  # undoes what the counter shows
            self._left_ml = self.counters_ml[self._direction]
            self._direction = "WDR" if self._direction == "INF" else "INF"
            self._rate_ml_min = rate_ml_min or self._rate_ml_min
            self.clear_counters()
            if not self._left_ml:
                return
        else:
            step = {"INC": 1, "DEC": -1}.get(phase.function)
            self._rate_ml_min = self._rate_ml_min + step * rate_ml_min if step else rate_ml_min
            self._left_ml = phase.volume * VOLUME_UNITS_ML[self.unit] or None
            self._direction = self._direction if phase.direction == "STK" else phase.direction
        self._move(now)

    def _move(self, now: float) -> None:
        if not self.in_range(self._rate_ml_min):
            self.status, self.alarm = "S", "O"
            return
        self.status, sign = ("W", -1) if self._direction == "WDR" else ("I", 1)
        self.motor.run(now, sign * self._rate_ml_min, self._left_ml)
