"""Where pulses and button presses come from, as a rig file describes it."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from labfiles.settings import Settings

Key = Annotated[str, StringConstraints(pattern=r"^[!-~]$"), Field(coerce_numbers_to_str=True)]


class Source(Settings):
    source: Literal["serial", "none"] = "serial"
    port: str = ""
    baud: int = Field(19200, ge=300, le=921600)
    mock: bool = False

    @property
    def present(self) -> bool:
        return self.source != "none"


class Scanner(Source):
    """The `[scanner]` table."""

    key: Key = "5"
    tr_s: float | None = Field(None, ge=0.1, le=10)  # if given, a protocol must agree with it
    skip_pulses: int = Field(0, ge=0, le=1000)  # sent before the first stored volume


class Buttons(Source):
    """The `[buttons]` table. Button 1 is the first key."""

    keys: tuple[Key, ...] = Field(("1", "2", "3", "4"), min_length=1, max_length=10)
