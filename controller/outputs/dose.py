"""A dose of liquid."""

from collections.abc import Iterator, Sequence
from typing import Self

from controller.bus.messages.base import PUMPS, Event, Message
from controller.bus.messages.doses import Done, Intent, Lapse, Release, Request, Sent
from controller.bus.messages.visit import Columns, DoseQueued
from controller.outputs.record import Fault, OutputRecord, Slot
from devices.gate.doses import Dose
from devices.scanner.pulses import Timebase
from paradigms.plan.steps import Deliver

_COUNTER_TOLERANCE = 0.02


class DoseRecord(OutputRecord[DoseQueued, Intent, Sent, Done]):
    step, plural, worker, table = Deliver, "doses", PUMPS, "doses"
    notice_s = 2.0  # covers loading the pump, the disk, and a line's lag
    stages = {DoseQueued: "queued", Intent: "intent", Sent: "sent", Done: "done"}
    published = {
        "dose.queued": ("id", "trial", "event", "liquid", "volume_ml", "prepared"),
        "dose.sent": ("id",),
        "dose.done": ("id", "outcome"),
    }
    meanings = {
        "liquid": "Of a dose: the liquid that the protocol asks for",
        "volume_ml": "The dose that the protocol asks for",
        "commanded_ml": "What the pump was asked for, after calibration",
        "counter_ml": "What the pump's own counter showed, to compare with commanded_ml",
        "dose_status": "What the pump did. Whether liquid reached the mouth, it cannot tell",
    }
    outcomes = {
        "completed": "The pump's counter shows the whole dose",
        "partial": "The pump stopped early",
        "unknown": "The run command may have gone out, and the counter could not be read",
        "dropped": "No run command went out",
    }
    table_meanings = {"purpose": "trial, or why the operator gave it", "line": "The rig's line"}

    @classmethod
    def order(cls, step: Deliver, slot: Slot) -> Sequence[Message]:
        dose = Dose(slot.id, slot.lines[step.liquid], step.volume_ml, step.rate_ml_min, "trial")
        prepared = slot.prepared
        due = None if prepared else slot.due
        return _queued(step, slot), Request(dose, due, slot.phase, slot.trial, prepared, slot.code)

    @classmethod
    def release(cls, step: Deliver, slot: Slot, known_at: float | None) -> Sequence[Message]:
        line = slot.lines[step.liquid]
        return Release(slot.id, line, slot.due, known_at, slot.code), _queued(step, slot)

    @classmethod
    def lapse(cls, step: Deliver, slot: Slot) -> Message:
        return Lapse(slot.id, slot.lines[step.liquid])

    @classmethod
    def begun_by(cls, event: Event) -> Self:
        """Begin a record with any event, since even a lone `Done` may stand for liquid given."""
        return cls()

    @property
    def name(self) -> str:
        return self.line or (self.queued.liquid if self.queued else "unknown")

    @property
    def asked_for(self) -> str:
        return self.queued.liquid if self.queued else self.name

    @property
    def line(self) -> str | None:
        return self.intent.dose.line if self.intent else self.done.line if self.done else None

    @property
    def for_participant(self) -> bool:
        return not self.intent or self.intent.dose.oral

    @property
    def amount(self) -> str:
        return f"{self.columns()['volume_ml'] or 0:g} ml"

    @property
    def counter_ml(self) -> float | None:
        return self.done.counter_ml if self.done else None

    @property
    def counted_ml(self) -> float:
        """The dose's part of the visit's total: in full, and more if the pump ran on."""
        if not (self.may_have_happened and self.for_participant):
            return 0.0
        counter_ml = self.counter_ml or 0.0
        if not self.intent:  # that line of the journal is damaged
            return max(self.queued.volume_ml, counter_ml) if self.queued else 0.0
        excess_ml = counter_ml - self.intent.commanded_ml if self.outcome == "unknown" else 0.0
        return self.intent.counted_ml + max(excess_ml, 0)

    @property
    def due(self) -> float | None:
        return self.sent.due if self.sent and self.sent.due is not None else super().due

    @property
    def duration_s(self) -> float | None:
        share = float(self.may_have_happened)
        if self.outcome == "partial" and self.intent and self.counter_ml is not None:
            share = min(self.counter_ml / self.intent.commanded_ml, 1.0)
        return share * self.queued.duration_s if self.queued else None

    def onset_s(self, timebase: Timebase) -> float | None:
        """The dose's onset at the tip, which is the line's lag after the run command."""
        if not (self.sent and self.intent):
            return None
        return round(timebase.to_scanner(self.sent.t + self.intent.lag_s), 4)

    def columns(self) -> Columns:
        asked = self.queued or (self.intent and self.intent.dose)
        return {
            "liquid": self.queued.liquid if self.queued else None,
            "volume_ml": asked.volume_ml if asked else None,
            "counter_ml": self.counter_ml,
            "dose_status": self.outcome,
            "commanded_ml": round(self.intent.commanded_ml, 4) if self.intent else None,
        }

    def table_row(self, onset_s: float | None) -> Columns:
        return {
            "trial": self.trial or None,
            "purpose": self.intent.dose.purpose
            if self.intent
            else "trial"
            if self.queued
            else None,
            "line": self.line,
            "onset": onset_s,
            "planned_onset": round(self.queued.planned_s, 4) if self.queued else None,
            **self.columns(),
        }

    def faults(self) -> Iterator[Fault]:
        if self.outcome == "unknown":
            yield True, "may or may not have been pumped, and counts in full."
        elif self.intent and self.counter_ml is not None:
            share = self.counter_ml / self.intent.commanded_ml
            if self.outcome == "partial" or abs(share - 1) > _COUNTER_TOLERANCE:
                amounts = f"{self.counter_ml:.2f} of {self.intent.commanded_ml:.2f} ml"
                yield True, f"was {self.outcome}: the pump counted {amounts}."
        else:
            yield from super().faults()


def _queued(step: Deliver, slot: Slot) -> DoseQueued:
    return DoseQueued(
        slot.id, step.liquid, step.volume_ml, slot.planned_s, step.duration_s, slot.trial,
        step.event, slot.columns,
        prepared=slot.prepared, marker=slot.marker,
    )  # fmt: skip
