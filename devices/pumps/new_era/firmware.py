"""What the emulated New Era pump does with each command."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from devices.pumps.motor import Motor
from devices.pumps.new_era.wire import RATE_UNITS_ML_MIN, TOP_SPEED_MM_MIN, VOLUME_UNITS_ML, number
from devices.pumps.pump import flow_ml_min

_SLOWEST_MM_MIN = 0.04205 / 60
_PHASES = 41
_FUNCTIONS = ("RAT", "STP", "PAS", "JMP", "LPS", "LOP", "LPE", "INC", "DEC", "FIL", "BEP")
_TRIGGERS = ("FT", "FH", "F2", "LE", "ST", "T2", "SP", "P2", "RL", "RH", "SL", "SH", "OF")
_SWITCHES = {"TRG": _TRIGGERS} | dict.fromkeys(("PF", "AL", "BP", "LN", "LOC"), ("0", "1"))


class Refusal(Exception):
    """Carries the pump's error code."""


@dataclass
class _Phase:
    function: str = "STP"
    rate: float = 0.0
    rate_unit: str = "MH"
    volume: float = 0.0  # 0 is without end
    direction: str = "INF"


class Firmware:
    """Runs the phases RAT and STP. Other functions are stored, and passed over in a run."""

    def __init__(self, motor: Motor, model: str) -> None:
        self._motor, self._model = motor, model
        self.status, self.alarm = "S", "R"
        self._diameter_mm = 14.43
        self._unit_override = ""
        self._program = [_Phase("RAT"), *(_Phase() for _ in range(_PHASES - 1))]
        self._selected = self._active = 0
        self._done_ml = 0.0  # of the active phase
        self._counters_ml = {"INF": 0.0, "WDR": 0.0}
        self._switches = {name: options[0] for name, options in _SWITCHES.items()}
        self._handlers: dict[str, Callable[[str, float], str]] = {
            "DIA": self._diameter, "RAT": self._rate, "VOL": self._volume, "DIR": self._direction,
            "RUN": self._run, "STP": self._stop, "PUR": self._purge, "DIS": self._dispensed,
            "CLD": self._clear, "PHN": self._select, "FUN": self._function,
            "VER": lambda *_: f"NE{model}V3.928",
        }  # fmt: skip

    def carry_out(self, command: str, now: float) -> str:
        if not command:
            return ""
        if handler := self._handlers.get(command[:3]):
            return handler(command[3:], now)
        for name, options in _SWITCHES.items():
            if command == name:
                return self._switches[name]
            if command.startswith(name):
                self._changing(command[len(name) :] in options)
                self._switches[name] = command[len(name) :]
                return ""
        raise Refusal("?")

    def advance(self, now: float) -> None:
        while (end := self._motor.ends_at) <= now:
            self._halt(end)
            if self._motor.stalled:
                self.status, self.alarm = "P", "S"
            else:
                self._begin(self._active + 1, end)

    def abort(self, now: float, alarm: str) -> None:
        self._halt(now)
        self.status, self.alarm = "S", alarm

    def power_cycle(self, now: float) -> None:
        self.advance(now)
        restart = self._motor.running and self._switches["PF"] == "1"
        self.abort(now, "R")
        self._counters_ml = {"INF": 0.0, "WDR": 0.0}
        if restart:
            self._begin(0, now)

    @property
    def _phase(self) -> _Phase:
        return self._program[self._selected]

    @property
    def _unit(self) -> str:
        return self._unit_override or ("UL" if self._diameter_mm <= 14 else "ML")

    @property
    def _fastest_ml_min(self) -> float:
        return flow_ml_min(self._diameter_mm, TOP_SPEED_MM_MIN[self._model])

    def _in_range(self, rate_ml_min: float) -> bool:
        return (
            flow_ml_min(self._diameter_mm, _SLOWEST_MM_MIN) <= rate_ml_min <= self._fastest_ml_min
        )

    def _halt(self, now: float) -> None:
        travel_ml = self._motor.halt(now)
        self._counters_ml["INF" if travel_ml > 0 else "WDR"] += abs(travel_ml)
        self._done_ml += abs(travel_ml)

    def _begin(self, index: int, now: float) -> None:
        while index < _PHASES and self._program[index].function not in ("RAT", "STP"):
            index += 1
        self.status, self._active, self._done_ml = "S", index, 0.0
        if index < _PHASES and self._program[index].function == "RAT":
            self._move(now)

    def _move(self, now: float) -> None:
        phase = self._program[self._active]
        rate_ml_min = phase.rate * RATE_UNITS_ML_MIN[phase.rate_unit]
        if not self._in_range(rate_ml_min):
            self.status, self.alarm = "S", "O"
            return
        left_ml = max(phase.volume * VOLUME_UNITS_ML[self._unit] - self._done_ml, 0)
        self.status, sign = ("W", -1) if phase.direction == "WDR" else ("I", 1)
        self._motor.run(now, sign * rate_ml_min, left_ml if phase.volume else None)

    def _changing(self, in_range: bool = True) -> None:
        """No setting changes while the motor runs, and any change cancels a pause."""
        if self._motor.running:
            raise Refusal("?NA")
        if not in_range:
            raise Refusal("?OOR")
        self.status = "S"

    def _diameter(self, argument: str, now: float) -> str:
        if not argument:
            return number(self._diameter_mm)
        self._changing(0.1 <= _value(argument) <= 50)
        self._diameter_mm, self._counters_ml = _value(argument), {"INF": 0.0, "WDR": 0.0}
        return ""

    def _rate(self, argument: str, now: float) -> str:
        phase = self._phase
        if not argument:
            return number(phase.rate) + phase.rate_unit
        keep_pause, digits, unit = re.findall(r"^(C?)(.*?)([MU][MH])?$", argument)[0]
        rate, unit = _value(digits), unit or phase.rate_unit
        if not self._in_range(rate * RATE_UNITS_ML_MIN[unit]):
            raise Refusal("?OOR")
        if unit != phase.rate_unit or not (self._motor.running or keep_pause):
            self._changing()
        phase.rate, phase.rate_unit = rate, unit
        self._follow_change(now)
        return ""

    def _follow_change(self, now: float) -> None:
        if self.status in ("I", "W"):
            self._halt(now)
            self._move(now)

    def _volume(self, argument: str, now: float) -> str:
        if not argument:
            return number(self._phase.volume) + self._unit
        volume = self._phase.volume if argument in VOLUME_UNITS_ML else _value(argument)
        self._changing()
        self._phase.volume = volume
        if argument in VOLUME_UNITS_ML:
            self._unit_override = argument
        return ""

    def _direction(self, argument: str, now: float) -> str:
        if not argument:
            return self._phase.direction
        if argument == "REV":
            argument = "WDR" if self._phase.direction == "INF" else "INF"
        if not (self._motor.running and self._phase.volume == 0 and argument in ("INF", "WDR")):
            self._changing(argument in ("INF", "WDR", "STK"))
        self._phase.direction = argument
        self._follow_change(now)
        return ""

    def _run(self, argument: str, now: float) -> str:
        if self.status == "P" and not argument:
            self._move(now)  # the remainder, not a whole dose
        else:
            first = int(_value(argument or "1"))
            self._changing(1 <= first <= _PHASES)
            self._begin(first - 1, now)
        return ""

    def _stop(self, argument: str, now: float) -> str:
        self.status = "P" if self.status in ("I", "W") else "S"
        self._halt(now)
        return ""

    def _purge(self, argument: str, now: float) -> str:
        self._changing()
        sign = -1 if self._phase.direction == "WDR" else 1
        self._motor.run(now, sign * self._fastest_ml_min, None)
        self.status = "X"
        return ""

    def _dispensed(self, argument: str, now: float) -> str:
        moving_ml, unit_ml = self._motor.travel_ml(now), VOLUME_UNITS_ML[self._unit]
        infused = (self._counters_ml["INF"] + max(moving_ml, 0)) / unit_ml
        withdrawn = (self._counters_ml["WDR"] + max(-moving_ml, 0)) / unit_ml
        return f"I{number(infused % 10000)}W{number(withdrawn % 10000)}{self._unit}"

    def _clear(self, argument: str, now: float) -> str:
        self._changing(argument in self._counters_ml)
        self._counters_ml[argument] = 0.0
        return ""

    def _select(self, argument: str, now: float) -> str:
        if not argument:
            return f"{self._selected + 1:02d}"
        self._changing(1 <= _value(argument) <= _PHASES)
        self._selected = int(_value(argument)) - 1
        return ""

    def _function(self, argument: str, now: float) -> str:
        if not argument:
            return self._phase.function
        self._changing(argument[:3] in _FUNCTIONS)
        self._phase.function = argument
        return ""


def _value(text: str) -> float:
    if not re.fullmatch(r"\d+\.?\d*|\.\d+", text):
        raise Refusal("?")
    whole, _, decimals = text.partition(".")
    if len(whole + decimals) > 4 or len(decimals) > 3:
        raise Refusal("?OOR")
    return float(text)
