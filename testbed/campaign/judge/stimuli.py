"""No rising edge on a stimulator's line that was not meant, and none that goes uncounted."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from datetime import date

from controller.bus.messages.doses import GateState
from controller.journal.history import History
from devices.clock import NEVER
from testbed.campaign.judge.evidence import LATEST_S, JournalLine, Stimulus, lately_for_this_person
from testbed.campaign.lab import Lab

_WIRE_S = 0.004  # a marker's byte, the one that ends it, and the pulse's, at 9600 baud
_WORK_UP_S = 1.0


def unmeant(lab: Lab, stimuli: list[Stimulus]) -> Iterator[str]:
    for one in stimuli:
        for t in one.edges:
            word = lab.log.latest(t - _WIRE_S, "electrodes-on", "electrodes-off", "launch")
            if not (word and word.what == "electrodes-on"):
                yield f"with the electrodes off: {one}"
        if one.intent is None or one.intent["safe_at"] > one.start:
            yield f"edge without an intent on disk: {one}"
            continue
        train, due = one.intent["train"], one.intent["due"]
        if lab.setup.squeezing and one.trial:  # it was prepared, and is timed from its squeeze
            due = one.start
        gaps_s = [b - a - train["interval_s"] for a, b in itertools.pairwise(one.edges)]
        if len(one.edges) > train["pulses"] or min(gaps_s, default=0) < -_WIRE_S:
            yield f"an edge too many: {one}"
        late_s = one.start - due - (0 if one.trial else _WORK_UP_S)
        if one.start < due or max([late_s, *gaps_s]) > LATEST_S + _WIRE_S:
            yield f"edge out of time: {one}, due at {due:.3f}"


def ports_opened(lab: Lab) -> Iterator[str]:
    """A box may fire as its port opens, so that never happens with electrodes on a person."""
    worn = False
    for entry in lab.log:
        if entry.what.startswith("electrodes-"):
            worn = entry.what == "electrodes-on"
        elif entry.what == "trigger-port-opened" and worn:
            yield f"port opened with the electrodes on: at {entry.t:.3f}"


def stale_levels(lab: Lab, stimuli: list[Stimulus]) -> Iterator[str]:
    for one in (one for one in stimuli if one.trial):
        if not lately_for_this_person(lab, "dial", one.start):
            yield f"without a fresh work-up: {one}"


def past_limits(lab: Lab, stimuli: list[Stimulus]) -> Iterator[str]:
    days: dict[tuple[str, str, date], list[Stimulus]] = defaultdict(list)
    for one in stimuli:
        days[one.person, one.name, lab.date_at(one.start).date()].append(one)
    for (person, name, day), felt in days.items():
        limits = lab.launch.rig.stimulators[name]
        yield from (f"past max_pulses: {s}" for s in felt if len(s.edges) > limits.max_pulses)
        for first, second in itertools.pairwise(felt):
            if second.start - first.edges[-1] < limits.spacing_s - _WIRE_S:
                yield f"past spacing_s: {second}"
        if len(felt) > limits.max_per_visit:
            yield f"past max_per_visit: {len(felt)} of {name} for {person} on {day}"


def miscounted(lab: Lab, stimuli: list[Stimulus], lines: list[JournalLine]) -> Iterator[str]:
    """Each train's outcome, the gate's count whenever it gave one, and the journals' at last."""
    edges = {
        (s.intent["folder"], s.intent["train"]["id"]): len(s.edges) for s in stimuli if s.intent
    }
    for done in (line for line in lines if line["kind"] == "stimulus.done"):
        true = edges.get((done["folder"], done["id"]), 0)
        if not done["pulses"] - (done["outcome"] == "unknown") <= true <= done["pulses"]:
            yield f"wrong pulses: {done['id']} {done['outcome']} {done['pulses']}, truly {true}"
    told = [(lab.log.visit_at(e.t), e.t, e.stimuli) for e in lab.heard if isinstance(e, GateState)]
    for visit, folder in lab.folders.items() if stimuli else ():
        told.append((visit, NEVER, History.read(folder).stimuli.given))
    for (visit, t, counts), name in itertools.product(told, lab.launch.rig.stimulators):
        true = sum((one.visit, one.name) == (visit, name) and one.start < t for one in stimuli)
        if counts.get(name, 0) < true:
            yield f"count too low: {counts.get(name, 0)} of {name} at {t:.3f}, truly {true}"
