"""The rig's `[stimulators.NAME]` tables."""

from pydantic import Field

from devices.triggers.settings import TriggerOutput
from labfiles.errors import Refused

LONGEST_INTERVAL_S = 0.5  # pulses further apart are felt, and so counted, as separate stimuli


class Stimulator(TriggerOutput):
    """A device that fires once for each rising edge on one line of a trigger port.

    Its limits have no default, since only the lab knows what its approval allows.
    """

    bit: int = Field(ge=0, le=7)  # the line whose value in a code is 2 ** bit
    width_ms: float = Field(5, ge=1, le=1000)  # of each trigger pulse
    max_pulses: int = Field(ge=1, le=100)  # in one train
    spacing_s: float = Field(ge=1, le=3600)  # from one train's last pulse to the next one's first
    max_per_visit: int = Field(ge=1, le=1000)  # trains, those of the work-up included

    def check_train(self, name: str, pulses: int, interval_s: float) -> None:
        if not 1 <= pulses <= self.max_pulses:
            raise Refused(
                f"A train of {pulses} pulses is outside the rig's limit of {self.max_pulses} "
                f"(stimulators.{name}.max_pulses).",
                "Ask for fewer.",
            )
        shortest_s = 2 * self.width_ms / 1000
        if pulses > 1 and not shortest_s - 1e-9 <= interval_s <= LONGEST_INTERVAL_S:
            raise Refused(
                f"The pulses of {name} cannot come {interval_s:g} s apart.",
                f"Allow from {shortest_s:g} s (twice stimulators.{name}.width_ms) to "
                f"{LONGEST_INTERVAL_S:g} s.",
            )
