"""The Chemyx driver. Address 0 is a pump with one channel; 1 and 2 are a dual pump's."""

import math
import re
from contextlib import suppress

from devices.clock import NEVER, Clock
from devices.ports import Port
from devices.pumps.chemyx.wire import ReplyParser
from devices.pumps.driver import (
    CHECK_SETTINGS,
    STALLED,
    Driver,
    Observation,
    OutOfRange,
    Refusal,
    ensure,
    require_diameter,
    same,
)
from devices.pumps.link import TRIES, Link, Reply
from devices.pumps.pump import Load, PumpError, rate_refused

_TIMEOUT_S = 0.5  # the maker's own client allows 0.4 s
_LISTING_S = 0.3  # what the parameters of two channels take on top, at 9600 baud
_BASIC_MODE = "Keep its screen in Basic Mode."
_NUMBER = r"-?\d+\.?\d*"
_UNKNOWN = re.compile("not recognized|invalid|bad command", re.IGNORECASE)
_STOPPED, _RUNNING, _PAUSED, _DELAYED, _STALLED, _ERROR = "012345"
_FAULTS = {
    _PAUSED: ("The pump was paused on its screen.", "Keep off its screen during a run."),
    _STALLED: STALLED,
    _ERROR: ("The pump reports an error.", "Look at its screen."),
}
_SHOWN_AS = {
    "units": "unit",
    "diameter": "dia",
    "rate": "rate",
    "volume": "volume",
    "delay": "delay",
}


