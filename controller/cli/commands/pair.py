"""`pavctl pair`"""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.options import SessionLabel, TaskName
from controller.cli.output import JsonFlag, out, print_json, table


def register(app: typer.Typer) -> None:
    app.command()(pair)


def pair(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The dataset.")],
    subject: Annotated[str, typer.Option(metavar="ID", help="The participant.")],
    pairs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="RUN=IMAGE",
            help='Such as "run 2=run-03" or "run 1=lost". An image of - takes a decision back.',
        ),
    ] = None,
    other: Annotated[
        list[str] | None,
        typer.Option(metavar="IMAGE", help="An image that is no run's, such as a false start."),
    ] = None,
    undo: Annotated[
        bool, typer.Option("--undo", help="Take back all of the visit's decisions.")
    ] = False,
    any_length: Annotated[
        bool,
        typer.Option(
            "--any-length", help="Accept any number of volumes. The first must be the run's first."
        ),
    ] = False,
    as_json: JsonFlag = False,
    session: SessionLabel = None,
    task: TaskName = None,
) -> None:
    """List which image is which run's, or say so by hand and export again.

    Exits with 1 while a run or an image is left in doubt.
    """
    from controller.export.dataset import ExportResult, rebuild
    from controller.export.images.placement import place
    from controller.export.images.scans import scans_of
    from controller.export.images.search import candidates
    from controller.export.source import Source
    from controller.journal.selection import select_visit
    from controller.study.pair import decide
    from labfiles.errors import BadInput

    visit, outcome = select_visit(folder, subject, session, task), None
    if not (scans := scans_of(source := Source.open(visit.path))):
        raise BadInput(f"{visit.name} has no scanned run.", "Check the ID and the session.")
    if pairs or other or undo:
        decide(folder, source, pairs or (), other or (), undo=undo, any_length=any_length)
        outcome = rebuild(folder, visit.subject, session=visit.session, task=visit.task)
    placed = place(folder, source)
    outcome = outcome or ExportResult(unpaired=placed.problems)
    rows = [(scan.name, placed.stems.get(scan.key), placed.how.get(scan.key)) for scan in scans]
    spare = [one for one in candidates(folder, source) if one.stem not in placed.stems.values()]
    if as_json:
        print_json(
            {
                "runs": [dict(zip(("run", "image", "by"), row, strict=True)) for row in rows],
                "other_images": [image.stem for image in spare],
                "notes": placed.notes,
                "problems": outcome.problems,
            }
        )
    else:
        shown = [(run, Path(stem).name if stem else "-", how or "") for run, stem, how in rows]
        out.print(table(("Run", "Image", "By"), [*shown, *(("-", i.name, "") for i in spare)]))
        for note in placed.notes:
            out.print(note, style="yellow")
    outcome.raise_problems()
