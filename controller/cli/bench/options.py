"""Arguments that `pump` and `calibrate` share."""

from pathlib import Path
from typing import Annotated

import typer

LineName = Annotated[str, typer.Argument(metavar="LINE", help="As the rig file names it.")]
RigFile = Annotated[
    Path | None, typer.Option("--rig", metavar="FILE", help="The rig; rig.toml if not given.")
]
Simulate = Annotated[
    bool, typer.Option("--simulate", help="Work on emulated devices. No port is opened.")
]
SimulationFolder = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="Work on the rig of `pavctl simulate --out DIR`."),
]
