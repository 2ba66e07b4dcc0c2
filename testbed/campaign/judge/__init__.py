"""The promises, checked against what the emulated motors did.

The journals are read here as plain JSON, and only as far as the disk had synced them.
"""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from controller.bus.messages.doses import Alarm, GateState, Stopped
from controller.bus.messages.lifecycle import Alert, Failed
from controller.journal.history import History
from devices.clock import NEVER
from devices.pumps.motor import Stroke
from devices.pumps.state import load_state
from testbed.campaign.lab import Deed, Lab
from testbed.campaign.operator import FILL_ML

# The promises' figures are written out, so that a change to the product's cannot move them.
_LATEST_S, _LEASE_S, _UNTIMED_S, _HALT_S = 0.05, 0.5, 3.0, 1.5
_WIRE_S = 0.015  # a run command at 9600 baud
_DIGIT_ML = 0.0011  # the last one of a pump's counter

Line = dict[str, Any]


@dataclass
class Flow:
    """A stroke, and the intent that must answer for it."""

    line: str
    stroke: Stroke
    intent: Line | None
    in_mouth: bool

    def __str__(self) -> str:
        return f"{self.stroke.liquid_ml:.3f} ml of {self.line} at {self.stroke.start:.3f}"


def violations(lab: Lab) -> list[str]:
    lines = list(_journal_lines(lab))
    intents = [line for line in lines if line["kind"] == "dose.intent"]
    flows = [
        Flow(line, stroke, _intent_of(line, stroke, intents), _in_mouth(lab, stroke.start))
        for line, stroke in lab.strokes()
    ]
    return [
        *_unmeant(flows, lines),
        *_past_limits(lab, flows),
        *_despite_stop(lab, flows),
        *_miscounted(lab, flows),
        *_lost_events(lab, lines),
    ]


def _journal_lines(lab: Lab) -> Iterator[Line]:
    """Each with `safe_at`, when it was synced."""
    for journal in lab.disk.journals:
        offset = 0
        for text in journal.path.read_bytes().splitlines(keepends=True):
            offset += len(text)
            safe_at = next((t for t, size in journal.syncs if size >= offset), NEVER)
            with suppress(ValueError):
                yield json.loads(text) | {"safe_at": safe_at}


def _intent_of(line: str, stroke: Stroke, intents: list[Line]) -> Line | None:
    earlier = [i for i in intents if i["dose"]["line"] == line and i["t"] <= stroke.start]
    return max(earlier, key=lambda intent: intent["t"], default=None)


def _in_mouth(lab: Lab, t: float) -> bool:
    moves = [deed.what for deed in lab.deeds if deed.what.startswith("mouthpiece") and deed.t <= t]
    return moves[-1:] == ["mouthpiece-in"]


def _unmeant(flows: list[Flow], lines: list[Line]) -> Iterator[str]:
    used: list[Line] = []
    for flow in flows:
        intent, stroke = flow.intent, flow.stroke
        if intent is None or intent["safe_at"] > stroke.start:
            yield f"no intent on disk: {flow}"
            continue
        dose = intent["dose"]
        if intent in used:
            yield f"twice: {flow}"
        used.append(intent)
        patience_s = _LATEST_S if intent["trial"] is not None else _UNTIMED_S + _LATEST_S
        if not 0 <= stroke.start - intent["due"] <= patience_s + _WIRE_S:
            yield f"late: {flow}, due at {intent['due']:.3f}"
        if not 0 <= stroke.travel_ml <= intent["commanded_ml"] + _DIGIT_ML:
            yield f"more than meant: {flow}"
        if flow.in_mouth and dose["purpose"] == "bench":
            yield f"bench liquid in the mouth: {flow}"
    for done in (line for line in lines if line["kind"] == "dose.done"):
        own = [f for f in flows if f.intent and f.intent["dose"]["id"] == done["id"]]
        true_ml = sum(flow.stroke.travel_ml for flow in own)
        told_ml = 0 if done["outcome"] == "dropped" else done["counter_ml"]
        if done["outcome"] != "unknown" and abs(true_ml - told_ml) > _DIGIT_ML + 0.01 * true_ml:
            yield f"wrong outcome: {done['id']} {done['outcome']} {told_ml}, truly {true_ml:.3f} ml"


