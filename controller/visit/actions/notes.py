"""Actions that only add to the record: notes, series numbers, and scans without a task."""

from collections.abc import Iterator

from msgspec.structs import replace

from controller.bus.messages.findings import Check
from controller.journal.attempt import Attempt
from controller.visit.actions.base import Action, Field, Offer, Typed
from controller.visit.open_visit import OpenVisit
from controller.visit.operator_text import LONGEST_NOTE
from controller.visit.series import (
    LONGEST_SCAN_NAME,
    doubled_series,
    removal_event,
    scanned,
    typed_series,
)

_NUMBER = Field("number", "Its series number", "no.", numeric=True, longest=9)
_NAME = Field(
    "name", "Other scan", "Another scan, such as a T1 or a field map", longest=LONGEST_SCAN_NAME
)


class AddNote(Action, tag="note", frozen=True):
    text: str

    def carry_out(self, opened: OpenVisit) -> None:
        opened.note(self.text)

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        text = Field("text", "Note", "Add a note", longest=LONGEST_NOTE)
        yield Offer("Add", cls(""), "note", fields=(text,))


class SetSeries(Action, tag="series", frozen=True):
    which = "Which scan?"
    number: Typed  # `-` for none
    phase: int | None = None  # with `attempt`; by default the latest scan
    attempt: int | None = None

    def carry_out(self, opened: OpenVisit) -> str | None:
        opened.set_series(series := typed_series(self.number), self.phase, self.attempt)
        return _if_doubled(opened, series)

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        return map(cls.of, scanned(opened.history) if opened.launch.rig.scanner.present else ())

    @classmethod
    def offers_for(cls, opened: OpenVisit, finding: Check) -> Iterator[Offer]:
        attempts = scanned(opened.history) if finding.step == "series" else ()
        return (cls.of(attempt) for attempt in attempts if attempt.series is None)

    @classmethod
    def of(cls, attempt: Attempt) -> Offer:
        action = cls("", attempt.start.phase, attempt.start.attempt)
        about, number = f"{attempt.name}: {attempt.series or '-'}", _number_of(attempt.name)
        return Offer("Save", action, "scans", about, (number,))


class NoteScan(Action, tag="scan", frozen=True):
    """Notes a scan without a task, such as a T1."""

    name: Typed
    number: Typed
    scan: int | None = None  # to correct the one that was noted under this number

    def carry_out(self, opened: OpenVisit) -> str | None:
        opened.note_scan(self.name, series := typed_series(self.number), self.scan)
        return _if_doubled(opened, series)

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        for scan in opened.history.scans.values():
            series = str(scan.series or "-")
            action, about = cls(scan.name, series, scan.scan), f"{scan.name} (scan {scan.scan})"
            yield Offer("Save", action, "scans", f"{about}: {series}", (_number_of(scan.name),))
        if opened.launch.rig.scanner.present:
            about = "another scan, such as a T1"
            yield Offer("Note it", cls("", ""), "scans", about, (_NUMBER, _NAME))
        for scan in opened.history.scans.values():
            name = replace(_NAME, label=f"Name of scan {scan.scan}", value=scan.name)
            action = cls(scan.name, str(scan.series or "-"), scan.scan)
            yield Offer("Rename", action, "scans", f"rename {scan.name}", (name,), quiet=True)


class RemoveScan(Action, tag="remove_scan", frozen=True):
    scan: int

    def carry_out(self, opened: OpenVisit) -> None:
        opened.supervisor.emit(removal_event(opened.history, self.scan))

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        for scan in opened.history.scans.values():
            about, query = f"remove {scan.name}", f"Take {scan.name} off the list of scans?"
            yield Offer("Remove", cls(scan.scan), "scans", about, query=query, quiet=True)


def _number_of(scan: str) -> Field:
    return replace(_NUMBER, label=f"Series number of {scan}")


def _if_doubled(opened: OpenVisit, series: int | None) -> str | None:
    doubled = series in doubled_series(opened.history)
    return f"Another scan has series {series} too." if doubled else None
