"""Emulated pumps on one serial line, and what can go wrong on that line."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Protocol, runtime_checkable

from devices.clock import NEVER, Clock
from devices.errors import PortError
from devices.ports import Port
from devices.pumps.motor import Motor


class Rejection(Exception):
    """Raised inside an emulator, with the text of the pump's error reply."""


class PumpEmulator(Protocol):
    """A pump's firmware as a state machine: bytes and time in, bytes out."""

    motor: Motor

    def exchange(self, data: bytes, now: float) -> bytes:
        """Catch up to `now`, take `data` (any piece of the stream, or none), and reply."""

    def wake_at(self) -> float:
        """The next time at which the pump does something by itself."""

    def power_cycle(self, now: float) -> None: ...


@runtime_checkable
class Channel(Protocol):
    """An emulator of one channel of a pump, which answers some commands for the others too."""

    def join(self, pumps: Sequence[PumpEmulator]) -> None: ...


class Chain:
    """Every pump hears every byte. `tamper` may change, delay or drop what is sent back."""

    def __init__(self, clock: Clock, port: Port, pumps: Sequence[PumpEmulator]) -> None:
        self._clock, self.port, self.pumps = clock, port, pumps
        self.tamper: Callable[[bytes], bytes] | None = None
        for pump in pumps:
            if isinstance(pump, Channel):
                pump.join(pumps)

    def serve(self) -> None:
        """Answer the port. Once it is gone, a dose under way still runs to its end."""
        with suppress(PortError):
            while True:
                self._exchange(self.port.read(self._wake_at()))
        while (wake := self._wake_at()) < NEVER:
            self._clock.sleep_until(wake)
            with suppress(PortError):
                self._exchange(b"")

    def _wake_at(self) -> float:
        return min(pump.wake_at() for pump in self.pumps)

    def _exchange(self, data: bytes) -> None:
        now = self._clock.now()
        reply = b"".join([pump.exchange(data, now) for pump in self.pumps])
        if reply and self.tamper:
            reply = self.tamper(reply)
        if reply:
            self.port.write(reply)
