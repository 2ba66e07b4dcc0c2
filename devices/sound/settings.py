"""The `[sound]` table of a rig file."""

from pydantic import Field

from labfiles.settings import Settings


class SoundOutput(Settings):
    device: str = Field("", max_length=200)  # words of its name; empty for the library's choice
    buffer_ms: float | None = Field(None, ge=1, le=80)  # None leaves it to the library
    delay_ms: float = Field(0, ge=0, le=50)  # from the sound card to the ear, as the lab measured
    mock: bool = False
