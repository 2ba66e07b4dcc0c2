"""A dropped dose, stimulus or sound keeps its row in the events table, but is no event."""

from collections.abc import Mapping

STATUS_COLUMNS = ("dose_status", "stimulus_status", "sound_status")
DROPPED = "dropped"


def was_dropped(row: Mapping[str, object]) -> bool:
    return any(row.get(column) == DROPPED for column in STATUS_COLUMNS)
