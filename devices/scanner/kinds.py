"""How a scanner tells the time: by pulses throughout, by one trigger, or not at all."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from devices.scanner.pulses import PulseTrain
from devices.scanner.slices import SliceTrain

Pulses = Literal["every", "first", "none"]


@dataclass(frozen=True)
class ScanKind:
    pulses: Pulses = "every"
    pulses_per_volume: int = 1
    # If the computer starts the scan: from its command to the first stored volume.
    start_delay_s: float | None = None

    @property
    def computer_starts(self) -> bool:
        return self.start_delay_s is not None

    def train(
        self, tr_s: float, skip_pulses: int, times: Iterable[float] = ()
    ) -> PulseTrain | None:
        """What numbers the volumes. None if they send no pulses."""
        if self.pulses != "every":
            return None
        if self.pulses_per_volume > 1:
            return SliceTrain(tr_s, self.pulses_per_volume, skip_pulses, times)
        return PulseTrain(tr_s, skip_pulses, times)

    @property
    def time_zero(self) -> str:
        """Where time zero comes from, to follow the words "The first stored volume, from"."""
        if self.pulses == "none":
            return f"the computer's command to start the scan, plus {self.start_delay_s:g} s"
        if self.pulses == "first":
            return "the scanner's one trigger"
        if self.pulses_per_volume > 1:
            return f"the first of each volume's {self.pulses_per_volume} pulses"
        return "the scanner's pulses"

    @property
    def before_arming(self) -> str:
        """What the operator must know before a run is armed, if anything."""
        return "Arming starts the scan: have the scanner waiting for it." * self.computer_starts

    @property
    def when_armed(self) -> str:
        return "pavctl is starting the scan" if self.computer_starts else "Start the scanner"
