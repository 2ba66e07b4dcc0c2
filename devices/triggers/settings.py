"""The rig's `[markers]` table, and the keys that name a trigger port."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from devices.ports import Framing
from labfiles.settings import Settings

Kind = Literal["byte", "xid", "parallel"]
# Of a `byte` box. "mmbt-s" has its switch at P, as it is sold, and "mmbt-s-simple" at S.
Model = Literal["triggerbox", "triggerbox-plus", "mmbt-s", "mmbt-s-simple", "arduino"]
_USUAL_BAUD = {"xid": 115200, "triggerbox-plus": 2_000_000}
_USUAL_WIDTH_MS = 10
MMBT_PULSE_S = 0.008
MMBT_TOO_LONG = (
    "an MMBT-S in pulse mode lowers its lines after 8 ms. Lower width_ms, or set its switch to S "
    'and write model = "mmbt-s-simple"'
)
USB_FRAME_S = 0.001  # two writes within it may reach a box together


def may_hold_bytes(kind: Kind, model: Model | None) -> bool:
    """Whether the box may give each byte 8 ms on its lines, and make later bytes wait."""
    return kind == "byte" and model in (None, "mmbt-s")


def busy_s(kind: Kind, model: Model | None, baud: int) -> float:
    """How long a write occupies the box. Another would queue, out of STOP's reach."""
    on_wire_s = {"byte": 10, "xid": 100, "parallel": 0}[kind] / baud  # its longest write, in bits
    return max(on_wire_s, MMBT_PULSE_S + USB_FRAME_S if may_hold_bytes(kind, model) else 0)


class TriggerOutput(Settings):
    """Something that is wired to a trigger port."""

    kind: Kind
    model: Model | None = None
    port: str = Field("", max_length=200)
    baud: int | None = Field(None, ge=2400, le=4_000_000)  # 1200 reboots some Arduinos for good
    mock: bool = False

    @property
    def framing(self) -> Framing:
        return Framing(self.baud or _USUAL_BAUD.get(self.model or self.kind, 9600))

    @model_validator(mode="after")
    def _names_a_box(self) -> Self:
        if self.model and self.kind != "byte":
            raise ValueError(f'{self.model} needs kind = "byte". Correct kind, or remove model')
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
    width_ms: float = Field(_USUAL_WIDTH_MS, ge=1, le=100)  # of a code, and the rest after it
    bits: int = Field(8, ge=1, le=8)  # how many lines, from bit 0 up, reach the recorder
    codes: dict[str, Annotated[int, Field(ge=1, le=255)]] = Field(default_factory=dict)  # by event

    @model_validator(mode="after")
    def _suits_its_box(self) -> Self:
        if self.model == "mmbt-s" and self.width_ms > _USUAL_WIDTH_MS:
            raise ValueError(MMBT_TOO_LONG)
        return self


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
    model: Model | None = None
    baud_is_guessed: bool = False  # the rig file gives neither it nor the model
