"""The Model 22's replies and its number format."""

import re

from devices.pumps.link import Reply

# The PHD 2000 adds a carriage return here and there.
_REPLY = re.compile(rb"(?:\r\n([ -)+-9=?-~]+)\r?)?\r\n\r?(\d{0,2})([:<>*])")
_LONGEST_REPLY = 64


def rounded(value: float) -> float:
    """The value that the pump keeps: four significant digits if the first is 1, else three."""
    return float(f"{value:.3e}" if f"{value:e}"[0] == "1" else f"{value:.2e}")


class ReplyParser:
    """A reply is at most one line and then a prompt, which alone carries the address."""

    def __init__(self) -> None:
        self._buffer = b""

    def feed(self, data: bytes) -> list[Reply]:
        buffer, replies, end = self._buffer + data, [], 0
        for match in _REPLY.finditer(buffer):
            value, end = (match[1] or b"").decode().strip(), match.end()
            padded = match[0].count(b"\r") > match[0].count(b"\n")
            replies.append(Reply(int(match[2] or 0), match[3].decode(), value, padded=padded))
        self._buffer = buffer[end:][-_LONGEST_REPLY:]
        return replies
