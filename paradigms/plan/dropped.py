"""A dropped dose, stimulus or sound keeps its row in the events table, but is no event."""

from collections.abc import Mapping

from paradigms.plan.steps import STATUS_COLUMNS

DROPPED = "dropped"


def was_dropped(row: Mapping[str, object]) -> bool:
    return any(row.get(column) == DROPPED for column in STATUS_COLUMNS)
