"""An interface box that sends one character per pulse or press, such as a fORP or a SyncBox."""

from collections.abc import Iterator

from devices.clock import NEVER, Clock
from devices.ports import Port


def read_characters(clock: Clock, port: Port) -> Iterator[tuple[float, str]]:
    """Each character with the time of its arrival, until the port fails."""
    port.read(0)  # what was waiting has no known time
    while True:
        data = port.read(NEVER)
        arrived = clock.now()
        for character in data.decode("latin-1"):
            yield arrived, character
