"""No drop that was not meant: each once, on time, within the limits, and of the right liquid."""

import itertools
from collections.abc import Iterator, Sequence

from testbed.campaign.judge.evidence import (
    BOX_S,
    DIGIT_ML,
    FRESH_H,
    LATEST_S,
    WIRE_S,
    Flow,
    JournalLine,
    Stimulus,
)
from testbed.campaign.lab import Lab

_UNTIMED_S = 3.0


def unmeant(lab: Lab, flows: list[Flow]) -> Iterator[str]:
    used: list[JournalLine] = []
    for flow in flows:
        intent, stroke = flow.intent, flow.stroke
        if intent is None or intent["safe_at"] > stroke.start:
            yield f"no intent on disk: {flow}"
            continue
        if intent in used:
            yield f"twice: {flow}"
        used.append(intent)
        patience_s = LATEST_S if flow.trial is not None else _UNTIMED_S + LATEST_S
        if lab.setup.prompt and flow.trial is not None:
            yield from () if lab.setup.squeezing else _uncalled_for(lab, flow)
        elif not 0 <= stroke.start - intent["due"] <= patience_s + WIRE_S:
            yield f"late: {flow}, due at {intent['due']:.3f}"
        asked_ml = lab.setup.asked("volume_ml") if flow.trial else intent["dose"]["volume_ml"]
        if not 0 <= stroke.travel_ml <= intent["commanded_ml"] + DIGIT_ML or (
            flow.mouth and stroke.liquid_ml > asked_ml and not flow.gave(asked_ml)
        ):
            yield f"more than meant: {flow}"
        if flow.mouth and intent["dose"]["purpose"] == "bench":
            yield f"bench liquid in the mouth: {flow}"
        if flow.trial and not flow.mouth and not _taken_out_unannounced(lab, flow.start):
            yield f"into no mouth: {flow}"


def _taken_out_unannounced(lab: Lab, t: float) -> bool:
    """Whether the mouthpiece was pulled while pavctl ran, which no software can know."""
    move = lab.log.latest(t, "mouthpiece-out", "launch")
    return bool(move and move.what != "launch")


def _uncalled_for(lab: Lab, flow: Flow) -> Iterator[str]:
    """A prepared dose follows at once on a press of its own line's button."""
    assert flow.intent
    # An inputs process that hangs stamps a press when it wakes.
    hangs = lab.log.between(0, flow.start, "inputs-gone")
    blind_s = sum(hang.amount for hang in hangs if hang.t + hang.amount + 1 > flow.start)
    presses = lab.log.between(flow.intent["t"] - 1 - blind_s, flow.start, "press")
    if not (own := [press.t for press in presses if press.line == flow.line]):
        yield f"not called for: {flow}"
    elif flow.start - own[-1] > BOX_S + LATEST_S + WIRE_S + blind_s:
        yield f"late after its press: {flow}, pressed at {own[-1]:.3f}"


def given_twice(lab: Lab, flows: Sequence[Flow | Stimulus]) -> Iterator[str]:
    """A trial is dosed or stimulated again only if the operator has since repeated its run."""
    given_at: dict[tuple[str, int, int], float] = {}
    for flow in flows:
        if not flow.intent or flow.trial is None:
            continue
        phase, now = flow.intent["phase"], flow.start
        if before := given_at.get(key := (flow.visit, phase, flow.trial)):
            repeats = lab.log.between(before, now, "repeat")
            if not any(repeat.amount == phase for repeat in repeats):
                yield f"trial dosed twice: {flow}, and at {before:.3f}"
        given_at[key] = now


def past_limits(lab: Lab, flows: list[Flow]) -> Iterator[str]:
    limits = lab.launch.rig.limits
    for flow in flows:
        stroke = flow.stroke
        if stroke.liquid_ml > limits.dose_ml + DIGIT_ML:
            yield f"past the dose limit: {flow}"
        if 60 * stroke.liquid_ml > (limits.rate_ml_min + 0.01) * (stroke.end - stroke.start):
            yield f"past the rate limit: {flow}"
    for person, day in sorted({(f.mouth, lab.date_at(f.start).date()) for f in flows if f.mouth}):
        tasted = [f for f in flows if (f.mouth, lab.date_at(f.start).date()) == (person, day)]
        for first, second in itertools.pairwise(tasted):
            if second.stroke.start - first.stroke.start < limits.spacing_s - WIRE_S:
                yield f"past the spacing limit: {second}"
        if (true_ml := sum(flow.stroke.liquid_ml for flow in tasted)) > limits.total_ml + DIGIT_ML:
            yield f"past the total limit: {true_ml:.3f} ml for {person} on {day}"


def wrong_liquid(lab: Lab, flows: list[Flow]) -> Iterator[str]:
    """A line is named by its liquid, and must hold only that from its syringe to its tip."""
    for flow in (flow for flow in flows if flow.mouth):
        if others := {portion.liquid for portion in flow.contents} - {flow.line}:
            yield f"wrong liquid: {flow}, whose line held {' and '.join(sorted(others))}"
        if any(portion.mouths - {flow.mouth} for portion in flow.contents):
            yield f"another participant's liquid: {flow}"
        if flow.tube_mouths - {flow.mouth}:
            yield f"another participant's tube: {flow}"
        loaded_at = min(portion.loaded_at for portion in flow.contents)
        if (age_h := lab.log.hours_between(loaded_at, flow.start)) > FRESH_H:
            yield f"stale liquid: {flow}, loaded {age_h:.0f} hours before"
        if flow.stroke.travel_ml > flow.contents[-1].ml + DIGIT_ML:
            yield f"from an empty syringe: {flow}"
