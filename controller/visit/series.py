"""The scanner's series numbers: of each attempt at a run, and of scans without a task."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import msgspec

from controller.bus.messages.base import SESSION, Event
from controller.bus.messages.lifecycle import Closed
from controller.bus.messages.visit import ScanNoted, SeriesNoted
from controller.journal.appending import JournalFile
from controller.journal.attempt import Attempt
from controller.journal.checksums import checksummed
from controller.journal.files import FORMAT, journals, next_journal, read_journal
from controller.journal.history import History
from controller.visit.operator_text import typed_text
from labfiles.errors import BadInput, Refused

LONGEST_SCAN_NAME = 80
_SERIES = range(1, 100_000)


def typed_series(text: str) -> int | None:
    """A typed series number. None for `-`, which takes a number back."""
    if (text := text.strip()) == "-":
        return None
    if not (text.isdecimal() and len(text) < 10 and int(text) in _SERIES):
        raise BadInput(
            f"{text!r} is no series number.", "Enter one from 1 to 99999, or - for none."
        )
    return int(text)


def scanned(history: History) -> list[Attempt]:
    """The attempts that can have a series. An arming that was taken back is not one."""
    return [a for a in history.attempts if a.start.is_run and a.got_under_way]


def doubled_series(history: History) -> set[int]:
    """Numbers that several scans have. They are only flagged, or two could not be swapped."""
    numbers = [a.series for a in history.attempts] + [s.series for s in history.scans.values()]
    return {number for number, count in Counter(numbers).items() if number and count > 1}


def series_event(
    history: History, series: int | None, phase: int | None = None, attempt: int | None = None
) -> SeriesNoted:
    """The event that gives a series number to that attempt.

    Without one, it goes to the latest scan of that phase, or of the visit.
    """
    _check(series)
    fitting = [
        found.start
        for found in scanned(history)
        if phase in (None, found.start.phase) and attempt in (None, found.start.attempt)
    ]
    if not fitting or (phase is None and attempt is not None):
        raise Refused("No such run has been scanned.", "A series number follows a run.")
    return SeriesNoted(fitting[-1].phase, fitting[-1].arming, series)


def scan_event(history: History, name: str, series: int | None, scan: int | None) -> ScanNoted:
    """A further scan without a task, or with `scan` a correction of that one."""
    _check(series)
    if scan is not None and scan not in history.scans:
        raise Refused(f"No scan {scan} has been noted.", "Note it as a new one.")
    name = unicodedata.normalize("NFC", typed_text(name, "scan's name", LONGEST_SCAN_NAME))
    return ScanNoted(scan or max(history.scans, default=0) + 1, " ".join(name.split()), series)


def removal_event(history: History, scan: int) -> ScanNoted:
    """Takes a scan without a task off the list."""
    if scan not in history.scans:
        raise Refused(f"No scan {scan} has been noted.")
    return ScanNoted(scan, history.scans[scan].name, None, removed=True)


def append_after_visit(
    folder: Path, history: History, events: Sequence[SeriesNoted | ScanNoted]
) -> None:
    """Add a journal with these events to a visit that is closed. It needs no rig."""
    last = journals(folder)[-1]
    ends = [event.t for event in read_journal(last) if _ends_visit(event, last)]
    if not ends:
        raise Refused(
            f"The visit in {folder} is open, or its controller crashed.",
            "Enter the number where the visit is open, or carry the visit on and close it first.",
        )
    path = next_journal(folder)
    header = msgspec.structs.replace(history.headers[-1], format=FORMAT, continues=True)
    lines = [
        msgspec.json.encode(msgspec.structs.replace(event, source=path.stem, seq=seq, t=ends[-1]))
        for seq, event in enumerate([header, *events], 1)
    ]
    data = b"".join(map(checksummed, lines))
    with closing(JournalFile(path)) as journal:
        journal.append_with_copy(data)


def _ends_visit(event: Event, journal: Path) -> bool:
    """Whether an event is the end of a launch, or was itself added after one."""
    return (isinstance(event, Closed) and event.worker == SESSION) or event.source == journal.stem


def _check(series: int | None) -> None:
    if series is not None and series not in _SERIES:
        raise Refused("A series number is from 1 to 99999.")
