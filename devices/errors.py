"""What drivers raise."""

from collections.abc import Sequence

from msgspec import Struct

from labfiles.errors import ExplainedError


class DeviceError(ExplainedError):
    """A device failed. The remedy is given where one is known."""


class PortError(DeviceError):
    """A port is missing, busy, unplugged or will not take a write."""


class Problem(Struct, frozen=True):
    """What is wrong with one device, such as "line juice" or "scanner". It is worded last."""

    device: str  # empty if it concerns all the devices of a worker
    cause: str
    remedy: str = ""

    def __str__(self) -> str:
        named = f"{self.device[:1].upper()}{self.device[1:]}: " if self.device else ""
        return f"{named}{self.cause} {self.remedy}".rstrip()


class DevicesFailed(DeviceError):
    """Several devices were tried, and these failed."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = list(problems)


def problems_of(error: ExplainedError) -> list[Problem]:
    if isinstance(error, DevicesFailed):
        return error.problems
    return [Problem("", error.cause, error.remedy)]
