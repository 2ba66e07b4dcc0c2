"""Where pulses and button presses come from, as a rig file describes it."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from labfiles.settings import Settings

Key = Annotated[str, StringConstraints(pattern=r"^[!-~]$"), Field(coerce_numbers_to_str=True)]
_USUAL_BAUD = {"xid": 115200}


class Source(Settings):
    source: str
    port: str = ""
    baud: int | None = Field(None, ge=300, le=921600)
    device: str = Field("", max_length=200)  # part of a keyboard's name; any keyboard if empty
    model: Literal["", "lp-400", "3g"] = ""  # which Cedrus Lumina to emulate
    mock: bool = False

    @property
    def present(self) -> bool:
        return self.source != "none"

    @property
    def on_port(self) -> bool:
        return self.source not in ("none", "keyboard")

    @property
    def baud_rate(self) -> int:
        return self.baud or _USUAL_BAUD.get(self.source, 19200)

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


class Scanner(Source):
    """The `[scanner]` table."""

    source: Literal["serial", "keyboard", "xid", "line", "none"] = "serial"
    key: Key = "5"
    line: Literal["dsr", "cts", "cd", "ri"] = "dsr"
    edge: Literal["rising", "falling", "both"] = "rising"
    tr_s: float | None = Field(None, ge=0.1, le=10)  # if given, a protocol must agree with it
    skip_pulses: int = Field(0, ge=0, le=1000)  # sent before the first stored volume

    @property
    def characters(self) -> tuple[str, ...]:
        return (self.key,)


class Buttons(Source):
    """The `[buttons]` table. Button 1 is the first key."""

    source: Literal["serial", "keyboard", "xid", "none"] = "serial"
    keys: tuple[Key, ...] = Field(("1", "2", "3", "4"), min_length=1, max_length=10)

    @property
    def characters(self) -> tuple[str, ...]:
        return self.keys
