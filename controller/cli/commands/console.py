"""`pavctl console`"""

from contextlib import closing, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from controller.cli.interrupts import stop_signals
from controller.cli.options import Assignments, Seed
from controller.cli.output import err
from labfiles.errors import BadInput


def register(app: typer.Typer) -> None:
    app.command()(console)


def console(
    protocols: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PROTOCOL",
            help="Offer these alone: names, .toml or .py files. Otherwise: protocol*.toml beside "
            "the rig file, and the built-in ones.",
        ),
    ] = None,
    rig: Annotated[Path | None, typer.Option(metavar="FILE", help="The rig to run.")] = None,
    simulate: Annotated[
        bool, typer.Option("--simulate", help="A training rig. With --rig, it emulates that one.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="The BIDS dataset. Otherwise 'data' beside the rig file, or ./training.",
        ),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="On 127.0.0.1; 0 is any free one.")
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
    seed: Seed = 0,
    assignments: Assignments = None,
) -> None:
    """Serve the operator's page: a whole scan day, from preflight to the report."""
    from controller.console.command_loop import CommandLoop
    from controller.console.lobby import Lobby, stop_at_start
    from controller.console.options import settle_options
    from controller.console.web.browser import opened_in_browser
    from controller.console.web.link import ServerLink
    from controller.export.dataset import export
    from controller.rig.folder_lock import state_folder

    if not (rig or simulate):
        raise BadInput("Give --rig FILE, or --simulate for a training rig.")
    options = settle_options(protocols or (), rig, simulate, out, seed, assignments or ())
    lobby = Lobby(options)
    if rig and options.rig and not simulate:
        lobby.stops = stop_at_start(options.rig, state_folder(rig))
    link = ServerLink(port, options.out)
    loop = CommandLoop(link, options)
    with closing(link), stop_signals(loop.quit):
        print(link.address, flush=True)
        err.print("Open that address on this computer. Keep this terminal open: Ctrl-C quits.")
        with nullcontext() if no_browser else opened_in_browser(link.address):
            last = loop.serve(lobby)
    if last and last.to_export:
        err.print(f"Exporting sub-{last.to_export} to {options.out}")
        export(options.out, last.to_export)
        if not last.opened.visit.complete:
            err.print("The visit is not finished. The console will offer it at its next start.")
            raise typer.Exit(1)
