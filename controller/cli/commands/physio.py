"""`pavctl physio`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from controller.cli.options import OutFolder, SessionLabel, SubjectId, TaskName
from controller.cli.output import JsonFlag, out, print_json, table
from labfiles.errors import BadInput, Refused
from labfiles.numbers import parse_number

if TYPE_CHECKING:
    from controller.study.recorder.importing import Imported

Name = Annotated[
    str, typer.Option("--name", metavar="NAME", help="Its label in the files: recording-NAME.")
]


def register(app: typer.Typer) -> None:
    physio = typer.Typer(help="A physiology recorder's own files.", no_args_is_help=True)
    physio.command("import")(import_file)
    physio.command()(remove)
    app.add_typer(physio, name="physio")


def import_file(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="BIOPAC .acq, or delimited text.")],
    dataset: OutFolder,
    subject: SubjectId,
    markers: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="The name or number of the column with pavctl's markers. "
            "Repeat it if each line has a column, from bit 0 up.",
        ),
    ] = None,
    pulses: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column with the scanner's pulses.")
    ] = None,
    rate: Annotated[
        float | None, typer.Option(metavar="HZ", help="A text file's rows per second.")
    ] = None,
    at: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RUN=SECONDS",
            help='Settles a doubt: "run 2=412.5" puts its time zero there in the recording.',
        ),
    ] = None,
    name: Name = "recorder",
    session: SessionLabel = None,
    task: TaskName = None,
    as_json: JsonFlag = False,
) -> None:
    """Find each run in a recording, put it on the scanner's time line, then export.

    By markers, a recording of another visit is refused. Pulses cannot tell.
    """
    from controller.export.dataset import export_visit
    from controller.journal.selection import select_visit
    from controller.study.recorder.importing import Request, import_recording

    if bool(markers) == bool(pulses):
        raise BadInput(
            "It takes one way to find the runs.",
            "Give --markers COLUMN, or else --pulses COLUMN if the recorder had no markers.",
        )
    told = (one.rpartition("=") for one in at or ())
    told_s = {run.strip(): parse_number(seconds, "s") for run, _, seconds in told}
    visit = select_visit(dataset, subject, session, task)
    sync = markers or [pulses or ""]
    request = Request(file, "markers" if markers else "pulses", sync, rate, name, told_s)
    imported = import_recording(dataset, visit, request)
    if as_json:
        print_json(imported)
    else:
        _describe(imported, visit.title)
    export_visit(dataset, visit)
    if imported.doubts:
        raise Refused("\n".join(imported.doubts))


def _describe(imported: "Imported", visit: str) -> None:
    out.print(f"{visit}: {', '.join(imported.channels)}")
    headings = ("Phase", imported.by.title(), "Time zero at", "Drift", "Residual, RMS / worst")
    rows = [
        (
            one.run,
            f"{one.found} of {one.sent}",
            f"{one.offset_s:.4f} s",
            f"{one.drift_ppm:+.0f} ppm",
            f"{one.residual_ms:.2f} / {one.worst_ms:.2f} ms",
        )
        for one in imported.runs
    ]
    out.print(table(headings, rows))
    for note in [f"Not found: {name}." for name in imported.not_found] + imported.notes:
        out.print(note, style="yellow")


def remove(
    dataset: OutFolder,
    subject: SubjectId,
    name: Name = "recorder",
    session: SessionLabel = None,
    task: TaskName = None,
) -> None:
    """Take back a visit's imported recording, then export. Its file stays in sourcedata."""
    from controller.export.dataset import export_visit
    from controller.journal.selection import select_visit
    from controller.study.recorder.importing import remove_recording

    remove_recording(dataset, visit := select_visit(dataset, subject, session, task), name)
    export_visit(dataset, visit)
    out.print(f"{visit.title} no longer has recording-{name}.")
