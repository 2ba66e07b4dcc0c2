"""The rig's `[stimulators.NAME]` tables."""

from typing import Literal, Self

from pydantic import Field, model_validator

from devices.triggers.settings import (
    MMBT_PULSE_S,
    MMBT_TOO_LONG,
    TriggerOutput,
    busy_s,
    may_hold_bytes,
)
from labfiles.errors import Refused

LONGEST_INTERVAL_S = 0.5  # pulses further apart are felt, and so counted, as separate stimuli


class Stimulator(TriggerOutput):
    """A device that is fired by one line of a trigger port.

    Its limits have no default, since only the lab knows what its approval allows.
    """

    bit: int = Field(ge=0, le=7)  # the line whose value in a code is 2 ** bit
    # "edge" fires once as its line rises. "level" acts while the line is high, as a valve does.
    fires_on: Literal["edge", "level"] | None = None
    width_ms: float = Field(5, ge=1, le=1000)  # of each trigger pulse
    max_pulses: int = Field(ge=1, le=100)  # in one train
    spacing_s: float = Field(ge=1, le=3600)  # from one train's last pulse to the next one's first
    max_per_visit: int = Field(ge=1, le=1000)  # trains, those of the work-up included

    @model_validator(mode="after")
    def _suits_its_box(self) -> Self:
        if self.fires_on == "level" and self.kind != "xid":
            raise ValueError(
                'with fires_on = "level", a crash during a pulse would leave it on. Use a box '
                'that ends the pulse itself: a Cedrus c-pod, with kind = "xid"'
            )
        if self.model == "mmbt-s" and self.width_ms > 1000 * MMBT_PULSE_S:
            raise ValueError(MMBT_TOO_LONG)
        return self

    def check_input(self, name: str) -> None:
        """Raises `Refused` unless it is known that a crash during a pulse cannot prolong it."""
        if not (self.fires_on or self.kind == "xid" or self.mock):
            raise Refused(
                f"The rig file does not say whether {name} stays on while its line is high.",
                'If its manual says that it fires once for each rising edge, add fires_on = "edge" '
                f"to [stimulators.{name}]. Otherwise it needs a Cedrus c-pod.",
            )

    def check_train(self, name: str, pulses: int, interval_s: float) -> None:
        self.check_input(name)
        if not 1 <= pulses <= self.max_pulses:
            raise Refused(
                f"A train of {pulses} pulses is outside the rig's limit of {self.max_pulses} "
                f"(stimulators.{name}.max_pulses).",
                "Ask for fewer.",
            )
        width_s, box_s = self.width_ms / 1000, busy_s(self.kind, self.model, self.framing.baud)
        shortest_s = 2 * max(width_s, box_s)
        if pulses > 1 and not shortest_s - 1e-9 <= interval_s <= LONGEST_INTERVAL_S:
            why = f"twice stimulators.{name}.width_ms"
            if box_s > width_s:
                unnamed = may_hold_bytes(self.kind, self.model) and not self.model
                why = f"without stimulators.{name}.model" if unnamed else "the box's limit"
            raise Refused(
                f"The pulses of {name} cannot come {interval_s:g} s apart.",
                f"Allow from {shortest_s:g} s ({why}) to {LONGEST_INTERVAL_S:g} s.",
            )
