"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ProtocolName = Annotated[
    str, typer.Argument(metavar="[PROTOCOL]", help="A built-in name or a TOML file.")
]
SubjectId = Annotated[
    str, typer.Option("--subject", metavar="ID", help="Letters and digits; kept as typed.")
]
OutFolder = Annotated[Path, typer.Option("--out", metavar="DIR", help="The BIDS dataset.")]
Seed = Annotated[
    int,
    typer.Option(
        "--seed", min=0, max=2**63 - 1, metavar="N", help="With the ID, fixes the design."
    ),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated."),
]
