"""What a plan recorded in each phase, put together from its attempts."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from controller.bus.messages.visit import Columns
from controller.journal.attempt import Attempt
from controller.journal.history import History


class PhaseRecords(NamedTuple):
    attempt: Attempt  # the last that had a part in them
    rows: dict[int, Columns]  # by trial
    superseded: bool  # a later attempt asked these trials again, or it was set aside


def phase_records(history: History) -> Iterator[PhaseRecords]:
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
                yield PhaseRecords(attempt, replaced, superseded=True)
        if rows:
            yield PhaseRecords(begun[-1], rows, superseded=False)
