"""The tables that span the visit: every attempt at a phase, every dose, press and series."""

import math

from controller.bus.messages.visit import Columns
from controller.export.names import Names
from controller.export.source import Source
from controller.export.tables import presses
from controller.export.tables.sidecars import table_files
from controller.export.tsv import Files
from controller.journal.attempt import Attempt
from controller.outputs.kinds import KINDS
from controller.outputs.record import AnyOutput

_PHASE = {
    "phase": "The phase's name",
    "number": "Its number, for a phase that comes several times",
    "attempt": "From 1 for each phase; n/a for an arming that was taken back",
}
_ATTEMPTS = _PHASE | {
    "status": "completed, unfinished, not_begun, unusable (set aside) or left_out",
    "series": "The scanner's series number, as the operator typed it",
    "first_trial": "The trial at which it started",
    "last_trial": "The last trial that was begun",
    "volumes_planned": "Volumes that the run needs",
    "volumes_heard": "Volumes whose pulse arrived",
    "events": "A run's events table",
    "recordings": "How the paths of its pulses and eye data begin",
    "tracker_file": "The name of its file on the tracker",
    "problem": "Why it ended early",
    "kept": "1: it was cut short after its last trial, and the operator accepted it",
    "reason": "The operator's, for an attempt that is unusable or a phase that was left out",
}
_SERIES = {
    "series": _ATTEMPTS["series"],
    "scan": "A run, or the operator's name for a scan without a task",
    "attempt": "Of a run, as in the attempts table",
    "status": "Of a run, as in the attempts table",
    "events": _ATTEMPTS["events"],
}
_OUTPUTS = _PHASE | {"reason": "Why it was not completed"}


def _is_scan(attempt: Attempt) -> bool:
    return attempt.start.is_run and attempt.began is not None


def account_files(source: Source, names: Names) -> Files:
    stem = source.visit.accounts
    attempts: list[Columns] = [
        {
            **_phase(attempt),
            "status": attempt.status,
            "series": attempt.series,
            "first_trial": attempt.start.first_trial if attempt.trial else None,
            "last_trial": attempt.trial or None,
            "volumes_planned": attempt.start.volumes,
            "volumes_heard": attempt.train.received if attempt.train else None,
            "events": f"{names.events(attempt)}_events.tsv" if _is_scan(attempt) else None,
            "recordings": names.recordings(attempt) if _is_scan(attempt) else None,
            "tracker_file": attempt.start.edf,
            "problem": attempt.problem,
            "kept": 1 if attempt.kept else None,
            "reason": attempt.set_aside.reason if attempt.set_aside else None,
        }
        for attempt in source.attempts
    ]
    series = _series_rows(source, attempts)
    attempts += [
        {"phase": out.name, "number": out.number, "status": "left_out", "reason": out.reason}
        for _, out in sorted(source.left_out.items())
    ]
    files = table_files(source, f"{stem}_attempts", attempts, list(_ATTEMPTS), None, _ATTEMPTS)
    for kind in KINDS:
        if kind.table and (rows := [_output_row(source, one) for one in source.of(kind).values()]):
            meanings = {**_OUTPUTS, **kind.table_meanings}
            files |= table_files(source, f"{stem}_{kind.table}", rows, (), None, meanings)
    if pressed := press_rows(source):
        files |= table_files(source, f"{stem}_presses", pressed, (), None, _PHASE | presses.COLUMNS)
    if any(row["series"] for row in series) or source.scans:
        files |= table_files(source, f"{stem}_series", series, list(_SERIES), None, _SERIES)
    return files


def _series_rows(source: Source, attempts: list[Columns]) -> list[Columns]:
    """Every scan in the scanner's order, and then those without a number."""
    rows: list[Columns] = [
        {name: row.get(name) for name in _SERIES} | {"scan": attempt.title}
        for attempt, row in zip(source.attempts, attempts, strict=True)
        if _is_scan(attempt)
    ]
    rows += [{"series": scan.series, "scan": scan.name} for scan in source.scans.values()]
    return sorted(rows, key=lambda row: float(row["series"] or math.inf))


def _output_row(source: Source, output: AnyOutput) -> Columns:
    attempt = source.attempt_of(output)
    timebase = source.timebase(attempt) if attempt else None
    row = output.table_row(output.onset_s(timebase) if timebase else None)
    return _phase(attempt) | row | {"reason": output.done.reason if output.done else None}


def press_rows(source: Source) -> list[Columns]:
    timed = ((attempt, source.timebase(attempt)) for attempt in source.attempts if attempt.began)
    return [
        _phase(attempt) | row
        for attempt, timebase in timed
        if timebase
        for row in presses.press_rows(attempt, timebase)
    ]


def _phase(attempt: Attempt | None) -> Columns:
    if attempt is None:
        return dict.fromkeys(_PHASE)
    start = attempt.start
    number = start.attempt if attempt.got_under_way else None
    return {"phase": start.name, "number": start.number, "attempt": number}
