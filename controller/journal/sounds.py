"""What the journal holds of each sound."""

from collections.abc import Iterable
from dataclasses import dataclass

from controller.bus.messages.base import Event
from controller.bus.messages.sound import SoundEnded, SoundOutcome, SoundQueued, SoundStarted

LATE_S = 0.02  # the operator and the report are told of a sound that starts later than this


@dataclass
class SoundRecord:
    queued: SoundQueued
    started: SoundStarted | None = None
    ended: SoundEnded | None = None

    @property
    def outcome(self) -> SoundOutcome:
        return self.ended.outcome if self.ended else "unknown"

    @property
    def late_s(self) -> float:
        return self.started.t - self.queued.due if self.started else 0.0


def sound_records(asked: Iterable[Event], accounts: Iterable[Event]) -> list[SoundRecord]:
    """The sounds that were queued in `asked`. Their `accounts` may come after the phase's end."""
    records = {event.id: SoundRecord(event) for event in asked if isinstance(event, SoundQueued)}
    for event in accounts if records else ():
        if isinstance(event, SoundStarted) and event.id in records:
            records[event.id].started = event
        elif isinstance(event, SoundEnded) and event.id in records:
            records[event.id].ended = event
    return list(records.values())
