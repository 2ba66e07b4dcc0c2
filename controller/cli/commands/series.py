"""`pavctl series`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from controller.cli.options import SessionLabel, TaskName
from controller.cli.output import JsonFlag, out, print_json, table
from labfiles.errors import BadInput
from labfiles.text import squeezed

if TYPE_CHECKING:
    from controller.bus.messages.visit import ScanNoted, SeriesNoted
    from controller.journal.history import History


def register(app: typer.Typer) -> None:
    app.command()(series)


def series(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The dataset.")],
    subject: Annotated[str, typer.Option(metavar="ID", help="The participant.")],
    changes: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SCAN=NUMBER",
            help='Such as "run 2=7" or "run 2, attempt 2=8". A number of - takes one back.',
        ),
    ] = None,
    other: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=NUMBER", help="Note a scan without a task, such as T1=2."),
    ] = None,
    as_json: JsonFlag = False,
    session: SessionLabel = None,
    task: TaskName = None,
) -> None:
    """List the scanner's series numbers of a visit that is over, or enter them and export again."""
    from controller.export.dataset import export_visit
    from controller.journal.history import History
    from controller.journal.selection import select_visit
    from controller.visit.series import append_after_visit, doubled_series, scan_event, scanned

    visit = select_visit(folder, subject, session, task)
    history, events = History.read(visit.path), []
    for text, new in [*((t, False) for t in changes or ()), *((t, True) for t in other or ())]:
        name, number = _split(text)
        event = scan_event(history, name, number, None) if new else _change(history, name, number)
        history.add(event)
        events.append(event)
    if events:
        append_after_visit(visit.path, history, events)
        export_visit(folder, visit)
    rows = [(a.name, a.series, a.status) for a in scanned(history)]
    others = [(scan.name, scan.series, None) for scan in history.scans.values()]
    if as_json:
        keys = ("scan", "series", "status")
        print_json({"scans": [dict(zip(keys, row, strict=True)) for row in [*rows, *others]]})
        return
    shown = ([name, number or "-", status or ""] for name, number, status in [*rows, *others])
    out.print(table(("Scan", "Series", ""), shown))
    for number in sorted(doubled_series(history)):
        out.print(f"Several scans have series {number}.", style="yellow")


def _split(text: str) -> tuple[str, int | None]:
    from controller.visit.series import typed_series

    name, _, number = text.rpartition("=")
    if not name.strip():
        raise BadInput(f"{text!r} names no scan.", 'Give a name and a number, such as "run 2=7".')
    return name, typed_series(number)


def _change(history: "History", name: str, number: int | None) -> "SeriesNoted | ScanNoted":
    from controller.visit.series import scan_event, scanned, series_event

    for attempt in scanned(history):
        if squeezed(name) in (
            squeezed(attempt.name),
            squeezed(f"{attempt.title} attempt {attempt.start.attempt}"),
        ):
            return series_event(history, number, attempt.start.phase, attempt.start.attempt)
    for scan in reversed(history.scans.values()):
        if squeezed(name) == squeezed(scan.name):
            return scan_event(history, scan.name, number, scan.scan)
    known = [*(a.name for a in scanned(history)), *(s.name for s in history.scans.values())]
    raise BadInput(
        f"This visit has no scan called {name!r}. It has: {'; '.join(known) or 'none'}.",
        "Note a scan without a task with --other NAME=NUMBER.",
    )
