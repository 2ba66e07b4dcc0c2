"""The driver for the Ultra command set."""

import re
from contextlib import suppress

from devices.clock import Clock, sleep
from devices.ports import Port
from devices.pumps.driver import (
    CHECK_SETTINGS,
    STALLED,
    Driver,
    Observation,
    OutOfRange,
    Refusal,
    ensure,
    require_diameter,
)
from devices.pumps.link import TRIES, Link, Reply
from devices.pumps.pump import Load, NoReply, PumpError, rate_refused
from devices.pumps.ultra.wire import QUANTITY, ReplyParser, quantity

_VOLUME = r"\d+\.?\d* [munp]l"
_RATE = _VOLUME + "/(?:hr|min|sec|[hms])"
_LOAD_S = 0.25  # a driver for the Legato 110 waits 0.2 s after `load`
_OWN_CABLE = "Give each pump its own cable, at address 0."
_LIMIT = "The pump reached its limit switch.", "Refill the syringe."
_FAULTS = {"*": STALLED, ">*": _LIMIT, "<*": _LIMIT}


class Ultra(Driver):
    """Settings are left to go to the pump's memory, and are written only when they differ.

    With `nvram off`, a power cut would bring back an older target volume, or none at all.
    """

    def __init__(self, clock: Clock, port: Port, address: int = 0) -> None:
        super().__init__()
        name = f"an Ultra or Legato pump at address {address}"
        advice = f"Some leave settings unanswered in a chain. {_OWN_CABLE}" if address else ""
        self._link = Link(clock, port, ReplyParser, name, advice=advice)
        self._clock, self._address, self._diameter_mm = clock, address, 0.0
        self._separator = ""  # between address and command: the manuals differ
        self._answered = False
        self._polling = False  # an XON follows every prompt, until the pump restarts

    def release(self) -> None:
        self._connected = self._loaded = self._polling = False
        self._ask("poll off")

    def _set_up(self, diameter_mm: float) -> str:
        self._polling = False
        self._ask("poll on")
        self._ask("echo off")
        version = self._ask("ver", ".+")
        self._polling = version.checked
        # Not every model knows these. One that is left inside a method refuses what follows.
        for command in ("nvram on", "load qs i"):
            with suppress(Refusal):
                self._ask(command)
        sleep(self._clock, _LOAD_S)
        self._require_one_syringe()
        self._diameter_mm = round(diameter_mm, 3)
        put = f"diameter {self._diameter_mm:g}"
        ensure("diameter", self._diameter_mm, self._diameter, lambda: self._ask(put))
        self._ask("cttime")  # which also ends a ramp
        if self._address:
            cause = "Pumps of this family have been reported to answer unreliably in a chain."
            self.cautions.append((cause, _OWN_CABLE))
        return version.data

    def _require_one_syringe(self) -> None:
        """Refuse a pump that is set to share each volume and rate between several syringes."""
        with suppress(Refusal):  # a model that holds one syringe
            count = re.match(r"\d+", self._ask("gang", ".*").data)
            if count and int(count[0]) > 1:
                raise PumpError(
                    f"The pump is set to share each dose between {count[0]} syringes.",
                    "Set its syringe count to 1, and calibrate the line again.",
                )

    def _set_dose(self, volume_ml: float, rate_ml_min: float) -> Load:
        require_diameter(self._diameter, self._diameter_mm)
        load = Load(float(f"{volume_ml:.4g}"), float(f"{rate_ml_min:.4g}"))
        try:
            self._ensure("irate", load.rate_ml_min, "ml/min")
        except OutOfRange:
            limits = self._ask("irate lim", f"{QUANTITY} to {QUANTITY}").data
            raise rate_refused(volume_ml, rate_ml_min, quantity(limits.split(" to ")[1])) from None
        try:
            self._ensure("tvolume", load.volume_ml, "ml")
        except OutOfRange:  # above the size of the syringe that the last user entered
            self._ensure("svolume", load.volume_ml, "ml")
            self._ensure("tvolume", load.volume_ml, "ml")
        if self._has_target_time():  # it would end the dose early
            self._ask("cttime")
            if self._has_target_time():
                raise PumpError("The pump keeps a target time.", "Clear it on the pump's screen.")
        self._ask("cvolume")  # the target is compared with the running total
        return load

    def _run(self) -> None:
        self._ask("irun", tries=1)

    def _observe(self) -> Observation:
        reply = self._ask("ivolume", _VOLUME)
        running = reply.status in (">", "<")
        return Observation(running, quantity(reply.data), _FAULTS.get(reply.status))

    def _halt(self) -> bool:
        if self._address and not self._answered:
            self._find_separator()
        else:
            with suppress(Refusal):  # as it may be inside a stored method. The prompt decides
                self._ask("stop")
        try:
            return not self._observe().running
        except Refusal:  # inside a stored method it shows no volume, but any prompt tells
            return self._ask("ver", ".+").status not in (">", "<")

    def _find_separator(self) -> None:
        """Try the stop command in both forms, until one is understood."""
        for separator in ("", ":", "", ":"):
            self._separator = separator
            try:
                self._ask("stop", tries=1)
            except (NoReply, Refusal) as error:
                failure = error
            else:
                self._answered = True
                return
        raise failure

    def _diameter(self) -> float:
        return float(self._ask("diameter", r"\d+\.?\d* mm").data.split()[0])

    def _has_target_time(self) -> bool:
        return "not set" not in self._ask("ttime", ".+").data

    def _ensure(self, name: str, value: float, unit: str) -> None:
        def get() -> float:
            held = self._ask(name, (_RATE if "/" in unit else _VOLUME) + "|.* not set.*").data
            return 0.0 if "not set" in held else quantity(held)

        ensure(name, value, get, lambda: self._ask(f"{name} {value:g} {unit}"))

    def _ask(self, command: str, expect: str = "", tries: int = TRIES) -> Reply:
        reply = self._exchange(command, expect, tries)
        if self._polling and not reply.checked:
            self._check_for_restart()
        if _is_error(reply):
            error = OutOfRange if reply.data.startswith("Argument") else Refusal
            raise error(
                f"The pump refused '{command}': {' '.join(reply.data.split())}.", CHECK_SETTINGS
            )
        return reply

    def _check_for_restart(self) -> None:
        """A missing XON is noise, or the only sign that this family gives of a power cut."""
        if not self._exchange("poll", ".*(ON|OFF)").data.endswith("OFF"):
            return
        alarm = self._was_reset("The pump was reset or lost power.")
        self._exchange("stop")  # a setting on its screen makes it start again by itself
        self._exchange("poll on")
        raise alarm

    def _exchange(self, command: str, expect: str = "", tries: int = TRIES) -> Reply:
        def fits(reply: Reply) -> object:
            ours = reply.address == self._address
            return ours and (_is_error(reply) or re.fullmatch(expect, reply.data))

        # `@` skips the slow screen update. Where it goes beside an address is not documented.
        prefix = f"{self._address:02d}{self._separator}" if self._address else "@"
        packet = f"{prefix}{command}\r".replace("@stop", "stop").encode()
        return self._link.ask(packet, fits, lambda reply: reply.data.startswith("Command"), tries)


def _is_error(reply: Reply) -> bool:
    return reply.data.startswith(("Command error", "Argument error"))
