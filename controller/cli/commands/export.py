"""`pavctl export`"""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.output import JsonFlag, out, print_json


def register(app: typer.Typer) -> None:
    app.command()(export)


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The dataset.")],
    as_json: JsonFlag = False,
) -> None:
    """Rebuild the BIDS files from the journals."""
    from controller.export import dataset

    written = dataset.export(folder)
    if as_json:
        print_json({"files": written})
    else:
        out.print(f"Exported {len(written)} files to {folder}.")
