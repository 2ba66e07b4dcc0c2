"""Playing a recording of ports back to a driver, so that a real device's bytes become a test."""

from collections import deque

from devices.clock import NEVER, Clock
from devices.errors import PortError
from devices.ports import Framing
from devices.recording import PortEvent


class Diverged(AssertionError):
    """The driver did something other than what was recorded. No driver catches this."""


class Replay:
    """`open_port` is a `PortOpener`, whose ports behave as the recorded ones did, in turn."""

    def __init__(self, clock: Clock, events: list[PortEvent]) -> None:
        self._clock = clock
        self._openings: dict[int, list[PortEvent]] = {}
        for event in events:
            self._openings.setdefault(event.opening, []).append(event)

    def open_port(self, name: str, framing: Framing) -> "ReplayPort":
        opening = next((n for n, events in self._openings.items() if events[0].port == name), None)
        if opening is None:
            raise Diverged(f"The recording has no further use of port {name}.")
        first, *events = self._openings.pop(opening)
        if first.kind == "failed":
            raise PortError(first.data, first.remedy)
        if first.data != str(framing):
            raise Diverged(f"Port {name} was recorded at {first.data}, not {framing}.")
        return ReplayPort(self._clock, first, events)


class ReplayPort:
    """What the device sent comes as long after the driver's last write as it did when recorded."""

    def __init__(self, clock: Clock, opened: PortEvent, events: list[PortEvent]) -> None:
        self._clock, self.name, self.left = clock, opened.port, deque(events)
        self._shift_s = clock.now() - opened.t
        self._unread, self._levels = b"", dict[str, bool]()
        self._failure: PortError | None = None
        self._news = clock.signal()

    def read(self, deadline: float) -> bytes:
        while True:
            due = self._play(self._clock.now())
            if self._unread:
                data, self._unread = self._unread, b""
                return data
            if self._failure:
                raise self._failure
            if self._clock.now() >= deadline:
                return b""
            self._news.wait(min(due, deadline))

    def write(self, data: bytes) -> None:
        self._play(NEVER)
        self._unread = b""  # the recorded driver had read this before it wrote
        if not self._failure:
            recorded = self.left[0].data.encode("latin-1") if self.left else None
            if data != recorded:
                raise Diverged(f"Port {self.name} was sent {data!r}; recorded is {recorded!r}.")
            self._shift_s = self._clock.now() - self.left.popleft().t
            self._play(self._clock.now())
            self._news.notify()
        if self._failure:
            raise self._failure

    def level(self, line: str) -> bool:
        self._play(self._clock.now())
        if line not in self._levels:  # it was first asked a moment later when recorded
            asked = (event for event in self.left if event.kind == "level")
            return next((event.data == f"{line}=1" for event in asked), False)
        return self._levels[line]

    def close(self) -> None:
        self._failure = PortError(f"Port {self.name} is closed.", "Open it again.")
        self._news.notify()

    def _play(self, now: float) -> float:
        """Take the events up to `now` or the next write. Returns when the next one is due."""
        while self.left and (event := self.left[0]).kind != "sent":
            if event.t + self._shift_s > now:
                return event.t + self._shift_s
            self.left.popleft()
            if event.kind == "received":
                self._unread += event.data.encode("latin-1")
            elif event.kind == "level":
                self._levels[event.data[:-2]] = event.data.endswith("1")
            else:
                self._failure = PortError(event.data, event.remedy)
        return NEVER
