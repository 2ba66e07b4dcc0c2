"""A pump with the Ultra command set at the level of bytes, with a Pump 11 Elite's speeds."""

import re
from collections.abc import Callable
from copy import deepcopy
from datetime import datetime
from functools import partial

from devices.pumps.chain import Rejection
from devices.pumps.line_emulator import LineEmulator
from devices.pumps.motor import Motor
from devices.pumps.ultra.settings import Settings, bad_argument, bad_command, shown
from devices.pumps.ultra.wire import XON

_DIRECTIONS = {"i": 1, "w": -1}
_NEED_QUICK_START = (
    "irun", "wrun", "rrun", "run", "irate", "wrate", "iramp", "wramp", "tvolume", "ctvolume",
    "ttime", "cttime", "diameter", "svolume", "syrmanu", "gang", "ivolume", "wvolume", "cvolume",
    "civolume", "cwvolume",
)  # fmt: skip
_NEED_REST = ("diameter", "svolume", "syrmanu", "load")
_CHANGE_A_RUN = ("irate", "wrate", "tvolume", "ttime")
_TICKS_PER_S = 56_000_000
_LEAVE_METHOD_S = 0.2


class UltraEmulator(LineEmulator):
    """A target is compared with the running total, and `*` shows until the next run.

    A ramp runs at its mean rate, which gives the right volume and time. With a `method`, the pump
    was left in that stored program, and takes 0.2 s to leave it. With `silent_when_chained`, a
    pump whose address is not 0 sets and clears without a reply.
    """

    def __init__(
        self,
        address: int = 0,
        motor: Motor | None = None,
        method: str = "",
        silent_when_chained: bool = False,
    ) -> None:
        super().__init__(address, motor)
        self.settings = Settings(mode=method) if method else Settings()
        self._silent_when_chained, self._quick_start_at = silent_when_chained, 0.0
        self.restarts_after_power_cut = False  # an option on the pump's screen
        self._stored: Settings | None = None  # what the memory holds while writing to it is off
        self._switches = {"poll": False, "echo": False}
        self._prompt, self._direction, self._rate_ml_min = ":", 1, 0.0
        self._times_s = {1: 0.0, -1: 0.0}
        self._date = "01/01/24 12:00:00 AM"
        self._now = 0.0
        self._commands = self._command_table()
        self._words = {name[:n]: name for name in self._commands for n in range(4, len(name))}

    def power_cycle(self, now: float) -> None:
        self._catch_up(now)
        restart = self.motor.running and self.restarts_after_power_cut
        super().power_cycle(now)
        if self._stored:
            vars(self.settings).update(vars(self._stored))
        self._stored, self._prompt, self._now = None, ":", now
        self._switches, self._times_s = {"poll": False, "echo": False}, {1: 0.0, -1: 0.0}
        if restart:
            self._move(self._direction)

    def _command_table(self) -> dict[str, Callable[[str], str]]:
        settings = self.settings
        table: dict[str, Callable[[str], str]] = {
            "": lambda _: "", "address": self._set_address, "nvram": self._nvram,
            "ver": lambda _: "11 ELITE I/W Single 3.0.4", "version": self._version,
            "time": self._set_date, "status": self._status, "crate": self._current_rate,
            "stop": self._stop, "stp": self._stop, "rrun": lambda _: self._run(-self._direction),
            "run": lambda _: self._stop("") if self.motor.running else self._run(self._direction),
            "cvolume": partial(self._clear_volume, (1, -1)),
            "ctime": partial(self._clear_time, (1, -1)),
            "poll": partial(self._switch, "poll"), "echo": partial(self._switch, "echo"),
            "force": partial(settings.percentage, "force"),
            "dim": partial(settings.percentage, "dim"),
            "gang": settings.gang,
            "load": self._load, "diameter": settings.diameter, "svolume": settings.svolume,
            "syrmanu": settings.syrmanu, "tvolume": settings.tvolume, "ctvolume": settings.ctvolume,
            "ttime": settings.ttime, "cttime": settings.cttime,
        }  # fmt: skip
        for letter, direction in _DIRECTIONS.items():
            table[f"{letter}run"] = partial(self._run, direction)
            table[f"{letter}rate"] = partial(settings.rate, direction)
            table[f"{letter}ramp"] = partial(settings.ramp, direction)
            table[f"{letter}volume"] = partial(self._volume, direction)
            table[f"{letter}time"] = partial(self._time, direction)
            table[f"c{letter}volume"] = partial(self._clear_volume, (direction,))
            table[f"c{letter}time"] = partial(self._clear_time, (direction,))
        return table

    def _answer(self, line: str, now: float) -> str:
        pattern = r"^[ @]*(\d{0,2}):?[ @]*(\S*)\s*(.*)"
        address, word, argument = re.findall(pattern, line.lower(), re.DOTALL)[0]
        if int(address or 0) != self.address:
            return ""
        echo = line + "\r" if self._switches["echo"] else ""
        self._now = now
        try:
            text = self._carry_out(self._words.get(word, word), " ".join(argument.split()))
        except Rejection as rejection:
            text = str(rejection)
        sets_or_clears = not text and (argument or word.startswith("c"))
        if self._silent_when_chained and self.address and sets_or_clears:
            return ""
        number = f"{self.address:02d}" if self.address or address else ""
        lines = "".join(f"\n{number and number + ':'}{line}\r" for line in text.splitlines())
        return f"{echo}{lines}\n{number}{self._prompt}{XON if self._switches['poll'] else ''}"

    def _carry_out(self, name: str, argument: str) -> str:
        if name not in self._commands:
            raise bad_command("Unknown command")
        quick_start = self.settings.quick_start and self._now >= self._quick_start_at
        if name in _NEED_QUICK_START and not quick_start:
            raise bad_command("Not applicable outside Quick Start")
        if argument and name in _NEED_REST and self.motor.running:
            raise bad_command("Not applicable while running")
        text = self._commands[name](argument)
        if not text and (name in _CHANGE_A_RUN or name.startswith("c")):
            if self.motor.running:
                self._move(self._direction)
            elif self._prompt == "T*":
                self._prompt = ":"
        return text

    def _load(self, argument: str) -> str:
        if argument and not self.settings.quick_start:
            self._quick_start_at = self._now + _LEAVE_METHOD_S
        return self.settings.load(argument)

    def _wake(self, now: float) -> str:
        self._halt(now)
        self._prompt = "*" if self.motor.stalled else "T*"
        number = f"{self.address:02d}" if self.address else ""
        return "" if self._switches["poll"] else f"\n{number}{self._prompt}"

    def _halt(self, now: float) -> None:
        self._times_s[self._direction] = self._elapsed_s(self._direction, now)
        super()._halt(now)

    def _elapsed_s(self, direction: int, now: float) -> float:
        moving_ml = max(direction * self.motor.travel_ml(now), 0)
        return self._times_s[direction] + (60 * moving_ml / self._rate_ml_min if moving_ml else 0)

    def _run(self, direction: int, argument: str = "") -> str:
        if self.settings.mode == ("w" if direction == 1 else "i"):
            raise bad_command("Not applicable in this mode")
        if not self.motor.running or direction != self._direction:
            self._move(direction)
        return ""

    def _move(self, direction: int) -> None:
        self._halt(self._now)
        settings, ramp = self.settings, self.settings.ramps.get(direction)
        rate_ml_min = sum(ramp) / 2 if ramp else settings.rates_ml_min[direction]
        left_ml = []
        if settings.target_ml:
            left_ml.append(settings.target_ml - self._counters_ml[direction])
        if settings.target_s:
            left_ml.append((settings.target_s - self._times_s[direction]) * rate_ml_min / 60)
        self._direction, self._rate_ml_min, self._prompt = direction, rate_ml_min, "T*"
        if min(left_ml, default=1) > 1e-12:
            self.motor.run(self._now, direction * rate_ml_min, min(left_ml, default=None))
            self._prompt = ">" if direction == 1 else "<"

    def _stop(self, argument: str) -> str:
        self._halt(self._now)
        self._prompt = "*" if self._prompt == "*" else ":"
        return ""

    def _volume(self, direction: int, argument: str) -> str:
        return shown(self._counter_ml(direction, self._now))

    def _time(self, direction: int, argument: str) -> str:
        return f"{self._elapsed_s(direction, self._now):g} seconds"

    def _clear_volume(self, directions: tuple[int, ...], argument: str) -> str:
        for direction in directions:
            self._clear_counter(direction, self._now)
        return ""

    def _clear_time(self, directions: tuple[int, ...], argument: str) -> str:
        for direction in directions:
            self._times_s[direction] -= self._elapsed_s(direction, self._now)
        return ""

    def _current_rate(self, argument: str) -> str:
        if not self.motor.running:
            raise bad_command("Not applicable while stopped")
        verb = "Infusing" if self._direction == 1 else "Withdrawing"
        return f"{verb} at {shown(self._rate_ml_min)}/min"

    def _status(self, argument: str) -> str:
        letter, running = "i" if self._direction == 1 else "w", self.motor.running
        rate_fl_s = self._rate_ml_min / 60 * 1e12 if running else 0
        ticks = self._elapsed_s(self._direction, self._now) * _TICKS_PER_S
        volume_fl = self._counter_ml(self._direction, self._now) * 1e12
        stall, target = "S" if self._prompt == "*" else ".", "T" if self._prompt == "T*" else "."
        flags = f"{letter.upper() if running else letter}.{stall}.{letter.upper()}{target}"
        return f"{rate_fl_s:.0f} {ticks:.0f} {volume_fl:.0f} {flags}"

    def _switch(self, name: str, argument: str) -> str:
        if not argument:
            title = "Echo" if name == "echo" else "Polling mode"
            return f"{title} is {'ON' if self._switches[name] else 'OFF'}"
        if argument not in ("on", "off"):
            raise bad_argument(argument)
        self._switches[name] = argument == "on"
        return ""

    def _nvram(self, argument: str) -> str:
        if argument not in ("on", "off", "none"):
            raise bad_argument(argument)
        self._stored = None if argument == "on" else self._stored or deepcopy(self.settings)
        return ""

    def _set_address(self, argument: str) -> str:
        if not argument:
            return f"Pump address is {self.address}"
        if not re.fullmatch(r"\d\d?", argument):
            raise bad_argument(argument)
        self.address = int(argument)
        return f"Pump address set to {self.address}"

    def _version(self, argument: str) -> str:
        return f"Firmware:      v3.0.4\nPump address:  {self.address}\nSerial number: EMULATED"

    def _set_date(self, argument: str) -> str:
        if argument:
            try:
                date = datetime.strptime(argument, "%m/%d/%y %H:%M:%S")
            except ValueError:
                raise bad_argument(argument) from None
            half = "AM" if date.hour < 12 else "PM"
            self._date = f"{date:%m/%d/%y} {date.hour % 12 or 12}:{date:%M:%S} {half}"
        return self._date
