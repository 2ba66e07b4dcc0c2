"""A sound. It passes no gate, so it has no intent."""

from collections.abc import Iterator, Sequence
from typing import Never

from controller.bus.messages.base import SOUND, Message
from controller.bus.messages.sound import SoundEnded, SoundQueued, SoundStarted
from controller.bus.messages.visit import Columns
from controller.outputs.record import Fault, OutputRecord, Slot
from paradigms.plan.steps import Play


class SoundRecord(OutputRecord[SoundQueued, Never, SoundStarted, SoundEnded]):
    step, plural, verb, worker = Play, "sounds", "played", SOUND
    notice_s = 0.5  # covers the bus, the card's buffer and the delay to the ear
    stages = {SoundQueued: "queued", SoundStarted: "sent", SoundEnded: "done"}
    published = {
        "sound.queued": ("id", "trial", "event", "sound"),
        "sound.started": ("id", "sound"),
        "sound.ended": ("id", "outcome"),
    }
    meanings = {
        "sound_status": "What the sound library did. Whether it reached the ear, it cannot tell"
    }
    outcomes = {
        "completed": "The sound library played all of it",
        "cut": "It was ended early",
        "dropped": "It was not played",
        "unknown": "The sound library gave no account of its end",
    }

    @classmethod
    def order(cls, step: Play, slot: Slot) -> Sequence[Message]:
        place = slot.due, slot.planned_s, slot.trial
        return [SoundQueued(slot.id, step.sound, *place, step.event, slot.columns, slot.marker)]

    @property
    def name(self) -> str:
        return self.queued.sound if self.queued else "unknown"

    @property
    def title(self) -> str:
        return f"The sound {self.name}"

    @property
    def due(self) -> float | None:
        return self.queued.due if self.queued else None

    @property
    def duration_s(self) -> float | None:
        return self.done.played_s if self.done else None

    def columns(self) -> Columns:
        return {"stim_file": f"{self.name}.wav", "sound_status": self.outcome}

    def faults(self) -> Iterator[Fault]:
        if self.outcome == "cut":
            yield True, "was cut short."
        elif self.outcome == "unknown":
            yield True, "may not have been played, or not to its end."
        elif self.done and self.done.dropouts:
            yield False, "may have had a gap."
