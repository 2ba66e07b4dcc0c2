"""A trigger wired to a serial port's control line. It is polled: a pulse must last over 2 ms."""

from collections.abc import Iterator

from devices.clock import Clock, sleep
from devices.errors import PortError
from devices.ports import Port, WithControlLines
from devices.scanner.box import Stroke
from devices.scanner.sources import Scanner

_POLL_S = 0.0005


class ControlLine:
    def __init__(self, clock: Clock, port: Port, scanner: Scanner) -> None:
        if not isinstance(port, WithControlLines):
            raise PortError(f"Port {port.name} has no control lines.", "Use a real serial port.")
        self._clock, self._port, self._scanner = clock, port, scanner
        self._level = port.level(scanner.line)

    def strokes(self) -> Iterator[Stroke]:
        scanner = self._scanner
        while True:
            sleep(self._clock, _POLL_S)
            before, self._level = self._level, self._port.level(scanner.line)
            edge = "rising" if self._level else "falling"
            if self._level != before and scanner.edge in (edge, "both"):
                yield Stroke(self._clock.now(), scanner.key)

    def close(self) -> None:
        self._port.close()
