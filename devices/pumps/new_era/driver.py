"""The New Era driver. It trusts no setting that it has not read back."""

import math
import re
from contextlib import suppress

from devices.clock import Clock
from devices.ports import Port
from devices.pumps.new_era.wire import TOP_SPEED_MM_MIN, Reply, ReplyParser, number, safe_frame
from devices.pumps.pump import (
    Load,
    NoReply,
    PumpAlarm,
    PumpError,
    Reading,
    flow_ml_min,
    rate_refused,
)

WATCHDOG_S = 5
_REPLY_TIMEOUT_S = 0.25
_NUMBER = r"\d{1,4}(?:\.\d{0,3})?"
_COUNTERS = re.compile(rf"I({_NUMBER})W{_NUMBER}(ML|UL)")
_ALARMS = {
    "A?R": "The pump was reset or lost power.",
    "A?S": "The pump stalled. Look for a kinked tube or an empty syringe.",
    "A?T": "The pump's watchdog stopped it, because it heard nothing from the computer.",
}


class _OutOfRange(PumpError):
    pass


class NewEra:
    """In safe mode every packet has a CRC, and the pump stops itself if the computer dies."""

    def __init__(self, clock: Clock, port: Port, address: int = 0, safe_mode: bool = True) -> None:
        self._clock, self._port, self._address = clock, port, address
        self._safe_mode = safe_mode
        self._checked = False  # replies without a CRC are ignored
        self._diameter = ""
        self._fastest_ml_min: float | None = None
        self._loaded = False

    def connect(self, diameter_mm: float) -> str:
        self._checked = False
        self.stop()
        self._despite_alarm(f"SAF{WATCHDOG_S if self._safe_mode else 0}")
        self._checked = self._safe_mode
        model = self._ask("VER", r"NE\w+V[\d.]+").data
        speed = TOP_SPEED_MM_MIN.get(re.split(r"\D+", model)[1])
        self._fastest_ml_min = flow_ml_min(diameter_mm, speed) if speed else None
        self._diameter = number(diameter_mm)
        self._ensure("PF", "0")  # a returning power supply must not restart a dose
        self._ensure("TRG", "OF")  # nor may noise on the TTL input start one
        self._ensure("DIA", self._diameter)
        # After phase 1 the pump goes on to phase 2, where another study's program may wait.
        for phase, function in (("2", "STP"), ("1", "RAT")):
            self._ensure("PHN", phase)
            self._ensure("FUN", function)
        with suppress(PumpError):  # old firmware lacks it; `load` reads the unit back
            self._ask("VOLML")
        return model

    def load(self, volume_ml: float, rate_ml_min: float) -> Load:
        self._loaded = False
        if not (0.0005 < volume_ml < 1000 and 0 < rate_ml_min < 1000):
            raise PumpError(
                f"The pump cannot be set to {volume_ml:g} ml at {rate_ml_min:g} ml/min. "
                "A volume that rounds to 0 would pump without end."
            )
        if not _same(self._ask("DIA", _NUMBER).data, self._diameter):
            raise PumpError("The diameter was changed on the pump. Reset, to set it up again.")
        per_min, rate_unit = (1, "MM") if rate_ml_min >= 1 else (1000, "UM")
        rate = number(rate_ml_min * per_min)
        try:
            self._ensure("RAT", rate + rate_unit)
        except _OutOfRange:
            raise rate_refused(volume_ml, rate_ml_min, self._fastest_ml_min) from None
        volume_unit = self._ask("VOL", rf"{_NUMBER}[MU]L").data[-2:]
        per_ml = 1 if volume_unit == "ML" else 1000
        volume = number(volume_ml * per_ml)
        self._ensure("VOL", volume, volume_unit)
        self._ensure("DIR", "INF")
        self._ask("CLDINF")
        if self.read() != Reading(running=False, counter_ml=0):
            raise PumpError("The pump is moving, or did not zero its counter. Check its keypad.")
        self._loaded = True
        return Load(float(volume) / per_ml, float(rate) / per_min)

    def start(self) -> None:
        if not self._loaded:
            raise PumpError("No dose is loaded.")
        self._loaded = False
        self._ask("RUN", tries=1)

    def read(self) -> Reading:
        status, counter_ml = self._counter()
        if status == "P":  # also how a stall looks when the reply with its alarm was lost
            raise PumpAlarm("The pump paused part-way: it stalled, or a key was pressed.")
        return Reading(running=status != "S", counter_ml=counter_ml)

    def stop(self) -> None:
        self._loaded = False
        # One STP only pauses, and a later RUN would deliver the remainder.
        for _ in range(5):
            # An alarm swallows the command, and a stopped pump may answer that it does not apply.
            with suppress(PumpAlarm):
                self._ask("STP", tolerate="?NA")
                if self._counter()[0] == "S":
                    return
        raise PumpError("The pump does not confirm that it has stopped.")

    def release(self) -> None:
        self._checked = False
        self._despite_alarm("SAF0")

    def _counter(self) -> tuple[str, float]:
        reply = self._ask("DIS", _COUNTERS.pattern)
        infused, unit = _COUNTERS.findall(reply.data)[0]
        return reply.status, float(infused) / (1 if unit == "ML" else 1000)

    def _despite_alarm(self, command: str) -> None:
        try:
            self._ask(command)
        except PumpAlarm:
            self._ask(command)

    def _ensure(self, name: str, value: str, unit: str = "") -> None:
        """Read first: every set is a write to the pump's non-volatile memory."""
        if _same(self._ask(name, ".+").data, value + unit):
            return
        self._ask(name + value.removesuffix("."))
        if not _same(held := self._ask(name, ".+").data, value + unit):
            raise PumpError(f"The pump holds {name} {held} after being set to {value}{unit}.")

    def _ask(self, command: str, expect: str = "", tries: int = 3, tolerate: str = "") -> Reply:
        """One exchange. Only a command that is harmless to repeat gets more than one try."""
        payload = f"{self._address}{command}".encode()
        # Either mode takes a safe frame, so one is used whenever the mode is not known.
        framed = self._safe_mode or command.startswith(("SAF", "STP", "DIS"))
        for _ in range(tries):
            self._port.read(0)  # whatever is here already does not answer this command
            self._port.write(safe_frame(payload) if framed else payload + b"\r")
            reply = self._await(expect)
            if reply is None or reply.data == "?COM":
                continue
            if reply.status.startswith("A"):
                self._loaded = False
                raise PumpAlarm(_ALARMS.get(reply.status, f"The pump raised {reply.status}."))
            if reply.data.startswith("?") and reply.data != tolerate:
                error = _OutOfRange if reply.data == "?OOR" else PumpError
                raise error(f"The pump refused {command} with {reply.data}.")
            return reply
        raise NoReply(
            f"No reply from a New Era pump at address {self._address} on {self._port.name}. "
            "Check its power, cable, baud rate and address."
        )

    def _await(self, expect: str) -> Reply | None:
        parser, deadline = ReplyParser(), self._clock.now() + _REPLY_TIMEOUT_S
        while self._clock.now() < deadline:
            for reply in parser.feed(self._port.read(deadline)):
                if reply.address != self._address or (self._checked and not reply.checked):
                    continue
                trouble = reply.status.startswith("A") or reply.data.startswith("?")
                if trouble or re.fullmatch(expect, reply.data):
                    return reply
        return None


def _same(held: str, wanted: str) -> bool:
    """Equal as values: the pump may pad a number, or end it with a point."""
    a, b = (re.fullmatch(r"(\d+\.?\d*)(\D*)", text) for text in (held, wanted))
    if a and b:
        return a[2] == b[2] and math.isclose(float(a[1]), float(b[1]))
    return held == wanted
