"""A serial device that sends a line of numbers for each sample, as an Arduino does."""

import re
from collections import deque

from devices.clock import Clock
from devices.ports import Port
from devices.signals.source import Row

_LINE_END = re.compile(rb"[\r\n]+")
_SEPARATOR = re.compile(rb"[\s,;]+")
_LABEL = re.compile(rb"[A-Za-z_]\w*\s*[:=]\s*")  # as in the Arduino plotter's "grip:512"
_LONGEST_LINE = 16_384
_FULL_READ = 4095  # a read this long may have left more behind
_PACE_LINES = 64  # the usual pace is judged over so many, and from a quarter of them
_OVERDUE_S = 0.1
_STEADY_LINES = 16  # in a row make another count of numbers the usual one


def parse_line(line: bytes) -> list[float]:
    """A line's numbers. Empty if any part of it is something else."""
    try:
        return [float(part) for part in _SEPARATOR.split(_LABEL.sub(b"", line).strip(b" \t,;"))]
    except ValueError:
        return []


class NumberLines:
    """Stamps each line as it arrives. Lines that come together are dated back at the usual pace.

    After a silence, a link may deliver old lines one by one. Their age cannot be known, so lines
    are lost until they come at the usual pace again.
    """

    def __init__(self, clock: Clock, port: Port) -> None:
        self._clock, self._port = clock, port
        self._rest, self._joined = b"", False  # the port may have been opened in mid-line
        self._channels = 0
        self._last_count: int | None = None  # 0 after an unreadable line
        self._counts: deque[int] = deque(maxlen=_STEADY_LINES)  # of numbers in the latest lines
        self._stamps: deque[float] = deque(maxlen=_PACE_LINES)
        self._period_s = 0.0  # until it is known
        self._catching_up = False

    def read(self, deadline: float) -> list[Row]:
        while data := self._port.read(deadline):
            parts = [data]
            while len(parts[-1]) >= _FULL_READ:
                parts.append(self._port.read(0))
            if lines := self._lines(b"".join(parts)):
                rows = zip(self._stamp(len(lines)), map(self._values, lines), strict=True)
                return [(t, [] if self._catching_up else values) for t, values in rows]
            if self._clock.now() >= deadline:
                break
        return []

    def close(self) -> None:
        self._port.close()

    def _lines(self, data: bytes) -> list[bytes]:
        *lines, self._rest = _LINE_END.split(self._rest + data)
        if lines and not self._joined:
            self._joined, lines = True, lines[1:]
        if len(self._rest) > _LONGEST_LINE:  # as at a wrong baud rate
            self._rest, self._joined = b"", False
            lines.append(b"?")
        return [line for line in lines if line]

    def _values(self, line: bytes) -> list[float]:
        """A line with another count of numbers than usual has lost or gained a separator.

        The line after that, or after an unreadable one, is lost too: it may be its rest.
        """
        values = parse_line(line)
        before, self._last_count = self._last_count, (count := len(values))
        if not values:
            return []
        self._counts.append(count)
        if count != self._channels and set(self._counts) == {count}:
            self._channels = count
        return values if count == self._channels and before in (None, count) else []

    def _stamp(self, count: int) -> list[float]:
        now, earlier, period_s = self._clock.now(), self._stamps, self._period_s
        waited_s = now - earlier[-1] if earlier else 0.0
        if period_s and waited_s - count * period_s > max(_OVERDUE_S, 2 * period_s):
            self._period_s *= not self._catching_up  # twice in a row: the device has a new pace
            self._catching_up, waited_s = True, count * period_s
        elif waited_s >= count * period_s / 2:
            self._catching_up = False
        if self._catching_up:
            earlier.clear()
        earlier += (stamps := [now - waited_s * back / count for back in range(count - 1, -1, -1)])
        if len(earlier) >= _PACE_LINES / 4 and not self._catching_up:
            self._period_s = (earlier[-1] - earlier[0]) / (len(earlier) - 1)
        return stamps
