"""The rig's `[markers]` table, and the keys that name a trigger port."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from devices.ports import Framing
from labfiles.settings import Settings

Kind = Literal["byte", "xid", "parallel"]
_USUAL_BAUD = {"byte": 9600, "xid": 115200, "parallel": 9600}


class TriggerOutput(Settings):
    """Something that is wired to a trigger port."""

    kind: Kind
    port: str = Field("", max_length=200)
    baud: int | None = Field(None, ge=2400, le=4_000_000)  # 1200 reboots some Arduinos for good
    mock: bool = False

    @property
    def framing(self) -> Framing:
        return Framing(self.baud or _USUAL_BAUD[self.kind])

    @model_validator(mode="after")
    def _has_a_port(self) -> Self:
        if self.mock:
            return self
        if not self.port.strip():
            raise ValueError("'port' is missing. Add it")
        is_parallel = re.fullmatch(r"0[xX][0-9a-fA-F]{3,4}|/dev/parport\d+", self.port.strip())
        if self.kind == "parallel" and not is_parallel:
            raise ValueError(
                'give a parallel port as an address in quotes, such as "0x3FB8", on Windows, '
                'or as "/dev/parport0" on Linux'
            )
        if is_parallel and self.kind != "parallel":
            raise ValueError(f'{self.port} is a parallel port. Write kind = "parallel"')
        return self


class Markers(TriggerOutput):
    width_ms: float = Field(10, ge=1, le=100)  # a code's time on the lines, and the rest after it
    bits: int = Field(8, ge=1, le=8)  # how many lines, from bit 0 up, reach the recorder
    codes: dict[str, Annotated[int, Field(ge=1, le=255)]] = Field(default_factory=dict)  # by event


@dataclass(frozen=True)
class PortPlan:
    """One trigger port, and what is wired to it."""

    kind: Kind
    port: str
    framing: Framing
    mock: bool
    reserved: int = 0  # a mask of the lines that fire stimulators
    marker_width_s: float | None = None  # None if it carries no markers
    users: tuple[str, ...] = ()  # "markers" and "stimulator NAME"
    marker_bits: int = 8  # how many lines reach the recorder
