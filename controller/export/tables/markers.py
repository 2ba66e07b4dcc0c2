"""The marker columns of an events table."""

from collections.abc import Iterable

from controller.bus.messages.visit import Columns
from controller.export.tsv import Row
from controller.journal.attempt import Attempt
from controller.journal.markers import marker_records
from devices.scanner.pulses import Timebase

MEANINGS = {
    "marker": "The event's code on the physiology recorder's lines",
    "marker_onset": "When that code was written, from time zero; n/a if it was not",
}


class MarkerColumns:
    def __init__(self, attempt: Attempt, timebase: Timebase) -> None:
        self._timebase = timebase
        self._records = {id(record.asked): record for record in marker_records(attempt)}

    def of(self, asked: object) -> Columns:
        """The marker's columns for a flip or a queued output. Empty if it has no code."""
        if not (record := self._records.get(id(asked))):
            return {}
        t = record.sent_at
        onset_s = None if t is None else round(self._timebase.to_scanner(t), 4)
        return {"marker": record.code, "marker_onset": onset_s}


def levels(rows: Iterable[Row]) -> dict[str, str]:
    """The events of each code."""
    events: dict[int, dict[str, None]] = {}
    for row in rows:
        if isinstance(code := row.get("marker"), int):
            events.setdefault(code, {})[str(row["trial_type"])] = None
    return {str(code): ", ".join(names) for code, names in sorted(events.items())}
