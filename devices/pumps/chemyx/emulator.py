"""A Chemyx Fusion at the level of bytes: a whole pump at address 0, else one channel of two."""

import re
from collections.abc import Sequence

from devices.clock import NEVER
from devices.pumps.chain import PumpEmulator, Rejection
from devices.pumps.line_emulator import LineEmulator
from devices.pumps.motor import Motor
from devices.pumps.pump import flow_ml_min

_SPEEDS_MM_MIN, _TRAVELS_MM = (2.8e-4, 178.2), (0.02, 150.0)
_UNITS = ((1.0, 1.0), (1.0, 60.0), (1e-3, 1.0), (1e-3, 60.0))  # ml, and minutes, in one unit
_STOPPED, _RUNNING, _PAUSED, _DELAYED, _STALLED = range(5)
_UNKNOWN = 'Command not recognized-type in "help"'
_HELP = (
    "start, pause, stop, set units|diameter|rate|volume|delay|primerate X, view parameter,\n"
    "read limit parameter, pump status, dispensed volume, elapsed time, hexw2, echo on|off"
)


class ChemyxEmulator(LineEmulator):
    """Both channels obey a command without a prefix, and one of them answers it.

    One value sets basic mode, and a list sets the steps of multi-step mode.
    """

    def __init__(
        self, address: int = 0, motor: Motor | None = None, old_firmware: bool = False
    ) -> None:
        super().__init__(address, motor)
        self.shows_multi_step = False  # the screen decides what a plain `start` runs
        self._old_firmware, self._echo = old_firmware, True
        self._other: ChemyxEmulator | None = None  # a dual pump's other channel, if it is in use
        self._units, self._diameter_mm = 0, 14.43
        self._basic = {"volume": [1.0], "rate": [1.0], "delay": [0.0], "primerate": [1.0]}
        self._multi_step = dict(self._basic)
        self._status = _STOPPED
        self._steps: list[tuple[float, float, float]] = []  # still to do: delay_s, ml/min, ml
        self._delay_ends_at, self._elapsed_s, self._since = NEVER, 0.0, 0.0

    def join(self, pumps: Sequence[PumpEmulator]) -> None:
        for pump in pumps:
            if isinstance(pump, ChemyxEmulator) and pump is not self:
                self._other = pump

    def wake_at(self) -> float:
        return min(self.motor.ends_at, self._delay_ends_at)

    def power_cycle(self, now: float) -> None:
        self._catch_up(now)
        self._rest(_STOPPED, now)
        super().power_cycle(now)
        self._echo, self._elapsed_s = True, 0.0

    def _answer(self, line: str, now: float) -> str:
        command, answers = " ".join(line.split()), self.address < 2 or not self._other
        if self.address and command[:2] in ("1 ", "2 "):
            if int(command[0]) != self.address:
                return ""
            command, answers = command[2:], True
        elif self.address and command.endswith("status"):  # which needs a channel
            return f"{line}\r\n{_UNKNOWN}\r\n>" if answers else ""
        echo = [line] if self._echo else []
        try:
            text = self._carry_out(command, now)
        except Rejection:
            text = _UNKNOWN
        lines = echo + (re.split(r"\n(?!\r)", text) if text else [])
        return "".join(f"{line}\r\n" for line in lines) + ">" if answers else ""

    def _carry_out(self, command: str, now: float) -> str:
        match command.split(" "):
            case ["pump", "status"] if not self._old_firmware:
                return str(self._status)
            case ["status"] if self._old_firmware:
                return str(self._status)
            case ["dispensed", "volume"]:
                moved_ml = self._counter_ml(1, now) + self._counter_ml(-1, now)
                return f"dispensed volume = {moved_ml / _UNITS[self._units][0]:.4f}"
            case ["elapsed", "time"]:
                elapsed_s = self._elapsed_s + (now - self._since if self._busy else 0)
                return f"elapsed time = {elapsed_s / 60:.5f}"
            case ["view", "parameter", *_]:
                return self._both_channels() if self.address else "\n".join(self._parameters())
            case ["read", "limit", "parameter", *which] if which or not self.address:
                limits = (*self._limits("rate")[::-1], *self._limits("volume")[::-1])
                return " ".join(f"{limit:.4f}" for limit in limits)
            case ["start"]:
                return self._start(self.shows_multi_step, now)
            case ["start", "0" | "1" as mode] if not self._old_firmware:
                return self._start(mode == "1", now)
            case ["pause"]:
                if self._busy:
                    self._rest(_PAUSED, now)
                return "Pump pause!"
            case ["stop"]:
                self._rest(_STOPPED, now)
                return "Pump stop!"
            case ["set", name, *values]:
                return self._set(name, "".join(values))
            case ["hexw2", units, direction, diameter, volume, rate, delay, *start]:
                signed = ("-" if direction == "1" else "") + volume
                names = ("units", "diameter", "volume", "rate", "delay")
                lines = list(map(self._set, names, (units, diameter, signed, rate, delay)))
                return "\n".join(lines + ([self._start(False, now)] if start == ["start"] else []))
            case ["echo", "on" | "off" as switch]:
                self._echo = switch == "on"
                return ""
            case ["help"]:
                return _HELP
            case [""]:
                return ""
        raise Rejection

    def _parameters(self) -> list[str]:
        shown = {name: _listed(values) for name, values in self._basic.items()}
        third = "time = 0" if self.address else f"primerate = {shown['primerate']}"
        return [
            f"unit = {self._units}", f"dia = {self._diameter_mm:.3f}", f"rate = {shown['rate']}",
            third, f"volume = {shown['volume']}", f"delay = {shown['delay']}",
        ]  # fmt: skip

    def _both_channels(self) -> str:
        """A dual pump lists both, whichever was asked, and ends these lines in its own way."""
        other = self._other or ChemyxEmulator(3 - self.address)
        lines = [""]
        for channel in (self, other) if self.address == 1 else (other, self):
            lines += [f"Pump {channel.address}:", *channel._parameters()]
        return " \n\r".join(lines)

    def _set(self, name: str, text: str) -> str:
        """A value out of range is no error. The old one is kept, and a single pump echoes it."""
        parts = text.removesuffix(",").split(",")
        if not all(re.fullmatch(r"-?(\d+\.?\d*|\.\d+)", part) for part in parts):
            raise Rejection
        values = [round(float(part), 5) for part in parts]
        if name == "units":
            self._units = int(values[0]) if values[0] in range(4) else self._units
            return f"units = {self._units}"
        if name == "diameter":
            if 0.103 <= values[0] <= 40:
                self._diameter_mm = round(values[0], 3)
            return f"diameter = {self._diameter_mm:.3f}"
        if name not in self._basic:
            raise Rejection
        mode = self._multi_step if len(values) > 1 else self._basic
        lowest, highest = self._limits(name)
        if all(lowest <= (abs(v) if name == "volume" else v) <= highest for v in values):
            mode[name] = values
        elif self.address:
            return ""
        return f"{name} = {_listed(mode[name])}"

    def _limits(self, name: str) -> tuple[float, float]:
        if name == "delay":
            return 0, 9999
        unit_ml, unit_min = _UNITS[self._units]
        low, high = _TRAVELS_MM if name == "volume" else _SPEEDS_MM_MIN
        scale = flow_ml_min(self._diameter_mm, 1) / unit_ml * (1 if name == "volume" else unit_min)
        return low * scale, high * scale

    @property
    def _busy(self) -> bool:
        return self._status in (_RUNNING, _DELAYED)

    def _start(self, multi_step: bool, now: float) -> str:
        if not self._busy:
            if self._status != _PAUSED:
                self._plan(self._multi_step if multi_step else self._basic)
            self._since = now
            self._proceed(now)
        return "Pump delay..." if self._status == _DELAYED else "Pump start running..."

    def _plan(self, mode: dict[str, list[float]]) -> None:
        unit_ml, unit_min = _UNITS[self._units]
        self._counters_ml, self._elapsed_s, self._steps = {1: 0.0, -1: 0.0}, 0.0, []
        for index, volume in enumerate(mode["volume"]):
            # A list that is too short repeats its last value.
            delay_min, rate = (mode[name][: index + 1][-1] for name in ("delay", "rate"))
            rate_ml_min = min(rate, self._limits("rate")[1]) * unit_ml / unit_min
            signed_ml_min = rate_ml_min if volume > 0 else -rate_ml_min
            self._steps.append((60 * delay_min, signed_ml_min, abs(volume) * unit_ml))

    def _proceed(self, now: float) -> None:
        if not self._steps:
            self._rest(_STOPPED, now)
            return
        delay_s, rate_ml_min, volume_ml = self._steps[0]
        if delay_s:
            self._steps[0] = (0.0, rate_ml_min, volume_ml)
            self._status, self._delay_ends_at = _DELAYED, now + delay_s
        else:
            self._status, self._delay_ends_at = _RUNNING, NEVER
            self.motor.run(now, rate_ml_min, volume_ml)

    def _wake(self, now: float) -> str:
        if self._status == _RUNNING:
            self._halt(now)
            del self._steps[0]
            if self.motor.stalled:
                self._rest(_STALLED, now)
                return ""
        self._proceed(now)
        return ""

    def _rest(self, status: int, now: float) -> None:
        if status == _PAUSED:
            _, rate_ml_min, volume_ml = self._steps[0]
            delay_s = self._delay_ends_at - now if self._status == _DELAYED else 0.0
            self._steps[0] = (delay_s, rate_ml_min, volume_ml - abs(self.motor.travel_ml(now)))
        self._halt(now)
        self._elapsed_s += now - self._since if self._busy else 0
        self._status, self._delay_ends_at = status, NEVER


def _listed(values: list[float]) -> str:
    return ",".join(f"{value:.5f}" for value in values)
