"""The New Era driver."""

import re
from contextlib import suppress

from devices.clock import Clock
from devices.ports import Port
from devices.pumps.driver import (
    CHECK_SETTINGS,
    STALLED,
    Driver,
    Observation,
    OutOfRange,
    Refusal,
    find_fastest,
    require_diameter,
)
from devices.pumps.link import TRIES, Link, Reply
from devices.pumps.new_era.wire import VOLUME_UNITS_ML, ReplyParser, number, safe_frame
from devices.pumps.pump import Load, PumpAlarm, PumpError, rate_refused

WATCHDOG_S = 5
_NUMBER = r"\d{1,4}(?:\.\d{0,3})?"
_COUNTERS = rf"I{_NUMBER}W{_NUMBER}[MU]L"
_NO_STALL_ALARM = (
    "This model may have no stall detection. A dose into a blocked tube would count as given.",
    "Clamp the tube during a dose of water. If no alarm comes, check the flow before each run.",
)
_ALARMS = {
    "A?S": STALLED,
    "A?T": (
        "The pump's watchdog stopped it, because it heard nothing from the computer.",
        "Check its cable.",
    ),
}


class NewEra(Driver):
    """The driver of New Era pumps.

    In safe mode every packet has a CRC, and the pump stops itself if the computer dies.
    """

    def __init__(self, clock: Clock, port: Port, address: int = 0, safe_mode: bool = True) -> None:
        super().__init__()
        self._link = Link(clock, port, ReplyParser, f"a New Era pump at address {address}")
        self._address, self._safe_mode = address, safe_mode
        self._diameter_mm = 0.0

    def release(self) -> None:
        self._connected = self._loaded = False
        self._set_watchdog(0)

    def _set_up(self, diameter_mm: float) -> str:
        self._set_watchdog(WATCHDOG_S if self._safe_mode else 0)
        model = self._ask("VER", r"\w.*V\d.*").data
        self._diameter_mm = float(number(diameter_mm))
        self._ensure("PF", "0")  # a returning power supply must not restart a dose
        try:
            self._ensure("TRG", "OF")  # nor may noise on the TTL input start one
        except Refusal:  # old firmware cannot switch the input off, but can make it stop only
            self._ensure("TRG", "SP")
        self._ensure("DIA", number(diameter_mm))
        # After phase 1 the pump goes on to phase 2, where another study's program may wait.
        for phase, function in (("2", "STP"), ("1", "RAT")):
            self._ensure("PHN", phase)
            self._ensure("FUN", function)
        with suppress(Refusal):  # old firmware lacks it; each dose reads the unit back
            self._ask("VOLML")
        if re.match(r"NE5\d\dV", model):  # the series that is sold with and without it
            self.cautions.append(_NO_STALL_ALARM)
            return f"{model} (may have no stall detection)"
        return model

    def _set_dose(self, volume_ml: float, rate_ml_min: float) -> Load:
        require_diameter(lambda: float(self._ask("DIA", _NUMBER).data), self._diameter_mm)
        self._ensure("PHN", "1")  # the settings below go to whichever phase is selected
        rate = _rate(rate_ml_min)
        try:
            self._ensure("RAT", rate)
        except OutOfRange:
            fastest = find_fastest(rate_ml_min, lambda trial: self._ask("RAT" + _rate(trial)))
            raise rate_refused(volume_ml, rate_ml_min, fastest) from None
        unit = self._ask("VOL", rf"{_NUMBER}[MU]L").data[-2:]
        volume = number(volume_ml / VOLUME_UNITS_ML[unit])
        self._ensure("VOL", volume, unit)
        self._ensure("DIR", "INF")
        self._ask("CLDINF")
        per_ml = 1 if rate.endswith("MM") else 1000
        return Load(float(volume) * VOLUME_UNITS_ML[unit], float(rate[:-2]) / per_ml)

    def _run(self) -> None:
        self._ask("RUN", tries=1)

    def _observe(self) -> Observation:
        reply = self._ask("DIS", _COUNTERS)
        if reply.status == "P":  # also how a stall looks when the reply with its alarm was lost
            self._loaded = False
            raise PumpAlarm(
                "The pump paused part-way: it stalled, or a key was pressed.", STALLED[1]
            )
        infused = float(reply.data[1 : reply.data.index("W")])
        return Observation(reply.status != "S", infused * VOLUME_UNITS_ML[reply.data[-2:]])

    def _halt(self) -> bool:
        # One STP only pauses, and a later RUN would deliver the remainder.
        with suppress(Refusal):  # a stopped pump may answer that it does not apply
            if self._ask("STP").status != "S":
                return False
        return self._ask("DIS", _COUNTERS).status == "S"

    def _set_watchdog(self, timeout_s: int) -> None:
        with suppress(PumpAlarm):  # which swallows the command
            self._ask(f"SAF{timeout_s}")
        self._ensure("SAF", str(timeout_s))

    def _ensure(self, name: str, value: str, unit: str = "") -> None:
        """Read first, since every set is a write to the pump's non-volatile memory."""
        if _same(self._ask(name, ".+").data, value + unit):
            return
        for _ in range(2):  # in basic mode, noise may have changed a digit
            self._ask(name + value.removesuffix("."))
            if _same(held := self._ask(name, ".+").data, value + unit):
                return
        raise PumpError(
            f"The pump holds {name} {held} after being set to {value}{unit}.", CHECK_SETTINGS
        )

    def _ask(self, command: str, expect: str = "", tries: int = TRIES) -> Reply:
        payload = f"{self._address}{command}".encode()
        # Either mode takes a safe frame, so one is used whenever the mode may not be ours.
        framed = self._safe_mode or command.startswith(("SAF", "STP", "DIS"))
        needs_crc = self._safe_mode and self._connected

        def fits(reply: Reply) -> object:
            if reply.address != self._address or (needs_crc and not reply.checked):
                return False
            return (
                reply.status[0] == "A" or reply.data[:1] == "?" or re.fullmatch(expect, reply.data)
            )

        packet = safe_frame(payload) if framed else payload + b"\r"
        reply = self._link.ask(packet, fits, lambda reply: reply.data in ("?", "?COM"), tries)
        if reply.status == "A?R":
            raise self._was_reset("The pump was reset or lost power.")
        if reply.status[0] == "A":
            self._loaded = False
            other = f"The pump raised alarm {reply.status}.", "Look that up in its manual."
            raise PumpAlarm(*_ALARMS.get(reply.status, other))
        if reply.data.startswith("?"):
            error = OutOfRange if reply.data == "?OOR" else Refusal
            raise error(f"The pump refused {command} with {reply.data}.", CHECK_SETTINGS)
        return reply


def _rate(rate_ml_min: float) -> str:
    return number(rate_ml_min) + "MM" if rate_ml_min >= 1 else number(rate_ml_min * 1000) + "UM"


def _same(held: str, wanted: str) -> bool:
    """Equal as values: the pump may pad a number, or end it with a point."""
    a, b = (re.fullmatch(r"(\d+\.?\d*)(\D*)", text) for text in (held, wanted))
    return (a[2] == b[2] and float(a[1]) == float(b[1])) if a and b else held == wanted
