"""What the judge goes by. Journals are read as plain JSON, with when the disk had synced them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from devices.clock import NEVER
from devices.pumps.motor import Stroke
from testbed.campaign.lab import Lab
from testbed.campaign.tubes import Portion

LATEST_S = 0.05
WIRE_S = 0.015  # a run command at 9600 baud
BOX_S = 0.01  # a press's or a scanner pulse's way through its box
FRESH_H = 6.25  # a load, a level or a sound check may be that old: six hours, and a phase
DIGIT_ML = 0.0011  # the last one of a pump's counter

JournalLine = dict[str, Any]


@dataclass
class Flow:
    """A motor's stroke, where it went, and the intent that must answer for it."""

    line: str
    stroke: Stroke
    intent: JournalLine | None
    visit: str  # the one that was open
    mouth: str  # who had the mouthpiece in; empty if nobody had
    contents: list[Portion]  # of the tube and, last, of the syringe
    tube_mouths: frozenset[str]  # that the tube has been in
    gain: float  # what its pump really gives for each millilitre that it counts

    @property
    def trial(self) -> int | None:
        return self.intent["trial"] if self.intent else None

    @property
    def start(self) -> float:
        return self.stroke.start

    def counted_as(self, counter_ml: float) -> bool:
        return abs(self.stroke.travel_ml - counter_ml) <= DIGIT_ML + 0.01 * self.stroke.travel_ml

    def gave(self, volume_ml: float) -> bool:
        """Whether that much came out, or would have but for a blockage that the pump missed."""
        return abs(self.stroke.travel_ml * self.gain - volume_ml) <= DIGIT_ML + 0.01 * volume_ml

    def __str__(self) -> str:
        return f"{self.stroke.liquid_ml:.3f} ml of {self.line} at {self.stroke.start:.3f}"


@dataclass
class Stimulus:
    """The rising edges on a stimulator's line that one intent must answer for."""

    name: str
    edges: list[float]
    intent: JournalLine | None
    visit: str  # the one that was open
    person: str  # who had come for it

    @property
    def trial(self) -> int | None:
        return self.intent["trial"] if self.intent else None

    @property
    def start(self) -> float:
        return self.edges[0]

    def __str__(self) -> str:
        return f"{len(self.edges)} pulses of {self.name} from {self.start:.3f}"


def lately_for_this_person(lab: Lab, what: str, t: float) -> bool:
    """Whether this was last done in the hours before `t`, for the person who is there then."""
    done = lab.log.latest(t, what)
    if not done or lab.log.person_at(done.t) != lab.log.person_at(t):
        return False
    return lab.log.hours_between(done.t, t) <= FRESH_H


def journal_lines(lab: Lab) -> Iterator[JournalLine]:
    """Each with its `folder`, and `safe_at`: when it was synced."""
    for journal in lab.disk.journals:
        offset, syncs = 0, iter([*journal.syncs, (NEVER, NEVER)])
        safe_at, safe_bytes = next(syncs)
        for text in lab.as_written(journal.path).splitlines(keepends=True):
            offset += len(text)
            while safe_bytes < offset:
                safe_at, safe_bytes = next(syncs)
            with suppress(ValueError):
                yield json.loads(text) | {"safe_at": safe_at, "folder": journal.path.parent}


def _with_attempts(lines: list[JournalLine], kind: str) -> list[JournalLine]:
    """The intents of that kind, each with the `attempt` that was begun last, and its `number`."""
    starts = [line for line in lines if line["kind"] == "phase.start"]

    def attempt_at(t: float) -> JournalLine:
        begun = [start for start in starts if start["t"] <= t]
        start = max(begun, key=lambda one: (one["t"], one["ordinal"]), default={})
        return {"attempt": start.get("ordinal"), "number": start.get("number")}

    return [line | attempt_at(line["t"]) for line in lines if line["kind"] == kind]


def flows_of(lab: Lab, lines: list[JournalLine]) -> list[Flow]:
    intents = _with_attempts(lines, "dose.intent")
    flows, tubes = [], lab.tubes()
    for line, stroke in lab.strokes():
        t = stroke.start
        earlier = [i for i in intents if i["dose"]["line"] == line and i["t"] <= t]
        intent = max(earlier, key=itemgetter("t", "seq"), default=None)
        visit, mouth = lab.log.visit_at(t), lab.log.mouth_at(t)
        gain = lab.hardware.pumps[line].motor.gain
        flows.append(Flow(line, stroke, intent, visit, mouth, *tubes.before[line, t], gain))
    return flows


def stimuli_of(lab: Lab, lines: list[JournalLine]) -> list[Stimulus]:
    intents = _with_attempts(lines, "stimulus.intent")
    stimuli: list[Stimulus] = []
    for name, t in lab.edges():
        earlier = [i for i in intents if i["train"]["name"] == name and i["t"] <= t]
        intent = max(earlier, key=itemgetter("t", "seq"), default=None)
        if intent and stimuli and stimuli[-1].intent is intent:
            stimuli[-1].edges.append(t)
        else:
            stimuli.append(Stimulus(name, [t], intent, lab.log.visit_at(t), lab.log.person_at(t)))
    return stimuli
