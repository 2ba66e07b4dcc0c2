"""Each phase's table of answers, put together from its attempts."""

from dataclasses import dataclass

from controller.bus.messages.visit import Columns
from controller.export.tables.columns import set_apart
from controller.journal.attempt import Attempt
from controller.journal.history import History
from controller.journal.records import phase_records

# By built-in paradigm: a column that is recorded before its run takes place, and that of its cue.
_LABELLED_AHEAD = {"sequential": ("outcome", "role")}


@dataclass(frozen=True)
class Answers:
    attempt: Attempt  # the last that had a part in them
    rows: list[Columns]
    superseded: bool = False  # a later attempt asked these trials again, or it was set aside


def answer_tables(history: History) -> list[Answers]:
    tables = [
        Answers(attempt, _in_order(rows), superseded)
        for attempt, rows, superseded in phase_records(history)
    ]
    if history.headers and (labelled := _LABELLED_AHEAD.get(history.headers[-1].paradigm or "")):
        _unlabel_unseen(history, tables, *labelled)
    return tables


def _unlabel_unseen(history: History, tables: list[Answers], label: str, cue: str) -> None:
    """Empty the label of each cue that was in no trial that the participant went through."""
    runs = [(one.flips, one.trials_lived) for one in history.attempts if one.start.is_run]
    seen = {flip.columns.get(cue) for flips, lived in runs for flip in flips if flip.trial in lived}
    for row in (row for table in tables for row in table.rows):
        if label in row and row.get(cue) not in seen:
            row[label] = None


def _in_order(rows: dict[int, Columns]) -> list[Columns]:
    trials = sorted(rows)
    theirs = set_apart((rows[trial] for trial in trials), ("trial", "simulated"))
    return [{"trial": trial} | row for trial, row in zip(trials, theirs, strict=True)]
