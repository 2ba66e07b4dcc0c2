"""The Model 22 driver."""

import re

from devices.clock import Clock
from devices.ports import Port
from devices.pumps.driver import (
    CHECK_SETTINGS,
    STALLED,
    Driver,
    Observation,
    OutOfRange,
    Refusal,
    ensure,
    find_fastest,
    require_diameter,
)
from devices.pumps.link import TRIES, Link, Reply
from devices.pumps.model22.wire import ReplyParser, rounded
from devices.pumps.pump import Load, PumpError, rate_refused

_NUMBER = r"\d{0,4}\.\d{1,4}"
_HEEDS_A_TARGET = re.compile(r"(?!.*PHD)\D*(11|22)(?!\d)", re.IGNORECASE)  # by its version


class Model22(Driver):
    """Rates are always in ml/min, since on a Pump 11 volumes follow the rate's unit."""

    def __init__(self, clock: Clock, port: Port, address: int = 0) -> None:
        super().__init__()
        self._link = Link(clock, port, ReplyParser, f"a Model 22 pump at address {address}")
        self._address, self._diameter_mm = address, 0.0

    def release(self) -> None:
        self._connected = self._loaded = False
        self._ask("KEY")

    def _set_up(self, diameter_mm: float) -> str:
        version = self._known_version()
        self._diameter_mm = rounded(round(diameter_mm, 2))  # a Pump 11 drops a third decimal
        self._ensure("diameter", "DIA", "MMD", self._diameter_mm)
        return f"Model 22 protocol, {version}"

    def _known_version(self) -> str:
        """A PHD 2000 takes these commands too, and no command shows whether it heeds a target."""
        for _ in range(2):  # once may be noise
            reply = self._ask("VER", ".+")
            if _HEEDS_A_TARGET.match(reply.data) and not reply.padded:
                return reply.data
        raise PumpError(
            f"This pump ('{reply.data}') cannot be shown to end a dose by itself. A PHD 2000, for "
            "one, ignores its target volume unless its keypad was put in Volume mode.",
            "Use a Model 22, a Pump 11 or 11 Plus, or a pump of another family.",
        )

    def _set_dose(self, volume_ml: float, rate_ml_min: float) -> Load:
        require_diameter(lambda: self._number("DIA"), self._diameter_mm)
        load = Load(_readable(volume_ml), _readable(rate_ml_min))
        try:
            if self._unit() != "ML/M":
                self._ask(f"MLM{load.rate_ml_min:g}")
            self._ensure("rate", "RAT", "MLM", load.rate_ml_min)
        except OutOfRange:
            fastest = find_fastest(rate_ml_min, lambda trial: self._ask(f"MLM{_readable(trial):g}"))
            raise rate_refused(volume_ml, rate_ml_min, fastest and _readable(fastest)) from None
        if self._unit() != "ML/M":
            raise Refusal("The pump does not keep its rate in ml/min.", "Check its keypad.")
        self._ensure("target volume", "TAR", "MLT", load.volume_ml)
        self._ask("CLV")  # the target is compared with the running total
        return load

    def _run(self) -> None:
        if self._ask("RUN", tries=1).status == "<":  # a Pump 11 keeps its last direction
            self.stop()
            raise Refusal("The pump ran backwards and was stopped.", "Set it to infuse.")

    def _observe(self) -> Observation:
        reply = self._ask("VOL", _NUMBER)
        fault = STALLED if reply.status == "*" else None
        return Observation(reply.status in "<>", float(reply.data), fault)

    def _halt(self) -> bool:
        self._ask("STP")
        return not self._observe().running

    def _unit(self) -> str:
        return self._ask("RNG", "[MU]L/[MH].*").data[:4]

    def _number(self, query: str) -> float:
        return float(self._ask(query, _NUMBER).data)

    def _ensure(self, name: str, query: str, command: str, value: float) -> None:
        ensure(name, value, lambda: self._number(query), lambda: self._ask(f"{command}{value:g}"))

    def _ask(self, command: str, expect: str = "", tries: int = TRIES) -> Reply:
        def fits(reply: Reply) -> object:
            return reply.address == self._address and re.fullmatch(rf"\?|OOR|{expect}", reply.data)

        packet = f"{self._address or ''}{command}\r".encode()
        reply = self._link.ask(packet, fits, lambda reply: reply.data == "?", tries)
        if reply.data == "OOR":
            raise OutOfRange(f"The pump refused {command} as out of range.", CHECK_SETTINGS)
        if reply.data == "?":
            raise Refusal(f"The pump does not know {command}.", "Check its family in the rig file.")
        return reply


def _readable(value: float) -> float:
    """The nearest value that the pump both keeps and shows in full."""
    return rounded(round(value, 3))
