"""The Ultra command set's replies and quantities."""

import re

from devices.pumps.link import Reply

XON = "\x11"
VOLUME_UNITS_ML = {"l": 1e3, "m": 1.0, "u": 1e-3, "n": 1e-6, "p": 1e-9}
TIME_UNITS_MIN = {"h": 60.0, "m": 1.0, "s": 1 / 60}
QUANTITY = r"(\d+\.?\d*|\.\d+) ?(l|[munp]l?)(?:/(hr?|m|min|s|sec))?"

_PROMPT = re.compile(rf"(\d\d)?(T\*|[<>]\*?|[:*])({XON})?")
_LONGEST_LINE, _MOST_LINES = 128, 32


def quantity(text: str) -> float:
    """`750 ul` in ml, or `1.5 ml/hr` in ml/min. The text must match `QUANTITY`."""
    digits, volume, time = re.findall(QUANTITY, text)[0]
    return float(digits) * VOLUME_UNITS_ML[volume[0]] / TIME_UNITS_MIN[time[:1] or "m"]


class ReplyParser:
    """`02:` is both pump 2's idle prompt and the start of its lines of text.

    So a prompt counts once an XON or a new line follows it, and tentatively when the line has
    gone quiet. The reply's lines are joined by newlines.
    """

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._piece: str | None = None  # since the last newline; None is an echo, or noise

    def feed(self, data: bytes) -> list[Reply]:
        if not data:
            prompt = _PROMPT.fullmatch(self._piece or "")
            return [self._reply(prompt)] if prompt else []
        replies = []
        for index, text in enumerate(data.decode("latin-1").split("\n")):
            if index:
                replies += self._end_piece()
                self._piece = ""
            if self._piece is not None:
                self._piece = (self._piece + text)[:_LONGEST_LINE]
                if (prompt := _PROMPT.match(self._piece)) and prompt[3]:
                    replies.append(self._reply(prompt))
                    self._lines, self._piece = [], None
        return replies

    def _end_piece(self) -> list[Reply]:
        if not self._piece:
            return []
        if prompt := _PROMPT.fullmatch(self._piece):
            reply, self._lines = self._reply(prompt), []
            return [reply]
        # A line that was cut short stays in, marked, so that it cannot pass for a value.
        line = self._piece[:-1] if self._piece.endswith("\r") else self._piece + "\0"
        self._lines = [*self._lines[-_MOST_LINES:], line]
        return []

    def _reply(self, prompt: re.Match[str]) -> Reply:
        prefix = f"{prompt[1]}:" if prompt[1] else ""
        lines = [line[len(prefix) :].strip(" ") for line in self._lines if line.startswith(prefix)]
        return Reply(int(prompt[1] or 0), prompt[2], "\n".join(lines), checked=bool(prompt[3]))