def _past_limits(lab: Lab, flows: list[Flow]) -> Iterator[str]:
    limits, oral = lab.launch.rig.limits, [flow for flow in flows if flow.in_mouth]
    for flow in flows:
        stroke = flow.stroke
        if stroke.liquid_ml > limits.dose_ml + _DIGIT_ML:
            yield f"past the dose limit: {flow}"
        if 60 * stroke.liquid_ml > (limits.rate_ml_min + 0.01) * (stroke.end - stroke.start):
            yield f"past the rate limit: {flow}"
    for first, second in itertools.pairwise(oral):
        if second.stroke.start - first.stroke.start < limits.spacing_s - _WIRE_S:
            yield f"past the spacing limit: {second}"
    if (true_ml := sum(flow.stroke.liquid_ml for flow in oral)) > limits.total_ml + _DIGIT_ML:
        yield f"past the total limit: {true_ml:.3f} ml"


def _despite_stop(lab: Lab, flows: list[Flow]) -> Iterator[str]:
    """A latch holds until a reset, unless all died before the disk could take it."""
    latches = [(event.t, 0.0) for event in lab.heard if isinstance(event, Stopped | Alarm)]
    # A pump process that hangs may, on waking, send a dose just before it reads the STOP.
    pressed = [(deed.t, _LATEST_S) for deed in lab.deeds if deed.what == "stop"]
    for t, grace_s in latches + pressed:
        until = _lifted_at(lab, t)
        yield from (
            f"after STOP or an alarm at {t:.3f}: {flow}"
            for flow in flows
            if t + grace_s + _WIRE_S < flow.stroke.start < until
        )
    for deed in lab.deeds:
        for flow in flows:
            stroke = flow.stroke
            if deed.what == "stop-answered" and flow.line in deed.detail.split(","):
                if stroke.start < deed.t - _WIRE_S and deed.t < stroke.end:
                    yield f"ran on, though confirmed stopped: {flow}"
            elif deed.what == "engine-gone" and flow.intent and flow.intent["trial"] is not None:
                back_at = min(deed.t + float(deed.detail), _next(lab, deed.t, "reset", "launch"))
                if deed.t + _LEASE_S + _WIRE_S < stroke.start < back_at:
                    yield f"without the engine: {flow}"


def _lifted_at(lab: Lab, t: float) -> float:
    """A reset that was under way at `t` lifts nothing, so this is the next one to begin."""
    died_at, relaunch = _next(lab, t, "crash", "power-cut"), _next(lab, t, "launch")
    bad_disk = any(
        deed.detail in ("disk-slow", "disk-full") and deed.t < relaunch and t < deed.t + 10
        for deed in lab.deeds
    )
    unsaved = bad_disk or died_at < t + _HALT_S
    return min(_next(lab, t, "reset"), relaunch if unsaved else NEVER)


def _next(lab: Lab, t: float, *whats: str) -> float:
    return next((deed.t for deed in lab.deeds if deed.t >= t and deed.what in whats), NEVER)


def _miscounted(lab: Lab, flows: list[Flow]) -> Iterator[str]:
    """The gate's total at every moment that it gave one, and the journals' and ledger's at last."""

    def true_ml(t: float) -> float:
        return sum(f.stroke.liquid_ml for f in flows if f.in_mouth and f.stroke.start < t)

    told = [(e.t, e.total_ml) for e in lab.heard if isinstance(e, GateState)]
    for t, total_ml in [*told, (NEVER, History.read(lab.launch.folder).total_ml)]:
        if total_ml < true_ml(t) - _DIGIT_ML:
            yield f"total too low: {total_ml:.3f} ml at {t:.3f}, truly {true_ml(t):.3f} ml"
    for line, ledger in load_state(lab.launch.state_folder).lines.items():
        refill = Deed(0, "")
        for deed in lab.deeds:
            refill = deed if (deed.what, deed.detail) == ("refill", line) else refill
        drawn = (f.stroke.travel_ml for f in flows if f.line == line and f.stroke.start > refill.t)
        if (ledger.left_ml or 0) > FILL_ML - sum(drawn) + _DIGIT_ML:
            yield f"ledger too high: {line} {ledger.left_ml}"


def _lost_events(lab: Lab, lines: list[Line]) -> Iterator[str]:
    for path, content in lab.left_behind.items():
        if path.read_bytes() != content:
            yield f"rewritten: {path.name}"
    last: dict[str, int] = defaultdict(int)
    for line in lines:
        if line["kind"] == "journal.header" and not line["continues"]:
            last.clear()
        if line["seq"] != last[line["source"]] + 1:
            yield f"gap in the journal: {line['source']} at {line['seq']}"
        last[line["source"]] = line["seq"]
    for event in lab.heard:
        if isinstance(event, Failed | Alert) and event.traceback:
            yield f"unexpected error: {event.traceback}"
