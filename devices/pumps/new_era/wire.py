"""New Era's two framings and its number format."""

import binascii
import functools
import re

from devices.pumps.link import Reply

STX, ETX = 2, 3
RATE_UNITS_ML_MIN = {"MM": 1.0, "MH": 1 / 60, "UM": 1e-3, "UH": 1e-3 / 60}
VOLUME_UNITS_ML = {"ML": 1.0, "UL": 1e-3}
TOP_SPEED_MM_MIN = {"1000": 51.005, "1010": 183.7, "4000": 180.8, "500": 51.005}

_REPLY = re.compile(rb"(\d\d)(A\?[A-Z]|[IWSPTUX])([ -~]*)")
_LONGEST_REPLY = 40


@functools.lru_cache(256)  # the same poll and its reply come every second
def safe_frame(payload: bytes) -> bytes:
    crc = binascii.crc_hqx(payload, 0).to_bytes(2, "big")
    return bytes([STX, len(payload) + 4]) + payload + crc + bytes([ETX])


def number(value: float) -> str:
    """A number for the pump: a point, and at most four digits, of which three may be decimals."""
    for decimals in (3, 2, 1):
        if len(text := f"{value:.{decimals}f}") <= 5:
            return text
    return f"{value:.0f}."


class ReplyParser:
    """Finds the replies, in either framing, in a stream that may be split or noisy."""

    def __init__(self) -> None:
        self._buffer = b""

    def feed(self, data: bytes) -> list[Reply]:
        buffer, replies = self._buffer + data, []
        start, unfinished = buffer.find(STX), len(buffer)
        while start >= 0:
            payload, checked, end = _cut(buffer, start)
            if end > len(buffer):
                unfinished = min(unfinished, start)
            elif match := _REPLY.fullmatch(payload):
                replies.append(Reply(int(match[1]), match[2].decode(), match[3].decode(), checked))
                start, unfinished = end - 1, len(buffer)
            start = buffer.find(STX, start + 1)
        self._buffer = buffer[unfinished:]
        return replies


def _cut(buffer: bytes, start: int) -> tuple[bytes, bool, int]:
    """The payload of the frame at `start`, whether it was checked, and where it ends."""
    if start + 1 == len(buffer):
        return b"", False, start + 2
    # A basic reply goes on with a digit, which is larger than any safe reply's length byte.
    if (length := buffer[start + 1]) <= _LONGEST_REPLY:
        end = start + 1 + length  # by length, since the CRC may hold an ETX
        payload = buffer[start + 2 : end - 3]
        return (payload if buffer[start:end] == safe_frame(payload) else b""), True, end
    end = buffer.find(ETX, start, start + _LONGEST_REPLY)
    if end < 0:
        return b"", False, start + _LONGEST_REPLY
    return buffer[start + 1 : end], False, end + 1
