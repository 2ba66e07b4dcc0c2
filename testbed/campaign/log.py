"""The lab's own log of what people and faults did in the room. The product never writes to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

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

    def visit_at(self, t: float) -> str:
        """The name of the visit that was open, or was open last."""
        launch = self.latest(t, "launch")
        return launch.detail if launch else ""

    def rename_visit(self, old: str, new: str) -> None:
        """In all that has been logged so far."""
        self[:] = [replace(e, detail=new) if e.detail == old else e for e in self]

    def person_at(self, t: float) -> str:
        """Who had come for that visit."""
        arrival = self.latest(t, "person")
        return arrival.detail if arrival else ""

    def mouth_at(self, t: float) -> str:
        """The participant who had the mouthpiece in; empty if nobody had."""
        move = self.latest(t, "mouthpiece-in", "mouthpiece-out")
        return move.detail if move else ""

    def real_s(self, t: float) -> float:
        """The clock's time, plus the hours and days that had been skipped by then."""
        return t + sum(skip.amount for skip in self.between(0, t, "time-passes"))

    def hours_between(self, start: float, end: float) -> float:
        return (self.real_s(end) - self.real_s(start)) / 3600

    def gone(self, start: float, end: float, *workers: str) -> bool:
        """Whether one of these processes hung or died, and was not back by `start`."""
        losses = self.between(0, end, *(f"{worker}-gone" for worker in workers))
        return any(loss.t + loss.amount >= start for loss in losses)

    def struck(self, start: float, end: float, *kinds: str) -> bool:
        """Whether a fault struck whose name starts with one of these."""
        return any(fault.detail.startswith(kinds) for fault in self.between(start, end, "fault"))
