"""`pavctl try`"""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.options import Assignments, ProtocolName, Seed, SessionLabel, SubjectId


def register(app: typer.Typer) -> None:
    app.command("try")(try_protocol)


def try_protocol(
    protocol: ProtocolName = "sequential",
    phase: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this one, as `pavctl plan` lists it.")
    ] = None,
    subject: SubjectId = "01",
    seed: Seed = 0,
    assignments: Assignments = None,
    rig: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Take its screen's shape and buttons. No port is opened."
        ),
    ] = None,
    session: SessionLabel = None,
) -> None:
    """Do the task yourself, in a window, with the keyboard as buttons. It keeps no data."""
    from tempfile import TemporaryDirectory

    from controller.cli.commentary import Commentary
    from controller.cli.interrupts import stop_signals
    from controller.rehearsal.tryout import Tryout, find_phase, prepare_tryout
    from controller.runtime.processes import ProcessHost

    with TemporaryDirectory(prefix="pavctl-try-", ignore_cleanup_errors=True) as scratch:
        visit = prepare_tryout(
            protocol, Path(scratch), subject, seed, assignments or (), rig, session
        )
        only = None if phase is None else find_phase(visit.phases, phase)
        tryout = Tryout(visit, ProcessHost())
        with stop_signals(tryout.panic), Commentary(tryout), tryout:
            tryout.go_through(only)
