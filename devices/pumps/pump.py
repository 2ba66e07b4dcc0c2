"""The one interface that every pump family implements."""

import math
from dataclasses import dataclass
from typing import Protocol

from devices.errors import DeviceError


class PumpError(DeviceError):
    """The pump refused a command, or holds something other than what was set."""


class NoReply(PumpError):
    """No valid reply came. The command may or may not have been carried out."""


class PumpAlarm(PumpError):
    """The pump reported a stall, a power cut or a time-out. It may not say so twice."""


class CounterLost(PumpAlarm):
    """The counter cannot tell what the last dose delivered, so the dose counts in full.

    `read` raises it, also after `stop`, until the next `connect` or `load`.
    """


@dataclass(frozen=True)
class Load:
    """A dose as the pump holds it, after rounding to its number format."""

    volume_ml: float
    rate_ml_min: float

    @property
    def duration_s(self) -> float:
        return 60 * self.volume_ml / self.rate_ml_min


@dataclass(frozen=True)
class Reading:
    running: bool
    counter_ml: float  # since the last `load`; from motor travel, not a measured flow


class Pump(Protocol):
    """Every call ends within seconds, and fails with a `DeviceError`."""

    cautions: list[tuple[str, str]]  # cause and remedy of each weakness that `connect` found

    def connect(self, diameter_mm: float) -> str:
        """Stop the pump, set and read back all that affects a dose, and return its model.

        If that fails, a pump that has stopped is released.
        """

    def load(self, volume_ml: float, rate_ml_min: float) -> Load:
        """Set and read back one finite dose, and zero the counter. Moves no liquid."""

    def start(self) -> None:
        """Send the run command for the loaded dose, once. Another start needs another load."""

    def read(self) -> Reading:
        """Ask for the state, which also feeds a watchdog. Raises `PumpAlarm` on a stall."""

    def stop(self) -> None:
        """Halt, discard what is left of the dose, and return once the pump confirms it."""

    def release(self) -> None:
        """Leave a stopped pump fit for its keypad and for other programs."""


def flow_ml_min(diameter_mm: float, speed_mm_min: float) -> float:
    return math.pi / 4 * diameter_mm**2 * speed_mm_min / 1000


def rate_refused(volume_ml: float, rate_ml_min: float, fastest_ml_min: float | None) -> PumpError:
    """The error for a rate outside the range of this pump and syringe."""
    cause = f"The pump cannot do {rate_ml_min:.4g} ml/min with this syringe."
    if fastest_ml_min and rate_ml_min > fastest_ml_min:
        return PumpError(
            f"{cause} Its fastest is {fastest_ml_min:.3g} ml/min, so {volume_ml:.3g} ml takes "
            f"at least {60 * volume_ml / fastest_ml_min:.2f} s.",
            "Lower the protocol's rate, or fit a wider syringe.",
        )
    return PumpError(cause, "Change the protocol's rate, or the syringe.")
