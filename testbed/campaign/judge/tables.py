"""The exported tables, read as a stranger would read them, against the motors and the scanner."""

import itertools
from collections.abc import Callable, Iterator
from typing import TypeVar

from testbed.campaign.judge.attempts import scanner_zero
from testbed.campaign.judge.dataset import Row, attempt_of, is_damaged, read_table, visit_table
from testbed.campaign.judge.evidence import (
    BOX_S,
    DIGIT_ML,
    LATEST_S,
    WIRE_S,
    Flow,
    JournalLine,
    Stimulus,
)
from testbed.campaign.lab import Lab
from testbed.campaign.setups import LINES

T = TypeVar("T")
_ONSET_S = WIRE_S + BOX_S
_STORE_S = 0.05
_LONGEST_FAULT_S = 20.0


def untrue(lab: Lab, flows: list[Flow]) -> Iterator[str]:
    for visit in lab.folders:
        damaged, doses = is_damaged(lab, visit), visit_table(lab, visit, "doses")
        events = _events(lab, visit, "dose_status")
        for line in LINES:
            own = [flow for flow in flows if (flow.visit, flow.line) == (visit, line)]
            rows = [r for r in doses if r["line"] == line and r["dose_status"] != "dropped"]
            if (pairs := _paired(_by_onset(rows), own, "dose_status", _describes)) is None:
                yield f"table of doses: {len(own)} strokes of {line} for {visit} do not match it"
            for row, flow in pairs or ():
                yield from _check_volume(lab, row, flow)
                if flow.mouth not in ("", lab.people[visit]):
                    yield f"another person's dose: {flow} is in the table of {visit}"
                if flow.trial is not None and not damaged:
                    yield from _check_event(lab, events.pop(_place(row), []), row, flow)
        for row in (row for rows in events.values() for row in rows if not damaged):
            if row["dose_status"] in ("completed", "partial"):
                yield f"table of events: trial {row['trial']} of {visit} got no such dose"


def untrue_stimuli(lab: Lab, stimuli: list[Stimulus]) -> Iterator[str]:
    for visit in lab.folders if lab.launch.rig.stimulators else ():
        rows = visit_table(lab, visit, "stimulation")
        rows = [row for row in rows if row["stimulus_status"] != "dropped"]
        own = [one for one in stimuli if one.visit == visit]
        if (pairs := _paired(rows, own, "stimulus_status", _describes_stimulus)) is None:
            yield f"table of stimuli: {len(own)} trains for {visit} do not match it"
        if is_damaged(lab, visit):
            continue
        events = _events(lab, visit, "stimulus_status")
        for row, one in pairs or ():
            if one.person != lab.people[visit]:
                yield f"another person's stimulus: {one} is in the table of {visit}"
            if one.trial:
                yield from _check_stimulus(lab, events.get(_place(row), []), row, one)


def _place(row: Row) -> tuple[str, ...]:
    return *attempt_of(row), row["trial"]


def _by_onset(rows: list[Row]) -> list[Row]:
    """The table lists doses as they were asked for, and a trial asks ahead of time."""
    ordered: list[Row] = []
    for _, group in itertools.groupby(rows, attempt_of):
        attempt = list(group)
        timed = all(row["onset"] != "n/a" for row in attempt)
        ordered += sorted(attempt, key=lambda row: float(row["onset"])) if timed else attempt
    return ordered


def _events(lab: Lab, visit: str, status: str) -> dict[tuple[str, ...], list[Row]]:
    """The rows that have a `status`, by their place."""
    found: dict[tuple[str, ...], list[Row]] = {}
    for attempt in visit_table(lab, visit, "attempts"):
        for row in read_table(lab.out / attempt["events"]):
            if row.get(status, "n/a") != "n/a":
                found.setdefault(_place(attempt | row), []).append(row)
    return found


def _paired(
    rows: list[Row], given: list[T], status: str, describes: Callable[[Row, T], bool]
) -> list[tuple[Row, T]] | None:
    """Each stroke or train with its row, in order. Only an `unknown` row may be without one."""
    if not rows:
        return None if given else []
    row, fits = rows[0], given and describes(rows[0], given[0])
    if fits and (rest := _paired(rows[1:], given[1:], status, describes)) is not None:
        return [(row, given[0]), *rest]
    return _paired(rows[1:], given, status, describes) if row[status] == "unknown" else None


def _same_attempt(row: Row, intent: JournalLine) -> bool:
    return (row["number"], row["attempt"]) == (
        str(intent["number"] or "n/a"),
        str(intent["attempt"]),
    )


