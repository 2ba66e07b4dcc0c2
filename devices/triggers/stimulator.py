"""The rig's `[stimulators.NAME]` tables."""

from pydantic import Field

from devices.triggers.settings import TriggerOutput


class Stimulator(TriggerOutput):
    """A device that fires once for each rising edge on one line of a trigger port."""

    bit: int = Field(ge=0, le=7)  # the line whose value in a code is 2 ** bit
    width_ms: float = Field(5, ge=1, le=1000)  # of each trigger pulse
