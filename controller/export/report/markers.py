"""Markers that were lost or late, and the markers in the methods."""

import statistics
from collections.abc import Iterable, Iterator, Sequence

from controller.export.report.flaws import Flaw, Found
from controller.export.report.wording import count, numbered, sentence, some
from controller.export.source import Source
from controller.journal.attempt import Attempt
from controller.journal.markers import MarkerRecord, marker_records

_LATE_S = 0.01
_NO_WORD = "The journal has no word from the process that sends them."


def lost_markers(attempt: Attempt) -> Found:
    """One for each reason."""
    lost: dict[str, list[MarkerRecord]] = {}
    for record in _owed([attempt]):
        if reason := record.marked.lost if record.marked else _NO_WORD:
            lost.setdefault(reason, []).append(record)
    for reason, records in lost.items():
        how = "Not sent" if records[0].marked else "Not known to be sent"
        yield Flaw(True, f"{how}: {_which(records)}. {sentence(reason)}", t=_first(records))


def late_markers(attempt: Attempt) -> Found:
    sent = [(one, one.marked) for one in _owed([attempt]) if one.marked and not one.marked.lost]
    held_up = [one for one, marked in sent if marked.held_up]
    slow = [one for one, marked in sent if not marked.held_up and _late_s(one) > _LATE_S]
    for how, records in (("Had to wait for the lines", held_up), ("Sent late", slow)):
        if records:
            worst_ms = 1000 * max(map(_late_s, records))
            text = (
                f"{how}: {_which(records)}. The latest came {worst_ms:.0f} ms after its event; "
                "the events table has each marker_onset."
            )
            yield Flaw(False, text, t=_first(records))


def key_figure(source: Source) -> Iterator[tuple[str, str]]:
    if owed := _owed(source.attempts):
        sent = sum(record.sent_at is not None for record in owed)
        yield f"{sent:,} of {len(owed):,}", "markers sent"


def methods(source: Source) -> Iterator[str]:
    owed = _owed(source.attempts)
    if late_ms := [1000 * _late_s(record) for record in owed if record.sent_at is not None]:
        yield (
            f"Of {count(len(owed), 'event marker')} for a physiology recorder, {len(late_ms):,} "
            f"were written, a median of {statistics.median(late_ms):.1f} ms after their event (at "
            f"most {max(late_ms):.1f} ms)."
        )


def _owed(attempts: Iterable[Attempt]) -> list[MarkerRecord]:
    """An event that did not happen, such as a dropped dose, is owed no marker."""
    records = (record for attempt in attempts for record in marker_records(attempt))
    return [record for record in records if record.onset is not None]


def _late_s(record: MarkerRecord) -> float:
    return max(record.marked.t - record.marked.onset, 0.0) if record.marked else 0.0


def _first(records: Sequence[MarkerRecord]) -> float:
    return min(record.onset or 0.0 for record in records)


def _which(records: Sequence[MarkerRecord]) -> str:
    named = {(one.code, one.marked.event if one.marked else one.asked.event) for one in records}
    codes = some(sorted(f"{code} for {name}" if name else str(code) for code, name in named))
    trials = [one.asked.trial for one in records if one.asked.trial]
    where = f" in {numbered('trial', trials)}" if trials else ""
    return f"{count(len(records), 'marker')} ({codes}){where}"
