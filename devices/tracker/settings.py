"""The `[tracker]` table of a rig file."""

from typing import Literal, Self

from pydantic import Field, model_validator

from labfiles.settings import Settings


class Tracker(Settings):
    kind: Literal["eyelink", "none"] = "eyelink"
    address: str = ""  # no default, so that nothing is contacted that the lab did not name
    eye: Literal["left", "right"] = "right"
    rate_hz: Literal[250, 500, 1000, 2000] = 500
    calibration: Literal["hv3", "hv5", "hv9", "hv13"] = "hv5"  # a scanner's bore hides corners
    transfer_s: float = Field(60, ge=1, le=3600)  # the time-out of one EDF
    mock: bool = False

    @property
    def present(self) -> bool:
        return self.kind != "none"

    @model_validator(mode="after")
    def _has_address(self) -> Self:
        if self.present and not (self.address.strip() or self.mock):
            raise ValueError('give the address of the EyeLink host computer, or kind = "none"')
        return self
