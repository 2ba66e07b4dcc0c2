"""What the controller and the web process tell each other, as JSON on a private pipe."""

import zlib

import msgspec
from msgspec import Raw, Struct

from devices.display.scene import Scene

WHY_STOP = "pressed on the console"


class Order(Struct):
    secret: str
    number: int
    t: float  # clock seconds
    command: bytes | None  # as the page sent it. None is STOP


class Reply(Struct, tag=True):
    number: int
    refusal: str | None = None
    message: str | None = None
    malformed: bool = False
    question: bool = False  # the refusal is one: the command may be sent again as `confirmed`


class Shown(Struct, frozen=True):
    """What the participant's screen shows, with all that it takes to paint it."""

    scene: Scene
    screen: str  # its settings, as JSON
    media: str  # the folder of its pictures

    @property
    def key(self) -> int:
        return zlib.crc32(msgspec.json.encode(self))


class Update(Struct, tag=True):
    view: Raw  # passed on to the pages as it is
    shown: Shown | None = None
    pumps: str | None = None  # where STOP reaches the pump worker, if it has a process
