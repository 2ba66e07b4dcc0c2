"""A pump's port as its dispenser holds it: one whose hanging is noticed."""

from collections.abc import Callable
from typing import TypeVar

from devices.clock import Clock
from devices.errors import PortError
from devices.ports import Port

_HUNG_LOOKS = 4
T = TypeVar("T")


class GaveWay(Exception):
    """A command was not sent, since something more urgent needs the port."""


class WatchedPort:
    def __init__(self, clock: Clock, port: Port) -> None:
        self._clock, self._port, self.name = clock, port, port.name
        self.written_at = 0.0  # when the latest command went out
        self.lost = False  # only opening it afresh can help
        self.give_way: Callable[[], bool] | None = None  # asked before each command
        self.after_write: Callable[[], object] | None = None  # called once, after the next command
        self._looks: int | None = None  # at the call under way

    def read(self, deadline: float) -> bytes:
        return self._call(lambda: self._port.read(deadline))

    def write(self, data: bytes) -> None:
        if self.give_way and self.give_way():
            raise GaveWay
        self.written_at = self._clock.now()
        self._call(lambda: self._port.write(data))
        if after_write := self.after_write:
            self.after_write = None
            after_write()

    def close(self) -> None:
        self._port.close()

    def has_just_hung(self) -> bool:
        """Looks are counted and not timed, so that a stall of this process is not the port's."""
        if self._looks is None:
            return False
        self._looks += 1
        self.lost |= self._looks == _HUNG_LOOKS
        return self._looks == _HUNG_LOOKS

    def _call(self, call: Callable[[], T]) -> T:
        self._looks = 0
        try:
            return call()
        except PortError:
            self.lost = True
            raise
        finally:
            self._looks = None
