"""What the emulated New Era pump does with each command."""

import re
from collections.abc import Callable

from devices.pumps.chain import Rejection
from devices.pumps.motor import Motor
from devices.pumps.new_era.program import PHASES, Phase, Program
from devices.pumps.new_era.wire import RATE_UNITS_ML_MIN, TOP_SPEED_MM_MIN, VOLUME_UNITS_ML, number

_PLAIN_FUNCTIONS = ("RAT", "STP", "LPS", "LPE", "INC", "DEC", "FIL", "BEP")
_PARAMETER_RANGES = {"PAS": (0, 99), "JMP": (1, PHASES), "LOP": (1, 99)}
_TRIGGERS = ("FT", "FH", "F2", "LE", "ST", "T2", "SP", "P2", "RL", "RH", "SL", "SH", "OF")
_SWITCHES = {"TRG": _TRIGGERS} | dict.fromkeys(("PF", "AL", "BP", "LN", "LOC"), ("0", "1"))


class Firmware:
    """The `old` one follows the manuals of 2010 and 2014: no `TRG OF`, and no `VOL ML`."""

    def __init__(self, motor: Motor, model: str, old: bool = False) -> None:
        self._old = old
        self.program = Program(motor, TOP_SPEED_MM_MIN[model])
        self._selected = 0
        self._switches = {name: options[0] for name, options in _SWITCHES.items()}
        self._handlers: dict[str, Callable[[str, float], str]] = {
            "DIA": self._diameter, "RAT": self._rate, "VOL": self._volume, "DIR": self._direction,
            "RUN": self._run, "STP": self._stop, "PUR": self._purge, "DIS": self._dispensed,
            "CLD": self._clear, "PHN": self._select, "FUN": self._function,
            "VER": lambda *_: f"NE{model}V{3.919 if old else 3.928}",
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
                too_new = self._old and command == "TRGOF"
                self._changing(command[len(name) :] in options and not too_new)
                self._switches[name] = command[len(name) :]
                return ""
        raise Rejection("?")

    def power_cycle(self, now: float) -> None:
        self.program.advance(now)
        restart = self.program.running and self._switches["PF"] == "1"
        self.program.abort(now, "R")
        self.program.clear_counters()
        self._selected = 0
        if restart:
            self.program.begin(0, now)

    @property
    def _phase(self) -> Phase:
        return self.program.phases[self._selected]

    def _changing(self, in_range: bool = True) -> None:
        """No setting changes while the program runs, and any change cancels a pause."""
        if self.program.running:
            raise Rejection("?NA")
        if not in_range:
            raise Rejection("?OOR")
        self.program.status = "S"

    def _diameter(self, argument: str, now: float) -> str:
        if not argument:
            return number(self.program.diameter_mm)
        self._changing(0.1 <= _value(argument) <= 50)
        self.program.diameter_mm = _value(argument)
        self.program.clear_counters()
        return ""

    def _rate(self, argument: str, now: float) -> str:
        phase = self._phase
        if not argument:
            return number(phase.rate) + phase.rate_unit
        keep_pause, digits, unit = re.findall(r"^(C?)(.*?)([MU][MH])?$", argument)[0]
        rate, unit = _value(digits), unit or phase.rate_unit
        if phase.function == "RAT" and not self.program.in_range(rate * RATE_UNITS_ML_MIN[unit]):
            raise Rejection("?OOR")
        if unit != phase.rate_unit or not (self.program.running or keep_pause):
            self._changing()
        phase.rate, phase.rate_unit = rate, unit
        self.program.follow(phase, now)
        return ""

    def _volume(self, argument: str, now: float) -> str:
        if not argument:
            return number(self._phase.volume) + self.program.unit
        is_unit = argument in VOLUME_UNITS_ML and not self._old
        volume = self._phase.volume if is_unit else _value(argument)
        self._changing()
        self._phase.volume = volume
        if is_unit:
            self.program.unit_override = argument
        return ""

    def _direction(self, argument: str, now: float) -> str:
        if not argument:
            return self._phase.direction
        if argument == "REV":
            argument = "WDR" if self._phase.direction == "INF" else "INF"
        if not (self.program.running and self._phase.volume == 0 and argument in ("INF", "WDR")):
            self._changing(argument in ("INF", "WDR", "STK"))
        self._phase.direction = argument
        self.program.follow(self._phase, now)
        return ""

    def _run(self, argument: str, now: float) -> str:
        if self.program.status in "PU" and not argument:
            self.program.resume(now)
        else:
            first = int(_value(argument or "1"))
            self._changing(1 <= first <= PHASES)
            self.program.begin(first - 1, now)
        return ""

    def _stop(self, argument: str, now: float) -> str:
        self.program.stop(now)
        return ""

    def _purge(self, argument: str, now: float) -> str:
        self._changing()
        self.program.purge(self._phase.direction, now)
        return ""

    def _dispensed(self, argument: str, now: float) -> str:
        program = self.program
        moving_ml, unit_ml = program.motor.travel_ml(now), VOLUME_UNITS_ML[program.unit]
        infused = (program.counters_ml["INF"] + max(moving_ml, 0)) / unit_ml
        withdrawn = (program.counters_ml["WDR"] + max(-moving_ml, 0)) / unit_ml
        return f"I{number(infused % 10000)}W{number(withdrawn % 10000)}{program.unit}"

    def _clear(self, argument: str, now: float) -> str:
        self._changing(argument in self.program.counters_ml)
        self.program.counters_ml[argument] = 0.0
        return ""

    def _select(self, argument: str, now: float) -> str:
        if not argument:
            return f"{self._selected + 1:02d}"
        self._changing(1 <= _value(argument) <= PHASES)
        self._selected = int(_value(argument)) - 1
        return ""

    def _function(self, argument: str, now: float) -> str:
        phase = self._phase
        if not argument:
            takes_parameter = phase.function in _PARAMETER_RANGES
            return phase.function + (f"{phase.parameter:02g}" if takes_parameter else "")
        name, parameter = argument[:3], 0.0
        if name in _PARAMETER_RANGES:
            (lowest, highest), parameter = _PARAMETER_RANGES[name], _value(argument[3:])
            self._changing(lowest <= parameter <= highest)
        else:
            self._changing(argument in _PLAIN_FUNCTIONS)
        phase.function, phase.parameter = name, parameter
        return ""


def _value(text: str) -> float:
    if not re.fullmatch(r"\d+\.?\d*|\.\d+", text):
        raise Rejection("?")
    whole, _, decimals = text.partition(".")
    if len(whole + decimals) > 4 or len(decimals) > 3:
        raise Rejection("?OOR")
    return float(text)
