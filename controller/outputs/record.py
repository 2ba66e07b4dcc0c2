"""The record of one output, from the engine's request to its device's account."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, Protocol, Self, TypeVar

from controller.bus.messages.base import Event, Message
from controller.bus.messages.visit import Columns
from devices.scanner.pulses import Timebase
from devices.triggers.codes import Code
from paradigms.plan.steps import Output

LATE_S = 0.02  # the report tells of an output that starts later than this
Stage = Literal["queued", "intent", "sent", "done"]
Fault = tuple[bool, str]  # whether it is serious, and the rest of a sentence about the output


class Queued(Protocol):
    t: float
    trial: int
    event: str | None
    columns: Columns
    marker: int | None

    @property
    def planned_s(self) -> float | None: ...


class Intended(Protocol):
    t: float
    due: float
    trial: int | None


class Ended(Protocol):
    t: float
    id: str
    reason: str | None

    @property
    def outcome(self) -> str: ...


Q = TypeVar("Q", bound=Queued)
N = TypeVar("N", bound=Intended)
S = TypeVar("S", bound=Event)
D = TypeVar("D", bound=Ended)


@dataclass(frozen=True)
class Slot:
    """Where the engine has placed an output in its phase."""

    id: str
    phase: int
    trial: int
    planned_s: float
    due: float
    columns: Columns
    code: Code | None
    lines: Mapping[str, str]  # the rig's line of each liquid
    prepared: bool = False  # it is only made ready

    @property
    def marker(self) -> int | None:
        return self.code.value if self.code else None


@dataclass(eq=False, kw_only=True)
class OutputRecord(Generic[Q, N, S, D]):
    """The events of one output. A subclass describes a kind, and is listed in `kinds.KINDS`."""

    step: ClassVar[type[Output]]
    plural: ClassVar[str]
    verb: ClassVar[str] = "given"
    worker: ClassVar[str]  # that owns its device
    notice_s: ClassVar[float]  # how long before it is due the engine hands it over
    stages: ClassVar[Mapping[type[Event], Stage]]  # each of these events has the output's `id`
    published: ClassVar[Mapping[str, tuple[str, ...]]]  # the fields of each event in the stream
    meanings: ClassVar[Mapping[str, str]]  # of its columns
    outcomes: ClassVar[Mapping[str, str]]  # what each means
    table: ClassVar[str | None] = None  # the suffix of a table of all that a visit had
    table_meanings: ClassVar[Mapping[str, str]] = {}

    queued: Q | None = None  # the engine asked for it
    intent: N | None = None  # the gate admitted it, and put that on the disk
    sent: S | None = None
    done: D | None = None

    @classmethod
    def order(cls, step: Any, slot: Slot) -> Sequence[Message]:
        """The messages that ask for a plan's step. Those that are no events go to its `worker`."""
        raise NotImplementedError

    @classmethod
    def release(cls, step: Any, slot: Slot, known_at: float | None) -> Sequence[Message]:
        """The messages that give a prepared output, which was called for at `known_at`."""
        raise NotImplementedError

    @classmethod
    def lapse(cls, step: Any, slot: Slot) -> Message:
        """The message that lets a prepared output go."""
        raise NotImplementedError

    @classmethod
    def begun_by(cls, event: Event) -> Self | None:
        """An empty record, or None if the event says too little to be an output's first."""
        return cls() if cls.stages[type(event)] in ("queued", "intent") else None

    def add(self, event: Any) -> None:
        """A request that comes twice is refused, which says nothing of the first one."""
        stage = self.stages[type(event)]
        if not (stage == "done" and event.outcome == "dropped" and self.done):
            setattr(self, stage, event)

    @property
    def name(self) -> str:
        """The output's line, stimulator or sound."""
        raise NotImplementedError

    @property
    def asked_for(self) -> str:
        """The output's name as the plan gave it."""
        return self.name

    @property
    def outcome(self) -> str:
        """What came of the output.

        Without an intent on disk the gate sent nothing. With one and no more, it may have.
        """
        if self.done and not (self.sent and self.done.outcome == "dropped"):
            return self.done.outcome
        return "unknown" if self.intent or self.sent or not self.step.gated else "dropped"

    @property
    def may_have_happened(self) -> bool:
        return self.outcome != "dropped"

    @property
    def for_participant(self) -> bool:
        """Whether the output was meant to reach the participant, which a prime is not."""
        return True

    @property
    def unused(self) -> bool:
        """Whether it was prepared, never called for, and is known not to have been sent."""
        return self.outcome == "dropped" and getattr(self.queued, "prepared", False)

    @property
    def trial(self) -> int | None:
        """The output's trial: 0 before a phase's first, and None if the operator asked for it."""
        if self.queued:
            return None if self.queued.planned_s is None else self.queued.trial
        return self.intent.trial if self.intent else None

    @property
    def due(self) -> float | None:
        """The time on the clock at which `sent` should have come."""
        return self.intent.due if self.intent else None

    @property
    def late_s(self) -> float | None:
        """How late the output was sent. None unless the plan asked for it, and it was sent."""
        due = self.due
        return self.sent.t - due if self.sent and self.queued and due is not None else None

    @property
    def duration_s(self) -> float | None:
        raise NotImplementedError

    @property
    def amount(self) -> str:
        """How much of `name` it is, in words."""
        return self.step.noun

    @property
    def title(self) -> str:
        """How a sentence about it begins, such as "The juice dose of trial 3"."""
        return f"The {self.name} {self.step.noun}" + f" of trial {self.trial}" * bool(self.trial)

    def onset_s(self, timebase: Timebase) -> float | None:
        """The output's onset in scanner time. None unless it was seen to be sent."""
        return round(timebase.to_scanner(self.sent.t), 4) if self.sent else None

    def columns(self) -> Columns:
        """The output's own cells of the events table, with its outcome under `NOUN_status`."""
        raise NotImplementedError

    def table_row(self, onset_s: float | None) -> Columns:
        """The output's cells of the visit's `table`."""
        return {"trial": self.trial, "onset": onset_s, **self.columns()}

    def faults(self) -> Iterator[Fault]:
        """What was wrong with one that may have happened, apart from being late."""
        if self.outcome == "unknown":
            yield True, f"may or may not have been {self.verb}, and counts."
        elif self.outcome != "completed":
            yield True, f"was {self.outcome}."


AnyOutput = OutputRecord[Any, Any, Any, Any]
Kind = type[AnyOutput]
