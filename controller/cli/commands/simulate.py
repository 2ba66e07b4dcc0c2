"""`pavctl simulate`"""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.options import (
    Assignments,
    OutFolder,
    ProtocolName,
    Seed,
    SessionLabel,
    SubjectId,
)
from controller.cli.output import JsonFlag, err


def register(app: typer.Typer) -> None:
    app.command()(simulate)


def simulate(
    subject: SubjectId,
    out: OutFolder,
    protocol: ProtocolName = "sequential",
    seed: Seed = 0,
    assignments: Assignments = None,
    realtime: Annotated[
        bool, typer.Option("--realtime", help="Run in real time, as separate processes.")
    ] = False,
    window: Annotated[
        bool, typer.Option("--window", help="Show the participant's screen. Implies --realtime.")
    ] = False,
    rig: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Emulate this rig. No port is opened.")
    ] = None,
    fault: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME@RUN:SECONDS",
            help="Strike a fault, once in the visit. Repeatable. NAME is pump-stall, "
            "pump-reply-lost, pump-power-cut, port-unplugged, pulse-missed, pulse-doubled, "
            "scanner-stops, tracker-lost, engine-freeze, disk-full or crash.",
        ),
    ] = None,
    as_json: JsonFlag = False,
    session: SessionLabel = None,
) -> None:
    """Rehearse a whole visit on mock devices, then export it.

    Run again after an interruption, it goes on from the next trial.
    """
    from controller.cli.run_visit import carry_out
    from controller.rehearsal.faults import parse_faults
    from controller.rehearsal.operator import SimulatedOperator
    from controller.rehearsal.simulation import prepare_simulation
    from controller.runtime.host import VirtualHost
    from controller.runtime.processes import ProcessHost

    visit = prepare_simulation(
        protocol, subject, out, seed, assignments or (), rig, window, session=session
    )
    for warning in visit.warnings:
        err.print(str(warning), style="yellow")
    host = ProcessHost if realtime or window else VirtualHost
    carry_out(visit, host, SimulatedOperator(), as_json, parse_faults(fault or (), visit))
