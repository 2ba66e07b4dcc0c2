"""The tables that span the visit: every attempt at a phase, every dose, press and series."""

import math

from controller.bus.messages.visit import Columns
from controller.export.names import Names
from controller.export.source import Source
from controller.export.tables import presses
from controller.export.tables.events import dose_columns, dose_onset_s
from controller.export.tables.sidecars import table_files
from controller.export.tables.stimulation import train_columns, train_onset_s
from controller.export.tsv import Files
from controller.journal.attempt import Attempt

_PHASE = {
    "phase": "The phase's name",
    "number": "Its number, for a phase that comes several times",
    "attempt": "From 1 for each phase",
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
_DOSES = _PHASE | {
    "purpose": "trial, or why the operator gave it",
    "line": "The rig's line",
    "reason": "Why it was not completed",
}
_TRAINS = _PHASE | {
    "purpose": "trial or work_up",
    "rating": "What the participant said of a try in the work-up",
    "reason": _DOSES["reason"],
}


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
            "problem": attempt.end.problem if attempt.end else None,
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
    if doses := dose_rows(source):
        files |= table_files(source, f"{stem}_doses", doses, (), None, _DOSES)
    if trains := train_rows(source):
        files |= table_files(source, f"{stem}_stimulation", trains, (), None, _TRAINS)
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


def dose_rows(source: Source) -> list[Columns]:
    """Those of the plan, and those that the operator gave."""
    planned_in = {id(dose): attempt for attempt in source.attempts for dose in attempt.doses}
    rows: list[Columns] = []
    for name, dose in source.doses.items():
        context, intent, done = source.dose_context.get(name), dose.intent, dose.done
        attempt = planned_in.get(id(dose), context.attempt if context else None)
        timebase = source.timebase(attempt) if attempt else None
        asked = dose.queued or intent
        rows.append(
            {
                **_phase(attempt),
                "trial": asked.trial or None if asked else None,
                "purpose": intent.dose.purpose if intent else "trial" if dose.queued else None,
                "line": intent.dose.line if intent else done.line if done else None,
                "onset": dose_onset_s(dose, timebase) if timebase else None,
                "planned_onset": round(dose.queued.planned_s, 4) if dose.queued else None,
                **dose_columns(dose),
                "reason": done.reason if done else None,
            }
        )
    return rows


def train_rows(source: Source) -> list[Columns]:
    """The stimuli of the work-up, and those of the plan."""
    planned_in = {id(one): attempt for attempt in source.attempts for one in attempt.trains}
    rows: list[Columns] = []
    for one in source.stimuli.trains.values():
        attempt = planned_in.get(id(one))
        timebase = source.timebase(attempt) if attempt else None
        rows.append(
            {
                **_phase(attempt),
                "trial": one.trial,
                "purpose": "work_up" if one.trial is None else "trial",
                "onset": train_onset_s(one, timebase) if timebase else None,
                **train_columns(one),
                "rating": one.rating,
                "reason": one.done.reason if one.done else None,
            }
        )
    return rows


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
    return {"phase": start.name, "number": start.number, "attempt": start.attempt}