def _describes_stimulus(row: Row, one: Stimulus) -> bool:
    if row["trial"] != str(one.trial or "n/a"):
        return False
    if one.trial and one.intent and not _same_attempt(row, one.intent):
        return False
    if row["stimulus_status"] == "unknown":
        return len(one.edges) <= int(row["pulses"])
    whole = len(one.edges) == int(row["pulses"])
    return len(one.edges) == int(row["pulses_sent"]) and whole == (
        row["stimulus_status"] == "completed"
    )


def _describes(row: Row, flow: Flow) -> bool:
    if row["trial"] != str(flow.trial or "n/a") or (flow.mouth and row["purpose"] == "bench"):
        return False
    if flow.trial and flow.intent and not _same_attempt(row, flow.intent):
        return False
    if row["dose_status"] == "unknown":
        return flow.stroke.travel_ml <= float(row["commanded_ml"]) + DIGIT_ML
    return flow.counted_as(float(row["counter_ml"]))


def _check_volume(lab: Lab, row: Row, flow: Flow) -> Iterator[str]:
    """A row gives the protocol's volume, and a completed dose put just that into the mouth."""
    told_ml, completed = float(row["volume_ml"]), row["dose_status"] == "completed"
    if flow.trial and told_ml != lab.setup.asked("volume_ml"):
        yield f"wrong volume: the table has {told_ml} ml for {flow}"
    elif completed and not (flow.gave(told_ml) if flow.mouth else _whole(flow, row)):
        yield f"wrong volume: {flow} is a completed dose of {told_ml} ml"


def _whole(flow: Flow, row: Row) -> bool:
    """Bench work may go uncalibrated."""
    return flow.gave(float(row["volume_ml"])) or flow.counted_as(float(row["volume_ml"]))


def _check_event(lab: Lab, events: list[Row], dose: Row, flow: Flow) -> Iterator[str]:
    status, called = dose["dose_status"], [e for e in events if e["trial_type"] == "us"]
    if lab.setup.prompt and status == "unknown" and not called:
        # After a crash, each dose that was ready stands at its Ready, without an event's name.
        if not any(event["dose_status"] == "unknown" for event in events):
            yield f"table of events: no row for {flow}"
        return
    if [event["dose_status"] for event in called] != [status]:
        yield f"table of events: {len(called)} rows for {flow}, which is {status}"
        return
    if flow.mouth and called[0]["outcome"] != flow.contents[0].liquid:
        yield f"table of events: {called[0]['outcome']} for {flow}"
    yield from _check_volume(lab, called[0], flow)
    lasted_s = flow.stroke.end - flow.start
    if status == "completed" and abs(float(called[0]["duration"]) - lasted_s) > _ONSET_S:
        yield f"wrong duration: {called[0]['duration']} for {flow}, truly {lasted_s:.3f} s"
    yield from _check_onset(lab, called[0], flow, status)


def _check_stimulus(lab: Lab, events: list[Row], row: Row, one: Stimulus) -> Iterator[str]:
    if [event["stimulus_status"] for event in events] != [row["stimulus_status"]]:
        yield f"table of events: {len(events)} rows for {one}, which is {row['stimulus_status']}"
        return
    yield from _check_onset(lab, events[0], one, row["stimulus_status"])
    dial = lab.log.latest(one.start, "dial")
    if not dial or (events[0]["level"] != dial.detail and not _maybe_unheard(lab, dial.t)):
        yield f"wrong level: {events[0]['level']} for {one}, truly {dial}"


def _maybe_unheard(lab: Lab, t: float) -> bool:
    """Whether the operator's word at `t` may not have reached the disk."""
    crashed = lab.log.next_at(t, "crash", "power-cut") < t + _STORE_S
    return crashed or lab.log.struck(t - _LONGEST_FAULT_S, t + _STORE_S, "journal-", "disk-")


def _check_onset(lab: Lab, event: Row, given: Flow | Stimulus, status: str) -> Iterator[str]:
    t, is_dose = given.start, isinstance(given, Flow)
    if (first_at := scanner_zero(lab, t)) is None:
        return
    true_s = t + (lab.setup.lag_s if is_dose and lab.setup.gain else 0) - first_at
    prompt = is_dose and lab.setup.prompt  # timed from its press, which the line's lag follows
    on_time = -_ONSET_S <= true_s - float(event["planned_onset"]) <= LATEST_S + _ONSET_S
    if not (on_time or prompt or lab.setup.squeezing):  # a squeeze's is judged by its grip
        yield f"late by the scanner: {given}, {true_s:.3f} s for {event['planned_onset']}"
    # An unknown one may stand at its planned time.
    slack_s = _ONSET_S + (LATEST_S + prompt * lab.setup.lag_s) * (status == "unknown")
    if abs(float(event["onset"]) - true_s) > slack_s:
        yield f"wrong onset: {event['onset']} for {given}, truly {true_s:.3f} s"
