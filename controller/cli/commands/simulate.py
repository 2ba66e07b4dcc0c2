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
)
from controller.cli.output import JsonFlag, err
from labfiles.errors import BadInput


def register(app: typer.Typer) -> None:
    app.command()(simulate)


def simulate(
    out: OutFolder,
    protocol: ProtocolName = "sequential",
    subject: Annotated[
        str | None, typer.Option(metavar="ID", help="Letters and digits; kept as typed.")
    ] = None,
    subjects: Annotated[
        str | None, typer.Option(metavar="IDS", help="Many people at once, such as 1-25.")
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Processes for --subjects. Default: all cores."),
    ] = None,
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
            "scanner-stops, tracker-lost, signal-lost, engine-freeze, disk-full or crash.",
        ),
    ] = None,
    as_json: JsonFlag = False,
    session: SessionLabel = None,
) -> None:
    """Rehearse a whole visit on mock devices, then export it.

    Run again after an interruption, it goes on from the next trial.
    """
    if (subject is None) == (subjects is None):
        raise BadInput("Give either --subject ID, or --subjects with a range such as 1-25.")
    if subject is None:
        from controller.cli.simulate_many import simulate_many
        from controller.study.simulate import Rehearsal

        if realtime or window or fault:
            raise BadInput("--realtime, --window and --fault are for one person.", "Use --subject.")
        rehearsal = Rehearsal(protocol, out, seed, assignments or (), rig, session)
        return simulate_many(rehearsal, subjects or "", jobs, as_json)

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
