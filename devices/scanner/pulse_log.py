"""The pulses in a log that PsychoPy or Presentation wrote."""

import re
from collections import defaultdict
from pathlib import Path

from labfiles.errors import BadInput

Cells = dict[int, str]  # each time as written, by line number
_PSYCHOPY = re.compile(
    r"\s*(-?[\d.,]+)\s*\t(?:DATA|EXP|INFO|DEBUG|WARNING|ERROR|CRITICAL)\s*\t(.*)"
)
_KEYPRESS = re.compile(r"Keypress: (?:num_)?(\S+)")
_PRESENTATION_UNIT_S = 1e-4


def pulses_in_log(path: Path, lines: list[str], key: str | None) -> tuple[Cells, float] | None:
    """The pulses' times and the seconds in one unit of them. None if this is not such a log."""
    if (events := _psychopy(lines)) is not None:
        return _chosen(path, events, key or "5", "key"), 1.0
    if (tables := _presentation(lines)) is not None:
        pulses, responses = tables
        if not key and len(pulses) == 1:
            (key,) = pulses
        return _chosen(path, responses | pulses, key, "code"), _PRESENTATION_UNIT_S
    return None


def _psychopy(lines: list[str]) -> dict[str, Cells] | None:
    """Each line is a time, a level and a message. The keypad's keys count as the top row's."""
    rows = {number: row for number, line in enumerate(lines, 1) if (row := _PSYCHOPY.match(line))}
    keys = defaultdict[str, Cells](dict)
    for number, row in rows.items():
        if pressed := _KEYPRESS.match(row[2]):
            keys[pressed[1]][number] = row[1]
    return keys if rows else None


def _presentation(lines: list[str]) -> tuple[dict[str, Cells], dict[str, Cells]] | None:
    """The Pulse and the Response events of the first table, by code."""
    events = {kind: defaultdict[str, Cells](dict) for kind in ("Pulse", "Response")}
    heading: list[str] = []
    for number, line in enumerate(lines, 1):
        cells = [cell.strip().strip('"') for cell in line.split("\t")]
        if {"Event Type", "Code", "Time"} <= set(cells):
            if heading:  # a second table repeats the stimuli
                break
            heading = cells
        elif (row := dict(zip(heading, cells, strict=False))).get("Event Type") in events:
            events[row["Event Type"]][row.get("Code", "")][number] = row.get("Time", "")
    return (events["Pulse"], events["Response"]) if heading else None


def _chosen(path: Path, events: dict[str, Cells], key: str | None, noun: str) -> Cells:
    if key in events:
        return events[key]
    if not events:
        raise BadInput(f"{path} logs no pulses or keys.", "Give the log of a scanned run.")
    commonest = sorted(events, key=lambda name: -len(events[name]))[:8]
    listed = ", ".join(f"{name:.20} ({len(events[name])} times)" for name in commonest)
    raise BadInput(
        f"{path} has no {noun} {key}." if key else f"{path} does not show which {noun} is a pulse.",
        f"Give the pulse's {noun} with --key. The log has: {listed}.",
    )
