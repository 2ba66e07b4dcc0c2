"""`pavctl eye fetch`"""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.options import SessionLabel
from controller.cli.output import JsonFlag, err, out, print_json


def fetch(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The BIDS dataset.")],
    rig: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The rig. Not needed for simulated data.")
    ] = None,
    subject: Annotated[
        str | None, typer.Option(metavar="ID", help="Only this participant.")
    ] = None,
    as_json: JsonFlag = False,
    session: SessionLabel = None,
) -> None:
    """Fetch the EDF files that are still on the tracker. Exits with 1 if one remains."""
    from controller.visit.actions.late_fetch import fetch_outstanding

    results = fetch_outstanding(folder, rig, subject, err.print, session)
    outstanding = [result for result in results if result.problem]
    if as_json:
        print_json({"fetched": [r for r in results if not r.problem], "outstanding": outstanding})
    else:
        for result in results:
            session_name = f" ses-{result.session}" if result.session else ""
            out.print(
                f"sub-{result.subject}{session_name} {result.edf}: {result.problem or 'fetched.'}"
            )
        out.print(f"{len(outstanding) or 'No'} EDF{'s' * (len(outstanding) > 1)} outstanding.")
    if outstanding:
        raise typer.Exit(1)
