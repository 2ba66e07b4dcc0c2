"""Each event of an attempt that has a marker code, and what became of its marker."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass

from controller.bus.messages.base import Event
from controller.bus.messages.markers import Marked
from controller.bus.messages.visit import Flip
from controller.journal.attempt import Attempt
from controller.outputs.record import Queued

Asking = Flip | Queued


@dataclass(frozen=True)
class MarkerRecord:
    asked: Asking
    code: int
    onset: float | None  # None if the event is not known to have happened
    marked: Marked | None  # None if the journal has no word of it

    @property
    def sent_at(self) -> float | None:
        return self.marked.t if self.marked and not self.marked.lost else None


def marker_records(attempt: Attempt) -> list[MarkerRecord]:
    accounts: dict[tuple[int, float | None], deque[Marked]] = defaultdict(deque)
    for marked in attempt.markers:
        accounts[marked.code, marked.onset].append(marked)
    records = []
    for asked, began in _events(attempt):
        if asked.marker:
            found = accounts[asked.marker, onset := began.t if began else None]
            records.append(
                MarkerRecord(asked, asked.marker, onset, found.popleft() if found else None)
            )
    return records


def _events(attempt: Attempt) -> Iterator[tuple[Asking, Event | None]]:
    yield from ((flip, flip) for flip in attempt.flips)
    yield from ((one.queued, one.sent) for one in attempt.outputs if one.queued)
