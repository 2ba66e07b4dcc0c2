"""The rules of dosing that hold for every family. A family's driver adds only its commands."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from devices.errors import DeviceError
from devices.pumps.pump import CounterLost, Load, NoReply, PumpAlarm, PumpError, Reading

STALLED = "The pump stalled.", "Look for a kinked tube or an empty syringe."
CHECK_SETTINGS = "Check its keypad, and its family in the rig file."
_CHECK_POWER = "Check the pump's power supply and its cable."
_SWITCH_OFF = "If it is moving, switch it off."
_SMALLEST_ML = 0.001  # the last digit in the coarsest number format


class Refusal(PumpError):
    """The pump answered a command with an error."""


class OutOfRange(Refusal):
    pass


class Observation(NamedTuple):
    running: bool
    counter_ml: float
    # The cause and remedy, if the motor gave up. Some pumps show it until the next run.
    fault: tuple[str, str] | None = None


class Driver(ABC):
    """Implements `Pump`. It trusts no setting that it has not read back."""

    _overrun_remedy = "Check its mode on its keypad, and test it with water before using it again."

    def __init__(self) -> None:
        self.cautions: list[tuple[str, str]] = []
        self._dose = Load(math.inf, 1)
        self._connected = False
        self._loaded = False
        self._started = False  # a run command went out since the counter was zeroed
        self._open = False  # and we do not yet know how much it delivered
        self._stopped = False
        self._counter_lost = False
        self._seen = Observation(False, math.nan)

    @abstractmethod
    def _set_up(self, diameter_mm: float) -> str:
        """Make a stopped pump ours, and return its model."""

    @abstractmethod
    def _set_dose(self, volume_ml: float, rate_ml_min: float) -> Load:
        """Set and read back a dose on a pump at rest, and zero its counter."""

    @abstractmethod
    def _run(self) -> None:
        """Send the run command, with a single try."""

    @abstractmethod
    def _observe(self) -> Observation: ...

    @abstractmethod
    def _halt(self) -> bool:
        """Send the stop command, then ask. True if the pump is at rest."""

    @abstractmethod
    def release(self) -> None: ...

    def connect(self, diameter_mm: float) -> str:
        self._connected, self.cautions = False, []
        self.stop()  # a pump that may still be moving keeps its watchdog, so it is not released
        self._forget_dose()
        try:
            if not 0.1 <= diameter_mm <= 50:
                cause = f"No pump takes a syringe {diameter_mm:g} mm wide."
                raise PumpError(cause, "Check the rig file.")
            model = self._set_up(diameter_mm)
        except DeviceError:
            with suppress(DeviceError):
                self.release()
            raise
        self._connected = True
        return model

    def load(self, volume_ml: float, rate_ml_min: float) -> Load:
        self._loaded = False
        if not self._connected:
            raise PumpError("The pump has not been set up.", "Reset, to connect to it.")
        if not (_SMALLEST_ML <= volume_ml < 1000 and _SMALLEST_ML <= rate_ml_min < 1000):
            raise PumpError(
                f"The pump cannot be set to {volume_ml:g} ml at {rate_ml_min:g} ml/min.",
                f"Both must be from {_SMALLEST_ML} to 999: "
                "a volume that rounds to 0 would pump without end.",
            )
        if self._observe_surely().running:
            raise PumpError("The pump is already moving.", "Stop it, and check its keypad.")
        self._forget_dose()
        load = self._dose = self._set_dose(volume_ml, rate_ml_min)
        if self._observe_surely()[:2] != (False, 0):
            raise PumpError("The pump is moving, or did not zero its counter.", "Check its keypad.")
        self._loaded = True
        return load

    def start(self) -> None:
        if not self._loaded:
            raise PumpError("No dose is loaded.", "Load one before each start.")
        self._loaded = self._stopped = False
        self._seen = Observation(True, 0)
        self._started = self._open = True
        self._run()

    def read(self) -> Reading:
        running, counter_ml, fault = self._observe_surely()
        if fault and self._started and not self._stopped:
            raise PumpAlarm(*fault)
        too_much_ml = 1.05 * self._dose.volume_ml + 0.005
        overran = running and self._open and counter_ml > too_much_ml
        if overran and self._observe().counter_ml > too_much_ml:  # once may be noise
            self.stop()
            raise PumpAlarm("The pump went past its dose and was stopped.", self._overrun_remedy)
        if self._started and not running and counter_ml == 0:
            # Most pumps do not report a power cut, so a zero cannot be taken for "no liquid".
            raise self._was_reset("The pump lost power, or never got the command to run.")
        if self._counter_lost:
            raise CounterLost(
                "The pump's counter does not show what the last dose delivered.", _CHECK_POWER
            )
        if not running:
            self._open = False
        return Reading(running, counter_ml)

    def stop(self) -> None:
        self._loaded, self._stopped = False, True
        reason, remedy = "", _SWITCH_OFF
        for _ in range(5):
            try:
                if self._halt():
                    return
            except (Refusal, PumpAlarm) as error:  # either may have swallowed the command
                reason, remedy = f" {error.cause}", f"{_SWITCH_OFF} {error.remedy}"
        raise PumpError(f"The pump does not confirm that it has stopped.{reason}", remedy)

    def _observe_surely(self) -> Observation:
        """Few replies have a checksum, so whatever is news must be seen twice in a row."""
        for _ in range(5):
            before, seen = self._seen, self._observe()
            self._seen = seen
            if seen == before or (seen.running and before.running):
                return seen
        raise NoReply("The pump's replies contradict each other.", "Check its cable.")

    def _forget_dose(self) -> None:
        self._started = self._open = self._counter_lost = False

    def _was_reset(self, cause: str) -> PumpAlarm:
        """The alarm for a pump whose counter has been wiped."""
        self._counter_lost |= self._open
        self._loaded = self._started = False
        return (CounterLost if self._counter_lost else PumpAlarm)(cause, _CHECK_POWER)


def ensure(name: str, wanted: float, get: Callable[[], float], put: Callable[[], object]) -> None:
    """Read first, since every set is a write to the pump's non-volatile memory."""
    if same(get(), wanted):
        return
    for _ in range(2):  # noise may have changed a digit, either way
        put()
        if same(held := get(), wanted):
            return
    raise OutOfRange(
        f"The pump holds a {name} of {held:g} after being set to {wanted:g}.", CHECK_SETTINGS
    )


def same(held: float, wanted: float) -> bool:
    return math.isclose(held, wanted, rel_tol=1e-4)


def require_diameter(get: Callable[[], float], diameter_mm: float) -> None:
    if not (same(get(), diameter_mm) or same(get(), diameter_mm)):  # once may be noise
        raise PumpError("The diameter was changed on the pump.", "Reset, to set it up again.")


def find_fastest(refused_ml_min: float, put: Callable[[float], object]) -> float | None:
    """The top rate of a pump that cannot be asked for it. None if the rate was too slow."""
    low, high, fastest = refused_ml_min / 1000, refused_ml_min, None
    for _ in range(12):
        trial = math.sqrt(low * high)
        try:
            put(trial)
            low = fastest = trial
        except OutOfRange:
            high = trial
    return fastest
