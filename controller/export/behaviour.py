"""Each phase's table of answers, put together from its attempts."""

from dataclasses import dataclass
from itertools import zip_longest

from controller.bus.messages.visit import Columns
from controller.export.columns import set_apart
from controller.journal.history import Attempt, History


@dataclass(frozen=True)
class Answers:
    attempt: Attempt  # the last that had a part in them
    rows: list[Columns]
    superseded: bool = False  # a later attempt asked these trials again, or it was set aside


def answer_tables(history: History) -> list[Answers]:
    tables = []
    for phase in dict.fromkeys(attempt.start.phase for attempt in history.attempts):
        rows: dict[int, Columns] = {}
        begun = [attempt for attempt in history.attempts_at(phase) if attempt.has_trials]
        for attempt, following in zip_longest(begun, begun[1:]):
            for trial, columns in attempt.records.items():
                rows[trial] = rows.get(trial, {}) | columns
            if attempt.set_aside is not (following and following.set_aside):
                stale = set(rows)
            else:
                start = following.start if following else None
                stale = {t for t in rows if start and t >= start.first_trial + start.mid_trial}
            if replaced := {trial: rows.pop(trial) for trial in stale}:
                tables.append(Answers(attempt, _in_order(replaced), superseded=True))
        if rows:
            tables.append(Answers(begun[-1], _in_order(rows)))
    return tables


def _in_order(rows: dict[int, Columns]) -> list[Columns]:
    trials = sorted(rows)
    theirs = set_apart((rows[trial] for trial in trials), ("trial", "simulated"))
    return [{"trial": trial} | row for trial, row in zip(trials, theirs, strict=True)]
