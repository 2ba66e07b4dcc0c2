"""An in-memory serial cable, for emulators that share a clock with their driver."""

from collections import deque

from devices.clock import NEVER, Clock
from devices.errors import PortError


class Cable:
    """The emulator keeps the `device` end; the driver gets its end from `plug`."""

    def __init__(self, clock: Clock, name: str, baud: int = 19200) -> None:
        self.clock, self.name, self.byte_s = clock, name, 10 / baud
        self.unplugged = False
        self.hung = False  # the computer's writes return only once their end is closed
        self.device = CableEnd(self)

    def plug(self) -> "CableEnd":
        """Open the computer's end. An end opened earlier goes dead."""
        if self.unplugged:
            raise PortError(f"Port {self.name} is missing.", "Plug it in.")
        if self.device.other:
            self.device.other.close()
        end = self.device.other = CableEnd(self)
        end.other = self.device
        return end

    def unplug(self) -> None:
        self.unplugged = True
        if self.device.other:
            self.device.other.close()

    def mend(self) -> None:
        """Plug it in again. The computer must open it afresh."""
        self.unplug()
        self.unplugged = self.hung = False


class CableEnd:
    """One end of a cable. Bytes take as long as they would at the baud rate."""

    def __init__(self, cable: Cable) -> None:
        self.name, self.cable, self._clock = cable.name, cable, cable.clock
        self.other: CableEnd | None = None
        self._incoming: deque[tuple[float, bytes]] = deque()
        self._arrived = cable.clock.signal()
        self._closed = False

    def read(self, deadline: float) -> bytes:
        while True:
            self._require_open()
            now, data = self._clock.now(), b""
            while self._incoming and self._incoming[0][0] <= now:
                data += self._incoming.popleft()[1]
            if data or now >= deadline:
                return data
            self._arrived.wait(min(deadline, self._incoming[0][0] if self._incoming else NEVER))

    def write(self, data: bytes) -> None:
        self._require_open()
        while self.cable.hung and self is not self.cable.device:
            self._arrived.wait()
            self._require_open()
        if self.other and not self.other._closed:
            queue = self.other._incoming
            start = max(self._clock.now(), queue[-1][0] if queue else 0)
            queue.append((start + len(data) * self.cable.byte_s, data))
            self.other._arrived.notify(by=queue[0][0])

    def close(self) -> None:
        self._closed = True
        self._arrived.notify()

    def _require_open(self) -> None:
        if self._closed:
            raise PortError(f"Port {self.name} was lost.", "Check its cable.")
