"""`pavctl rename`"""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.options import SubjectId
from controller.cli.output import out
from labfiles.errors import BadInput


def register(app: typer.Typer) -> None:
    app.command()(rename)


def rename(
    dataset: Annotated[Path, typer.Argument(metavar="DIR", help="The dataset.")],
    subject: SubjectId,
    to: Annotated[str | None, typer.Option(metavar="ID", help="The right ID.")] = None,
    session: Annotated[
        str | None, typer.Option(metavar="LABEL", help="The session to correct, if it has one.")
    ] = None,
    to_session: Annotated[
        str | None, typer.Option(metavar="LABEL", help="The right session.")
    ] = None,
    leave_images: Annotated[
        bool, typer.Option("--leave-images", help="The images under the old ID are another's.")
    ] = False,
) -> None:
    """Correct a person's ID, or a visit's session, and export again.

    The person keeps their group, their assignment, any exclusion and their images.
    """
    from controller.study.rename import rename_subject, set_session

    if to and not (session or to_session):
        out.print(rename_subject(dataset, subject, to, leave_images=leave_images))
    elif to_session and not to:
        out.print(set_session(dataset, subject, session, to_session))
    else:
        raise BadInput(
            "Correct one thing at a time.",
            "Give --to for the ID of all the person's visits, or --to-session for one session.",
        )
