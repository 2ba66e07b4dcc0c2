"""`pavctl export`"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from controller.cli.options import SessionLabel, TaskName
from controller.cli.output import JsonFlag, counted, out, print_json

_MOST_REPORTS_NAMED = 3


def register(app: typer.Typer) -> None:
    app.command()(export)


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The dataset.")],
    subject: Annotated[
        str | None, typer.Option(metavar="ID", help="Only this participant.")
    ] = None,
    as_json: JsonFlag = False,
    session: SessionLabel = None,
    task: TaskName = None,
) -> None:
    """Rebuild the BIDS files and the reports from the journals.

    Where the dataset holds converted images, each run's files get its image's name.
    A file that pavctl did not write, or that was changed since, is never overwritten.
    """
    from controller.export.dataset import rebuild
    from controller.journal.folders import VisitFolder

    progress = partial(counted, name=lambda path: VisitFolder(path).name)
    outcome = rebuild(folder, subject, progress, session=session, task=task)
    reports = outcome.reports
    if as_json:
        print_json(
            {
                "files": outcome.files,
                "reports": reports,
                "problems": outcome.problems,
                "paired": outcome.paired,
                "notes": outcome.notes,
            }
        )
    elif outcome.files:
        out.print(f"Exported {len(outcome.files)} files to {folder.absolute()}.")
        if outcome.paired:
            out.print(f"Runs paired with their images: {outcome.paired}.")
        for note in outcome.notes:
            out.print(note, style="yellow")
        if len(reports) > _MOST_REPORTS_NAMED:
            out.print(f"{len(reports)} reports: {reports[0].parent}")
        else:
            for report in reports:
                out.print(f"Report: {report}")
    elif not outcome.problems:
        out.print(f"The journals in {folder} hold nothing to export yet.")
    outcome.raise_problems()
