"""Where pulses and button presses come from, as a rig file describes it."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from devices.clock import Clock, sleep
from devices.ports import Framing, Port, PortOpener
from devices.scanner.kinds import ScanKind
from labfiles.settings import Settings

Key = Annotated[str, StringConstraints(pattern=r"^[!-~]$"), Field(coerce_numbers_to_str=True)]
_SERIAL_BAUD = 19200
_USUAL_BAUD = {"xid": 115200}
_START_BOX_WAKES_S = 0.1  # public scripts wait 0.05 or 0.1 s between opening and sending


class Source(Settings):
    source: str
    port: str = ""
    baud: int | None = Field(None, ge=300, le=921600)
    device: str = Field("", max_length=200)  # part of a keyboard's name; any keyboard if empty
    model: Literal["", "lp-400", "3g"] = ""  # which Cedrus Lumina to emulate
    mock: bool = False

    @property
    def present(self) -> bool:
        return self.has_box

    @property
    def has_box(self) -> bool:
        """Whether there is anything to listen to."""
        return self.source != "none"

    @property
    def on_port(self) -> bool:
        return self.source not in ("none", "keyboard")

    @property
    def baud_rate(self) -> int:
        return self.baud or _USUAL_BAUD.get(self.source, _SERIAL_BAUD)

    @property
    def characters(self) -> tuple[str, ...]:
        """All that the box sends for this table."""
        raise NotImplementedError

    @field_validator("key", "keys", mode="before", check_fields=False)
    @classmethod
    def _single_characters(cls, value: object) -> object:
        for key in value if isinstance(value, list | tuple) else [value]:
            if len(str(key)) != 1 or not "!" <= str(key) <= "~":
                raise ValueError('a key is one letter, digit or sign, such as "5" or "t"')
        return value

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.on_port and not (self.port.strip() or self.mock):
            raise ValueError('give the port, or source = "keyboard" or "none"')
        if self.source == "keyboard" and self.port and not self.mock:
            raise ValueError('a keyboard has no port. Remove it, or write source = "serial"')
        if self.source == "xid" and not set(self.characters) <= set("12345678abcde"):
            raise ValueError("an XID box numbers its keys 1 to 8, and a second pad's a to e")
        return self


class Start(Settings):
    """`scanner.start`: what the computer sends to start a scan."""

    port: str = ""  # the scanner's own, if not given
    baud: int | None = Field(None, ge=300, le=921600)
    send: str = Field(min_length=1, max_length=64, coerce_numbers_to_str=True)
    delay_s: float = Field(0, ge=0, le=600)  # from the command to the first stored volume

    @property
    def command(self) -> bytes:
        return self.send.encode("latin-1")

    @property
    def framing(self) -> Framing:
        return Framing(self.baud or _SERIAL_BAUD)

    def open(self, clock: Clock, open_port: PortOpener) -> Port:
        """The port, once the box behind it can take the command."""
        port = open_port(self.port, self.framing)
        sleep(clock, _START_BOX_WAKES_S)
        return port

    @field_validator("send")
    @classmethod
    def _bytes_only(cls, send: str) -> str:
        if max(send) > "\xff":
            raise ValueError('each character is one byte: write text, or "\\u0001" for byte 1')
        return send


class Scanner(Source):
    """The `[scanner]` table."""

    source: Literal["serial", "keyboard", "xid", "line", "none"] = "serial"
    key: Key = "5"
    line: Literal["dsr", "cts", "cd", "ri"] = "dsr"
    edge: Literal["rising", "falling", "both"] = "rising"
    tr_s: float | None = Field(None, ge=0.1, le=10)  # if given, a protocol must agree with it
    skip_pulses: int = Field(0, ge=0, le=1000)  # sent before the first stored volume
    pulses: Literal["every", "first"] = "every"  # for every volume, or one trigger for the scan
    pulses_per_volume: int = Field(1, ge=1, le=256)
    start: Start | None = None

    @property
    def present(self) -> bool:
        """A scanner that the computer starts need not send anything."""
        return self.has_box or self.start is not None

    @property
    def kind(self) -> ScanKind:
        delay_s = self.start.delay_s if self.start else None
        return ScanKind(self.pulses if self.has_box else "none", self.pulses_per_volume, delay_s)

    @property
    def characters(self) -> tuple[str, ...]:
        return (self.key,)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.pulses == "first" and self.pulses_per_volume > 1:
            raise ValueError('pulses = "first" is one for the whole scan. Remove pulses_per_volume')
        if self.skip_pulses % self.pulses_per_volume:
            raise ValueError("skip_pulses must make whole volumes: a multiple of pulses_per_volume")
        if self.start and not self.has_box and self.skip_pulses:
            raise ValueError("no pulse comes that could be skipped. Put that time in start.delay_s")
        if self.start and not (self.start.port.strip() or self.on_port or self.mock):
            raise ValueError("give start.port, the port that takes the start command")
        return self


class Buttons(Source):
    """The `[buttons]` table. Button 1 is the first key."""

    source: Literal["serial", "keyboard", "xid", "none"] = "serial"
    keys: tuple[Key, ...] = Field(("1", "2", "3", "4"), min_length=1, max_length=10)

    @property
    def count(self) -> int:
        return len(self.keys) if self.present else 0

    @property
    def characters(self) -> tuple[str, ...]:
        return self.keys
