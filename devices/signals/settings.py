"""The `[signals.NAME]` tables of a rig file."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import Field, model_validator

from devices.ports import USB_PREFIX, Framing
from labfiles.settings import Settings


class SignalInput(Settings):
    """One channel of a serial device or an LSL stream."""

    source: Literal["serial", "lsl"] = "serial"
    port: str = ""
    baud: int = Field(115_200, ge=300, le=4_000_000)
    stream: str = Field("", max_length=200)  # its name in LSL
    network: bool = False  # the stream comes from another computer
    channel: int = Field(1, ge=1, le=1024)
    units: str = Field("arbitrary", max_length=40)
    valid: tuple[float, float] | None = None  # a value outside this range counts as lost
    stale_s: float = Field(0.25, ge=0.02, le=5)  # how long a sample tells the present
    mock: bool = False

    @property
    def device(self) -> str:
        """The signal's device, such as "Port COM5". Signals with the same one are read together."""
        return f"Port {self.port}" if self.source == "serial" else f"The stream '{self.stream}'"

    @property
    def framing(self) -> Framing:
        return Framing(self.baud)

    @property
    def reopens(self) -> bool:
        """Whether it may be opened again unasked.

        A replugged port's name may have passed to a trigger box, which can fire when opened.
        """
        return self.mock or self.source == "lsl" or self.port.startswith(USB_PREFIX)

    @model_validator(mode="after")
    def _names_its_device(self) -> Self:
        if self.source == "serial" and (self.stream or self.network):
            raise ValueError('stream and network need source = "lsl"')
        if self.source == "lsl" and self.port:
            raise ValueError('port needs source = "serial"')
        if not (self.port.strip() or self.stream or self.mock):
            raise ValueError("give its port" if self.source == "serial" else "give its stream")
        if self.valid and self.valid[0] >= self.valid[1]:
            raise ValueError("give valid as [lowest, highest]")
        return self


def by_device(signals: Mapping[str, SignalInput]) -> list[dict[str, SignalInput]]:
    """The signals of each port or stream, by their names."""
    devices: dict[str, dict[str, SignalInput]] = {}
    for name, signal in signals.items():
        devices.setdefault(signal.device, {})[name] = signal
    return list(devices.values())
