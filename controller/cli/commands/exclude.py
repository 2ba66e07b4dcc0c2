"""`pavctl exclude`"""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.options import SubjectId
from controller.cli.output import JsonFlag, out, print_json
from labfiles.errors import BadInput


def register(app: typer.Typer) -> None:
    app.command()(exclude)


def exclude(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The dataset.")],
    subject: SubjectId,
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="Why. It stays in sourcedata, and is never shared.")
    ] = "",
    withdrew: Annotated[
        bool, typer.Option("--withdrew", help="They withdrew, so `pavctl share` leaves them out.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take the exclusion back.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Leave a participant out of the analyses. None of their data is removed."""
    from controller.study import exclude as decisions

    if undo and withdrew:
        raise BadInput("--undo takes back the withdrawal too.", "Give --undo or --withdrew.")
    if undo:
        decision = decisions.include_again(folder, subject, reason)
    else:
        decision = decisions.exclude(folder, subject, reason, withdrew=withdrew)
    if as_json:
        print_json(decision)
    elif undo:
        out.print(f"sub-{decision.subject} is included again.")
    else:
        out.print(f"sub-{decision.subject} is excluded: {decision.reason}")
        out.print(
            "They count as withdrawn, so `pavctl share` leaves them out."
            if decision.withdrew
            else "`pavctl share` still copies their data. If they withdrew, add --withdrew."
        )
