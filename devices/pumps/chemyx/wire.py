"""Chemyx replies: the command's echo, lines of text, then `>`."""

import re

from devices.pumps.link import Reply

_LONGEST_REPLY = 2048
_LEADING_NOISE = re.compile(r"^[^!-~]+")


class ReplyParser:
    """The reply's lines, echo included, are joined by newlines. Only the echo names a channel."""

    def __init__(self) -> None:
        self._buffer = b""

    def feed(self, data: bytes) -> list[Reply]:
        *whole, rest = (self._buffer + data).split(b">")
        self._buffer = rest[-_LONGEST_REPLY:]
        return [Reply(0, ">", _text(reply[-_LONGEST_REPLY:])) for reply in whole]


def _text(reply: bytes) -> str:
    lines = re.split(r"[\r\n]+", _LEADING_NOISE.sub("", reply.decode("latin-1")))
    return "\n".join(filter(None, (line.strip(" ") for line in lines)))
