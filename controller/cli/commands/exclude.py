"""`pavctl exclude`"""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.options import SubjectId
from controller.cli.output import JsonFlag, out, print_json


def register(app: typer.Typer) -> None:
    app.command()(exclude)


def exclude(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The dataset.")],
    subject: SubjectId,
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="Why. It goes into participants.tsv.")
    ] = "",
    undo: Annotated[bool, typer.Option("--undo", help="Take the exclusion back.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Leave a participant out of the analyses. None of their data is removed."""
    from controller.study import exclude as decisions

    decision = (decisions.include_again if undo else decisions.exclude)(folder, subject, reason)
    if as_json:
        print_json(decision)
    elif undo:
        out.print(f"sub-{decision.subject} is included again.")
    else:
        out.print(f"sub-{decision.subject} is excluded: {decision.reason}")
