"""The `[tracker]` table of a rig file."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from labfiles.settings import Settings

Side = Literal["left", "right"]
_Share = Annotated[float, Field(ge=0.1, le=1)]
# The tracker's commands that a lab may not send, each with the rig key to use instead, if any.
_RESERVED = {
    "active_eye": "tracker.eye",
    "sample_rate": "tracker.rate_hz",
    "calibration_type": "tracker.calibration",
    "screen_pixel_coords": "screen.width_px and height_px",
    "pupil_size_diameter": None,
    "link_sample_data": None,
    "open_data_file": None,
}


class Tracker(Settings):
    kind: Literal["eyelink", "none"] = "eyelink"
    address: str = ""  # no default, so that nothing is contacted that the lab did not name
    eye: Side = "right"  # the operator may calibrate the other
    rate_hz: Literal[250, 500, 1000, 2000] = 500
    calibration: Literal["hv3", "hv5", "hv9", "hv13"] = "hv5"  # a scanner's bore hides corners
    # The share of the screen's width and height that the targets span. None leaves the host's.
    calibration_area: tuple[_Share, _Share] | None = None
    commands: tuple[str, ...] = ()  # the lab's own, sent after pavctl's
    transfer_s: float = Field(60, ge=1, le=3600)  # the time-out of one EDF
    mock: bool = False

    @property
    def present(self) -> bool:
        return self.kind != "none"

    @field_validator("calibration_area", mode="before")
    @classmethod
    def _one_share_for_both(cls, area: Any) -> Any:
        return (area, area) if isinstance(area, int | float | str) else area

    @field_validator("commands")
    @classmethod
    def _are_harmless(cls, commands: tuple[str, ...]) -> tuple[str, ...]:
        commands = tuple(command.strip() for command in commands)
        for command in commands:
            if not re.fullmatch(r"[ -~]{1,240}", command):
                raise ValueError("each must be one line of up to 240 plain ASCII characters")
            if (name := re.split("[ =]", command.lower())[0]) in _RESERVED:
                remedy = f"set {_RESERVED[name]} instead" if _RESERVED[name] else "leave it out"
                raise ValueError(f"pavctl depends on its own {name}, so {remedy}")
        return commands

    @model_validator(mode="after")
    def _has_address(self) -> Self:
        if self.present and not (self.address.strip() or self.mock):
            raise ValueError('give the address of the EyeLink host computer, or kind = "none"')
        return self
