"""A Harvard Model 22 at the level of bytes."""

import re

from devices.pumps.chain import Rejection
from devices.pumps.line_emulator import LineEmulator
from devices.pumps.model22.wire import rounded
from devices.pumps.motor import Motor
from devices.pumps.pump import flow_ml_min

_SPEEDS_MM_MIN = (2.9068e-3, 47.6)
_RATE_UNITS = {
    "MLM": ("ML/M", 1.0),
    "MLH": ("ML/H", 1 / 60),
    "ULM": ("UL/M", 1e-3),
    "ULH": ("UL/H", 1e-3 / 60),
}


class Model22Emulator(LineEmulator):
    """Where the manual is silent it takes the harsher reading: a stall shows until the next
    run, and a run with the counter already at its target moves nothing."""

    def __init__(self, address: int = 0, motor: Motor | None = None) -> None:
        super().__init__(address, motor)
        self.keypad_locked = False
        self._diameter_mm, self._rate, self._unit, self._target_ml = 14.5, 0.0, "MLH", 0.0
        self._prompt = ":"

    def power_cycle(self, now: float) -> None:
        super().power_cycle(now)
        self._prompt, self.keypad_locked = ":", False

    def _wake(self, now: float) -> str:
        self._halt(now)
        self._prompt = "*" if self.motor.stalled else ":"
        return ""

    def _answer(self, line: str, now: float) -> str:
        text = re.sub(r"[\0- ]", "", line).upper()
        address, command, argument = re.findall(r"^(\d{0,2})(.{0,3})(.*)", text)[0]
        if int(address or 0) != self.address:
            return ""
        self.keypad_locked = command != "KEY"
        try:
            value = self._carry_out(command, argument, now)
        except Rejection as rejection:
            value = str(rejection)
        return (f"\r\n{value}" if value else "") + f"\r\n{address}{self._prompt}"

    def _carry_out(self, command: str, argument: str, now: float) -> str:
        if argument or command in ("MMD", "MLT", *_RATE_UNITS):
            self._set(command, argument)
            self._follow_change(now)
            return ""
        match command:
            case "VOL":
                return f"{self._delivered_ml(now):8.3f}"
            case "DIA" | "RAT" | "TAR":
                held = {"DIA": self._diameter_mm, "RAT": self._rate, "TAR": self._target_ml}
                return f"{held[command]:8.3f}"
            case "RNG":
                return _RATE_UNITS[self._unit][0]
            case "VER":
                return f"{22.9:8.3f}"
            case "RUN" | "REV":
                if self._prompt != (prompt := ">" if command == "RUN" else "<"):
                    self._move(prompt, now)
            case "STP":
                self._halt(now)
                self._prompt = "*" if self._prompt == "*" else ":"
            case "CLV":
                self._clear_counter(1, now)
                self._clear_counter(-1, now)
                self._follow_change(now)
            case "CLT":
                self._target_ml = 0.0
                self._follow_change(now)
            case "" | "KEY":
                pass
            case _:
                raise Rejection("?")
        return ""

    def _set(self, command: str, argument: str) -> None:
        if command not in ("MMD", "MLT", *_RATE_UNITS) or not re.fullmatch(
            r"\d+\.?\d*|\.\d+", argument
        ):
            raise Rejection("?")
        if float(argument) > 1999:
            raise Rejection("OOR")
        value = rounded(float(argument))
        if command == "MLT":
            self._target_ml = value
        elif command == "MMD":
            if not 0.1 <= value <= 50:
                raise Rejection("OOR")
            self._diameter_mm, self._rate = value, 0.0
        else:
            slowest, fastest = (flow_ml_min(self._diameter_mm, speed) for speed in _SPEEDS_MM_MIN)
            if value and not slowest <= value * _RATE_UNITS[command][1] <= fastest:
                raise Rejection("OOR")
            self._rate, self._unit = value, command

    def _delivered_ml(self, now: float) -> float:
        return self._counter_ml(1, now) + self._counter_ml(-1, now)

    def _left_ml(self, now: float) -> float | None:
        return self._target_ml - self._delivered_ml(now) if self._target_ml else None

    def _follow_change(self, now: float) -> None:
        if self.motor.running:
            self._move(self._prompt, now)

    def _move(self, prompt: str, now: float) -> None:
        self._halt(now)
        left_ml = self._left_ml(now)
        self._prompt = ":"
        if self._rate and (left_ml is None or left_ml > 1e-9):
            rate_ml_min = self._rate * _RATE_UNITS[self._unit][1]
            self.motor.run(now, rate_ml_min if prompt == ">" else -rate_ml_min, left_ml)
            self._prompt = prompt


class Phd2000Emulator(Model22Emulator):
    """A PHD 2000 whose keypad is not in Volume mode: it shows a target volume, and ignores it.

    Its replies have an extra carriage return, and `*` follows an ordinary stop. What it answers
    to `VER` is not known, so it gives the answer that is hardest to tell from a Model 22's.
    """

    def _answer(self, line: str, now: float) -> str:
        text, ending, prompt = super()._answer(line, now).rpartition("\r\n")
        return f"{text}\r{ending}{prompt}" if ending else ""

    def _carry_out(self, command: str, argument: str, now: float) -> str:
        if command == "STP" and self.motor.running:
            self._prompt = "*"
        return super()._carry_out(command, argument, now)

    def _left_ml(self, now: float) -> None:
        return None