class Chemyx(Driver):
    """A bare `start` runs both channels, so address 0 needs proof that there is only one."""

    _overrun_remedy = _BASIC_MODE

    def __init__(self, clock: Clock, port: Port, address: int = 0) -> None:
        super().__init__()
        name = f"channel {address} of a Chemyx pump" if address else "a Chemyx pump"
        self._link = Link(clock, port, ReplyParser, name, _TIMEOUT_S)
        self._clock, self._prefix = clock, f"{address} " if address else ""
        self._status_command = "pump status"
        self._diameter_mm = 0.0
        # No command zeroes the counter: it shows the last dose until the next one starts.
        self._stale_ml: float | None = None
        self._acknowledged_at = NEVER
        self._last_seen = (_STOPPED, 0.0)

    def release(self) -> None:
        self._connected = self._loaded = False

    def _set_up(self, diameter_mm: float) -> str:
        with suppress(Refusal):
            self._ask("echo on", ".*")  # so that each reply says what it answers
        self._require_one_channel(self._status_command)
        self._diameter_mm, self._stale_ml = round(diameter_mm, 3), None
        self._ensure("units", 0)
        self._ensure("diameter", self._diameter_mm)
        if self._status_command == "status":
            cause = "With this firmware the screen decides whether a dose or a stored program runs."
            self.cautions.append((cause, _BASIC_MODE))
        return f"Chemyx, channel {self._prefix.strip()}" if self._prefix else "Chemyx"

    def _require_one_channel(self, *status_commands: str) -> None:
        """Refuse a dual pump at address 0.

        A single one refuses a channel on every try, and silence proves nothing.
        """
        for command in () if self._prefix else status_commands:
            with suppress(Refusal):
                self._ask(f"1 {command}", r"\d")
                raise PumpError(
                    "This Chemyx pump has two channels, and address 0 would start both.",
                    "Give the line's channel, 1 or 2, as its address in the rig file.",
                )

    def _set_dose(self, volume_ml: float, rate_ml_min: float) -> Load:
        status, counter_ml = self._last_seen
        if status != _STOPPED:  # from a pause, `start` would deliver the remainder
            self.stop()
            counter_ml = self._dispensed_ml()
        load = Load(round(volume_ml, 3), round(rate_ml_min, 3))
        if load != self._dose:  # set before looking, so that the slow list is read only once
            self._set("rate", load.rate_ml_min)
            self._set("volume", load.volume_ml)
        held = self._parameters()
        if not same(held["diameter"], self._diameter_mm):
            require_diameter(lambda: self._parameters()["diameter"], self._diameter_mm)
        if held["units"] != 0:
            self._ensure("units", 0)
            held, counter_ml = self._parameters(), self._dispensed_ml()
        self._set_all({"rate": load.rate_ml_min, "volume": load.volume_ml, "delay": 0}, held)
        self._acknowledged_at, self._stale_ml = NEVER, counter_ml
        return load

    def _set_all(self, wanted: dict[str, float], held: dict[str, float]) -> None:
        """One read-back serves for all, since the list of parameters is slow to send."""
        for attempt in range(3):  # noise may have changed a digit
            wrong = [name for name in wanted if not same(held[name], wanted[name])]
            if not wrong:
                return
            if attempt and "rate" in wrong:  # a value out of range gets no error
                command = "read limit parameter" + (" 0" if self._prefix else "")  # 0 is basic mode
                limits = self._ask(command, rf"{_NUMBER}(\s+{_NUMBER}){{3}}")
                fastest, slowest = map(float, limits.split()[:2])
                if not slowest <= wanted["rate"] <= fastest:
                    raise rate_refused(wanted["volume"], wanted["rate"], fastest)
            if attempt < 2:
                for name in wrong:
                    self._set(name, wanted[name])
                held = self._parameters()
        raise OutOfRange(
            f"The pump does not take a {wrong[0]} of {wanted[wrong[0]]:g}.", CHECK_SETTINGS
        )

    def _run(self) -> None:
        # `start 0` picks basic mode whatever the screen shows. Old firmware has no such choice.
        command = "start 0" if self._status_command == "pump status" else "start"
        self._ask(command, "Pump (start|delay).*", tries=1)
        self._acknowledged_at = self._clock.now()

    def _observe(self) -> Observation:
        status, counter_ml = self._last_seen = self._status(), self._dispensed_ml()
        running = status in (_RUNNING, _DELAYED)
        since_start_s = self._clock.now() - self._acknowledged_at
        if running or since_start_s > 0.9 * self._dose.duration_s:
            self._stale_ml = None
        if counter_ml == self._stale_ml:
            # It is too early for this to be the new dose, so the pump has yet to get going.
            starting = since_start_s >= 0 and status == _STOPPED and not self._stopped
            return Observation(starting, 0.0, _FAULTS.get(status))
        return Observation(running, counter_ml, _FAULTS.get(status))

    def _halt(self) -> bool:
        self._ask("stop", "Pump stop.*|")
        if self._clock.now() - self._acknowledged_at < 0.9 * self._dose.duration_s:
            self._acknowledged_at = NEVER  # so the last dose's count can never pass for this one's
        return self._status() not in (_RUNNING, _PAUSED, _DELAYED)

    def _status(self) -> str:
        try:
            return self._ask(self._status_command, "[0-5]")
        except Refusal:
            if self._connected:
                raise
        other = "status" if self._status_command == "pump status" else "pump status"
        try:
            status, self._status_command = self._ask(other, "[0-5]"), other
        except Refusal:  # a dual pump may give no status without a channel
            self._require_one_channel("pump status", "status")
            raise
        return status

    def _dispensed_ml(self) -> float:
        reply = self._ask("dispensed volume", f"dispensed volume = {_NUMBER}")
        return abs(float(reply.split()[-1]))

    def _parameters(self) -> dict[str, float]:
        """A list of steps, or a value that is missing, is NaN and so equals nothing."""
        text = self._ask("view parameter", r"(?s)(?=.*dia\w* = )(?=.*volume = ).*")
        if self._prefix or "Pump 2" in text:  # a dual pump lists both channels, under headings
            blocks = dict(re.findall(r"(?s)Pump (\d):(.*?)(?=Pump \d:|$)", text))
            text = blocks.get(self._prefix.strip(), "") if len(blocks) == 2 else ""
        found = dict(re.findall(rf"(?m)^(unit|dia|rate|volume|delay)\w* = ({_NUMBER})$", text))
        return {name: float(found.get(shown, math.nan)) for name, shown in _SHOWN_AS.items()}

    def _ensure(self, name: str, value: float) -> None:
        ensure(name, value, lambda: self._parameters()[name], lambda: self._set(name, value))

    def _set(self, name: str, value: float) -> None:
        """Send a setting. A dual pump answers a value out of range with the echo alone."""
        self._ask(f"set {name} {value:g}", f"{name[:3]}.* = .*|")

    def _ask(self, command: str, expect: str, tries: int = TRIES) -> str:
        listing = command == "view parameter"  # which is for the whole pump
        command = command if listing else self._prefix + command

        def text(reply: Reply) -> str:
            """The reply without our echo. Another command's echo stays, and spoils the match."""
            first, _, rest = reply.data.partition("\n")
            return rest if first == command else reply.data

        def refused(reply: Reply) -> object:
            return _UNKNOWN.search(text(reply).partition("\n")[0])

        def fits(reply: Reply) -> object:
            if re.match(r"\d [a-z]", text(reply)):  # the other channel's
                return False
            return refused(reply) or re.fullmatch(expect, text(reply))

        reply = self._link.ask(f"{command}\r".encode(), fits, refused, tries, listing * _LISTING_S)
        if refused(reply):
            hint = "A pump with one channel has address 0." if self._prefix else CHECK_SETTINGS
            raise Refusal(f"The pump does not know the command '{command}'.", hint)
        return text(reply)
