"""The exported tables, read as a stranger would read them, against the motors and the scanner."""

import csv
from collections.abc import Iterator
from pathlib import Path

from testbed.campaign.judge.evidence import DIGIT_ML, LATEST_S, WIRE_S, Flow
from testbed.campaign.lab import Lab
from testbed.campaign.setups import LINES

Row = dict[str, str]
_ONSET_S = WIRE_S + 0.01  # and a pulse's way through its box


def untrue(lab: Lab, flows: list[Flow]) -> Iterator[str]:
    for subject, source in lab.folders.items():
        damaged = any(path.parent == source for path in lab.damaged)  # its onsets may be lost
        folder = lab.out / "derivatives" / "pavctl" / f"sub-{subject}"
        doses = _read(folder / f"sub-{subject}_doses.tsv")
        events = _dose_events(lab.out, _read(folder / f"sub-{subject}_attempts.tsv"))
        for line in LINES:
            own = [flow for flow in flows if (flow.subject, flow.line) == (subject, line)]
            rows = [r for r in doses if r["line"] == line and r["dose_status"] != "dropped"]
            if (pairs := _paired(rows, own)) is None:
                yield f"table of doses: {len(own)} strokes of {line} for {subject} do not match it"
            for row, flow in pairs or ():
                if flow.trial is not None and not damaged:
                    yield from _check_event(lab, events.pop(_place(row), []), row, flow)
        for row in (row for rows in events.values() for row in rows if not damaged):
            if row["dose_status"] in ("completed", "partial"):
                yield f"table of events: trial {row['trial']} of {subject} got no such dose"


def _read(path: Path) -> list[Row]:
    text = path.read_text("utf-8") if path.exists() else ""
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


def _place(row: Row) -> tuple[str, ...]:
    return tuple(row[column] for column in ("phase", "number", "attempt", "trial"))


def _dose_events(out: Path, attempts: list[Row]) -> dict[tuple[str, ...], list[Row]]:
    found: dict[tuple[str, ...], list[Row]] = {}
    for attempt in attempts:
        for row in _read(out / attempt["events"]):
            if row["trial_type"] == "us":
                found.setdefault(_place(attempt | row), []).append(row)
    return found


def _paired(rows: list[Row], flows: list[Flow]) -> list[tuple[Row, Flow]] | None:
    """Each stroke with its row, in order. Only an `unknown` row may be without a stroke."""
    if not rows:
        return None if flows else []
    row, unknown = rows[0], rows[0]["dose_status"] == "unknown"
    fits = flows and _describes(row, flows[0])
    if fits and (rest := _paired(rows[1:], flows[1:])) is not None:
        return [(row, flows[0]), *rest]
    return _paired(rows[1:], flows) if unknown else None


def _describes(row: Row, flow: Flow) -> bool:
    if row["trial"] != str(flow.trial or "n/a") or (flow.mouth and row["purpose"] == "bench"):
        return False
    # A trial may have a row in each attempt. Its dose is named PHASE.ATTEMPT.NUMBER.
    if flow.trial and flow.intent and row["attempt"] != flow.intent["dose"]["id"].split(".")[1]:
        return False
    if row["dose_status"] == "unknown":
        return flow.stroke.travel_ml <= float(row["commanded_ml"]) + DIGIT_ML
    whole = flow.counted_as(float(row["commanded_ml"]))
    return flow.counted_as(float(row["counter_ml"])) and (whole or row["dose_status"] == "partial")


def _check_event(lab: Lab, events: list[Row], dose: Row, flow: Flow) -> Iterator[str]:
    if [event["dose_status"] for event in events] != [dose["dose_status"]]:
        yield f"table of events: {len(events)} rows for {flow}, which is {dose['dose_status']}"
        return
    (event,), t = events, flow.stroke.start
    if flow.mouth and event["outcome"] != flow.contents[0].liquid:
        yield f"table of events: {event['outcome']} for {flow}"
    scan, launch = lab.log.latest(t, "scan"), lab.log.latest(t, "launch")
    assert scan and launch
    # Time zero cannot be known if the first pulse is lost, or all are stamped late.
    until, first_at = lab.log.next_at(t, "scan", "launch"), scan.t + scan.amount
    lost = scan.detail or lab.log.struck(scan.t, first_at + _ONSET_S, "pulse-missed")
    if lost or lab.log.struck(launch.t, until, "inputs-hangs"):
        return
    true_s = t + (lab.setup.lag_s if lab.setup.gain else 0) - first_at
    if not -_ONSET_S <= true_s - float(event["planned_onset"]) <= LATEST_S + _ONSET_S:
        yield f"late by the scanner: {flow}, {true_s:.3f} s for {event['planned_onset']}"
    # An unknown dose may stand at its planned time.
    slack_s = _ONSET_S + LATEST_S * (event["dose_status"] == "unknown")
    if abs(float(event["onset"]) - true_s) > slack_s:
        yield f"wrong onset: {event['onset']} for {flow}, truly {true_s:.3f} s"
