"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer


def _storable(seed: int) -> int:
    """Typer's `min` and `max` would print this range in every command's help."""
    if not 0 <= seed < 2**63:
        raise typer.BadParameter(f"Give a whole number from 0 to {2**63 - 1}.")
    return seed


ProtocolName = Annotated[
    str,
    typer.Argument(
        metavar="PROTOCOL", help="A built-in name, a protocol's .toml, or a paradigm's .py file."
    ),
]
SubjectId = Annotated[
    str, typer.Option("--subject", metavar="ID", help="Letters and digits; kept as typed.")
]
SessionLabel = Annotated[
    str | None,
    typer.Option("--session", metavar="LABEL", help="In a study of several days, such as 1 or 2."),
]
TaskName = Annotated[
    str | None, typer.Option("--task", metavar="NAME", help="Where a person did several tasks.")
]
OutFolder = Annotated[Path, typer.Option("--out", metavar="DIR", help="The BIDS dataset.")]
Seed = Annotated[
    int,
    typer.Option("--seed", callback=_storable, metavar="N", help="With the ID, fixes the design."),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated."),
]
