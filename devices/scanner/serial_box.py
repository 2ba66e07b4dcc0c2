"""An interface box that sends one character per pulse or press, such as a fORP or a SyncBox."""

from collections.abc import Iterator

from devices.clock import NEVER, Clock
from devices.ports import Port
from devices.scanner.box import Stroke


class SerialBox:
    def __init__(self, clock: Clock, port: Port) -> None:
        self._clock, self._port = clock, port
        port.read(0)  # what was waiting has no known time

    def strokes(self) -> Iterator[Stroke]:
        while True:
            data = self._port.read(NEVER)
            arrived = self._clock.now()
            for character in data.decode("latin-1"):
                if character not in "\r\n":  # a home-made box may end each line
                    yield Stroke(arrived, character)

    def close(self) -> None:
        self._port.close()
