"""A stimulus: one train of pulses to a stimulator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from controller.bus.messages.base import PUMPS, Event, Message
from controller.bus.messages.stimuli import (
    LevelChosen,
    TrainDone,
    TrainIntent,
    TrainLapse,
    TrainQueued,
    TrainRelease,
    TrainRequest,
    TrainSent,
)
from controller.bus.messages.visit import Columns
from controller.outputs.record import Fault, OutputRecord, Slot
from devices.gate.doses import Train
from paradigms.plan.steps import Stimulate


@dataclass(frozen=True)
class LevelChoice:
    event: LevelChosen
    tried: bool  # before it was chosen


@dataclass(eq=False)
class TrainRecord(OutputRecord[TrainQueued, TrainIntent, TrainSent, TrainDone]):
    train: Train
    level: str | None = None  # on the device then, by the operator's word
    choice: LevelChoice | None = None  # the stimulator's latest before it
    rating: str | None = None  # the participant's, in the work-up

    step, plural, worker, table = Stimulate, "stimuli", PUMPS, "stimulation"
    notice_s = 2.0  # covers the disk
    stages = {TrainQueued: "queued", TrainIntent: "intent", TrainSent: "sent", TrainDone: "done"}
    published = {
        "stimulus.queued": ("id", "trial", "event", "name", "prepared"),
        "stimulus.sent": ("id", "name"),
        "stimulus.done": ("id", "name", "outcome", "pulses"),
    }
    meanings = {
        "stimulator": "Its name in the rig",
        "level": "The stimulator's strength, as the operator typed it",
        "pulses": "Trigger pulses that were asked for",
        "pulses_sent": "Trigger pulses that were written",
        "stimulus_status": "What was written to the port. Whether the device fired, it cannot tell",
    }
    outcomes = {
        "completed": "Every trigger pulse was written",
        "partial": "The train was cut short",
        "unknown": "Trigger pulses may have gone out",
        "dropped": "No trigger pulse went out",
    }
    table_meanings = {
        "purpose": "trial or work_up",
        "rating": "What the participant said of a try in the work-up",
    }

    @classmethod
    def order(cls, step: Stimulate, slot: Slot) -> Sequence[Message]:
        queued, due = _queued(step, slot), None if slot.prepared else slot.due
        request = TrainRequest(queued.train, due, slot.phase, slot.trial, slot.code, slot.prepared)
        return queued, request

    @classmethod
    def release(cls, step: Stimulate, slot: Slot, known_at: float | None) -> Sequence[Message]:
        return TrainRelease(slot.id, step.name, slot.due, slot.code), _queued(step, slot)

    @classmethod
    def lapse(cls, step: Stimulate, slot: Slot) -> Message:
        return TrainLapse(slot.id, step.name)

    @classmethod
    def begun_by(cls, event: Event) -> Self | None:
        return cls(event.train) if isinstance(event, TrainQueued | TrainIntent) else None

    @property
    def name(self) -> str:
        return self.train.name

    @property
    def title(self) -> str:
        return super().title + " of the work-up" * (self.trial is None)

    @property
    def due(self) -> float | None:
        return self.sent.due if self.sent and self.sent.due is not None else super().due

    @property
    def duration_s(self) -> float:
        """The time from the train's first pulse to its last."""
        pulses = self.done.pulses if self.done else self.train.pulses
        return max(pulses - 1, 0) * self.train.interval_s * self.may_have_happened

    def columns(self) -> Columns:
        return {
            "stimulator": self.train.name,
            "level": self.level,
            "pulses": self.train.pulses,
            "pulses_sent": self.done.pulses if self.done else None,
            "stimulus_status": self.outcome,
        }

    def table_row(self, onset_s: float | None) -> Columns:
        first: Columns = {"trial": None, "purpose": "work_up" if self.trial is None else "trial"}
        return first | super().table_row(onset_s) | {"rating": self.rating}

    def faults(self) -> Iterator[Fault]:
        if self.done and self.outcome == "partial":
            yield True, f"was partial: {self.done.pulses} of {self.train.pulses} pulses."
        else:
            yield from super().faults()


def _queued(step: Stimulate, slot: Slot) -> TrainQueued:
    train = Train(slot.id, step.name, step.pulses, step.interval_s, "trial")
    return TrainQueued(
        train, slot.planned_s, slot.trial, step.event, slot.columns, slot.marker, slot.prepared
    )
