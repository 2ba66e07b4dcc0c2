"""Each phase's table of answers, put together from its attempts."""

from dataclasses import dataclass

from controller.bus.messages.visit import Columns
from controller.export.columns import set_apart
from controller.journal.history import Attempt, History


@dataclass(frozen=True)
class Answers:
    attempt: Attempt  # the last that had a part in them
    rows: list[Columns]
    superseded: bool = False  # a later attempt asked these trials again


def answer_tables(history: History) -> list[Answers]:
    tables = []
    for phase in dict.fromkeys(attempt.start.phase for attempt in history.attempts):
        rows: dict[int, Columns] = {}
        begun = [a for a in history.attempts_at(phase) if a.began or a.records]
        for index, attempt in enumerate(begun):
            kept = {trial: row for trial, row in rows.items() if trial < attempt.start.first_trial}
            if len(kept) < len(rows):
                tables.append(Answers(begun[index - 1], _in_order(rows), superseded=True))
            rows = kept
            for trial, columns in attempt.records.items():
                rows[trial] = rows.get(trial, {}) | columns
        if rows:
            tables.append(Answers(begun[-1], _in_order(rows)))
    return tables


def _in_order(rows: dict[int, Columns]) -> list[Columns]:
    trials = sorted(rows)
    theirs = set_apart((rows[trial] for trial in trials), ("trial", "simulated"))
    return [{"trial": trial} | row for trial, row in zip(trials, theirs, strict=True)]
