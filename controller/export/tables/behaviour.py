"""Each phase's table of answers, put together from its attempts."""

from dataclasses import dataclass

from controller.bus.messages.visit import Columns
from controller.export.tables.columns import set_apart
from controller.journal.attempt import Attempt
from controller.journal.history import History
from controller.journal.records import phase_records


@dataclass(frozen=True)
class Answers:
    attempt: Attempt  # the last that had a part in them
    rows: list[Columns]
    superseded: bool = False  # a later attempt asked these trials again, or it was set aside


def answer_tables(history: History) -> list[Answers]:
    return [
        Answers(attempt, _in_order(rows), superseded)
        for attempt, rows, superseded in phase_records(history)
    ]


def _in_order(rows: dict[int, Columns]) -> list[Columns]:
    trials = sorted(rows)
    theirs = set_apart((rows[trial] for trial in trials), ("trial", "simulated"))
    return [{"trial": trial} | row for trial, row in zip(trials, theirs, strict=True)]
