"""Finding what a journal has lost, and making good its essential events from their copy."""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from controller.bus.messages.base import Event
from controller.bus.messages.doses import Done, GateState, Sent
from controller.bus.messages.lifecycle import Header
from controller.bus.messages.stimuli import TrainDone, TrainQueued, TrainSent
from controller.bus.messages.visit import (
    Answered,
    Armed,
    Began,
    DoseQueued,
    PhaseStart,
    Recorded,
    TrialStart,
)
from controller.journal.files import essentials_of, read_journal
from labfiles.errors import BadInput

_ESSENTIAL = (
    Header, Armed, Began, TrialStart, Answered, Recorded, DoseQueued, Sent, Done, TrainQueued,
    TrainSent, TrainDone,
)  # fmt: skip


def is_essential(event: Event) -> bool:
    """Whether a visit needs it to go on rightly: what was given, answered and decided."""
    return event.durable or isinstance(event, _ESSENTIAL)


@dataclass(frozen=True)
class Damage:
    """Events that were written to one journal, and are no longer in it as they were."""

    path: Path
    lost: int  # at least this many
    has_copy: bool  # a whole one: then its doses, answers and decisions are still known
    starts: list[PhaseStart]  # of the attempts that it recorded
    gate_total_ml: float  # without a copy: the highest total that the gate reported in it
    gate_stimuli: Mapping[str, int] = field(default_factory=dict)  # the same, by stimulator
    # The copy's side of each event that the two files tell differently, with no checksum to judge.
    disputed: Sequence[Event] = ()

    @property
    def key(self) -> str:
        """The key of the damage's finding. Further damage needs a new decision."""
        return f"damage {self.path.name} {self.lost}"

    @property
    def cause(self) -> str:
        if self.disputed:
            kinds = sorted({str(event.__struct_config__.tag) for event in self.disputed})
            return (
                f"{self.path.name} or its second copy is damaged: they disagree on "
                f"{', '.join(kinds)}, and either may be right. The copy is followed, but the "
                "total is the highest in either, and no stimulator keeps its level."
            )
        known = (
            "Its doses and answers are known from their second copy, but onsets may be lost."
            if self.has_copy
            else "Doses may be among them, so the total is the highest that the gate reported."
        )
        events = "1 event is" if self.lost == 1 else f"{self.lost} events are"
        return f"{self.path.name} is damaged: at least {events} gone from it or changed. {known}"


def read_checked(path: Path, unreadable: list[int]) -> tuple[list[Event], Damage | None]:
    """A journal's events, with the essential ones that it has lost put back in.

    An end that a crash or a power cut tore off is no damage, since nothing relied on it.
    """
    copied: list[Event] = []
    unreadable_in_copy: list[int] = []
    with suppress(OSError, BadInput):  # first, since a running visit writes it last
        copied = list(read_journal(essentials_of(path), unreadable_in_copy))
    events = list(read_journal(path, unreadable)) if path.exists() else []
    present = {_id(event) for event in events}
    missing = [event for event in copied if _id(event) not in present]
    copies = {_id(event): event for event in copied}
    disputed = [copies[_id(one)] for one in events if copies.get(_id(one), one) != one]
    spoilt = max(_gaps(events), _before_the_end(path, unreadable)) if unreadable else 0
    if not (lost := max(len(missing) + len(disputed), spoilt)):
        return events, None
    states = [event for event in (*events, *copied) if isinstance(event, GateState)]
    if disputed:
        events = list({_id(one): copies.get(_id(one), one) for one in events}.values())
    merged = heapq.merge(events, missing, key=lambda event: event.t)
    events = sorted(merged, key=lambda event: not isinstance(event, Header))
    whole_copy = not unreadable_in_copy and 0 < len(copied) >= sum(map(is_essential, events))
    has_copy = whole_copy and not disputed
    starts = [event for event in events if isinstance(event, PhaseStart)]
    total_ml, stimuli = 0.0, Counter[str]()
    for state in () if has_copy else states:
        total_ml, stimuli = max(total_ml, state.total_ml), stimuli | Counter(state.stimuli)
    return events, Damage(path, lost, has_copy, starts, total_ml, stimuli, disputed)


def _id(event: Event) -> tuple[str, int]:
    return event.source, event.seq


def _before_the_end(path: Path, numbers: list[int]) -> int:
    """How many of these lines were written to their end, unlike one that a crash tore."""
    ended = path.read_bytes().count(b"\n")
    return sum(number <= ended for number in numbers)


def _gaps(events: list[Event]) -> int:
    """How many sequence numbers are absent."""
    continues = any(isinstance(event, Header) and event.continues for event in events[:1])
    numbers: dict[str, set[int]] = {}
    for event in events:
        numbers.setdefault(event.source, set()).add(event.seq)
    return sum(max(s) - (min(s) - 1 if continues else 0) - len(s) for s in numbers.values())
