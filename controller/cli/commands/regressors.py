"""`pavctl regressors`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from controller.cli.analysis.options import Folder, Pool, Session, Subjects, Task, opened_dataset
from controller.cli.analysis.results import publish
from controller.cli.output import JsonFlag


class Format(StrEnum):
    FSL = "fsl"
    SPM = "spm"
    BIDS = "bids"


def register(app: typer.Typer) -> None:
    app.command()(regressors)


def regressors(
    folder: Folder,
    form: Annotated[
        Format, Option("--format", case_sensitive=False, help="bids is a BIDS Stats Model.")
    ],
    out: Annotated[Path, Option(metavar="FOLDER", help="For the design's files.")],
    modulate: Annotated[
        list[str] | None,
        Option(
            metavar="EVENT:COLUMN",
            help="By a column, or by a fit's value or prediction_error; repeat for more.",
        ),
    ] = None,
    events: Annotated[
        list[str] | None,
        Option("--event", metavar="NAME", help="Only this trial_type; repeat for more."),
    ] = None,
    fit: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="The results of `analyze learning`. Default: DIR's own."),
    ] = None,
    subjects: Subjects = None,
    task: Task = None,
    session: Session = None,
    pool: Pool = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a first-level design for FSL or SPM, or as a BIDS Stats Model."""
    name = f"regressors-{form}"
    dataset = opened_dataset(
        folder, subjects, task, name, out, "nilearn",
        session=session, across_sessions=True, pool=pool,
    )  # fmt: skip
    from paradigms.analysis.regressors.report import write

    publish(write(dataset, form, events or (), modulate or (), fit), dataset, name, out, as_json)
