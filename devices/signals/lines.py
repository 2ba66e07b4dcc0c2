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


def parse_line(line: bytes) -> list[float]:
    """A line's numbers. Empty if any part of it is something else."""
    try:
        return [float(part) for part in _SEPARATOR.split(_LABEL.sub(b"", line).strip(b" \t,;"))]
    except ValueError:
        return []


class NumberLines:
    """Stamps each line as it arrives. Lines that come together are dated back at the usual pace."""

    def __init__(self, clock: Clock, port: Port) -> None:
        self._clock, self._port = clock, port
        self._rest, self._joined = b"", False  # the port may have been opened in mid-line
        self._channels = 0
        self._stamps: deque[float] = deque(maxlen=64)

    def read(self, deadline: float) -> list[Row]:
        while data := self._port.read(deadline):
            parts = [data]
            while len(parts[-1]) >= _FULL_READ:
                parts.append(self._port.read(0))
            if lines := self._lines(b"".join(parts)):
                return list(zip(self._stamp(len(lines)), map(self._values, lines), strict=True))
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
        """A line with another count of numbers than the last has lost or gained a separator."""
        values = parse_line(line)
        expected, self._channels = self._channels, len(values) or self._channels
        return values if expected in (0, len(values)) else []

    def _stamp(self, count: int) -> list[float]:
        now, earlier = self._clock.now(), self._stamps
        step_s = (now - earlier[-1]) / count if earlier else 0.0
        if len(earlier) == earlier.maxlen and earlier[-1] > earlier[0]:
            # Twice the mean, since the latest stamps may all be of one or two bursts.
            step_s = min(step_s, 2 * (earlier[-1] - earlier[0]) / (len(earlier) - 1))
        earlier += (stamps := [now - step_s * back for back in range(count - 1, -1, -1)])
        return stamps
