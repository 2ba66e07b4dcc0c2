"""The rig's `[stream]` table."""

from typing import Self

from pydantic import Field, model_validator

from labfiles.settings import Settings


class Stream(Settings):
    zmq_port: int | None = Field(None, ge=1024, le=65535)
    lsl: bool = False
    lsl_network: bool = False  # LSL keeps its own settings, by which other computers find it

    @model_validator(mode="after")
    def _has_an_outlet(self) -> Self:
        if self.lsl_network and not self.lsl:
            raise ValueError("lsl_network needs lsl = true")
        return self
