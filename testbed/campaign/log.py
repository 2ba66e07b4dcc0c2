"""The lab's own log of what people and faults did in the room. The product never writes to it."""

from collections.abc import Iterator
from dataclasses import dataclass

from devices.clock import NEVER


@dataclass(frozen=True)
class LogEntry:
    t: float
    what: str
    detail: str = ""
    line: str = ""
    amount: float = 0.0  # millilitres or seconds

    def __str__(self) -> str:
        return " ".join(
            str(part) for part in (self.what, self.line, self.detail, self.amount) if part
        )


class Log(list[LogEntry]):
    """In order of time."""

    def between(self, start: float, end: float, *whats: str) -> Iterator[LogEntry]:
        return (entry for entry in self if entry.what in whats and start <= entry.t <= end)

    def next_at(self, t: float, *whats: str) -> float:
        return next((entry.t for entry in self.between(t, NEVER, *whats)), NEVER)

    def latest(self, t: float, *whats: str) -> LogEntry | None:
        return next((e for e in reversed(self) if e.what in whats and e.t <= t), None)

    def subject_at(self, t: float) -> str:
        """Whose visit was open, or was open last."""
        launch = self.latest(t, "launch")
        return launch.detail if launch else ""

    def mouth_at(self, t: float) -> str:
        """The participant who had the mouthpiece in; empty if nobody had."""
        move = self.latest(t, "mouthpiece-in", "mouthpiece-out")
        return move.detail if move else ""

    def struck(self, start: float, end: float, *kinds: str) -> bool:
        """Whether a fault struck whose name starts with one of these."""
        return any(fault.detail.startswith(kinds) for fault in self.between(start, end, "fault"))
