"""`pavctl run`"""

from functools import partial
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
from controller.cli.output import JsonFlag


def register(app: typer.Typer) -> None:
    app.command()(run)


def run(
    out: OutFolder,
    rig: Annotated[Path, typer.Option(metavar="FILE", help="The rig file.")],
    protocol: ProtocolName = "sequential",
    subject: Annotated[
        str | None,
        typer.Option(metavar="ID", help="The participant. Without it, pick a visit that is due."),
    ] = None,
    seed: Seed = 0,
    assignments: Assignments = None,
    as_json: JsonFlag = False,
    anew: Annotated[
        bool,
        typer.Option("--anew", help="Start afresh a visit that was set up and never begun."),
    ] = False,
    decide: Annotated[
        bool,
        typer.Option("--decide", help="First redo or leave out phases, even of a complete visit."),
    ] = False,
    session: SessionLabel = None,
) -> None:
    """Carry out a whole visit on a rig, then export it. Ctrl-C is STOP.

    It asks before each phase, and Enter gives the usual answer. Run again after an
    interruption, it carries on from there.
    """
    from controller.cli.dialogue.operator import TerminalOperator
    from controller.cli.dialogue.person import is_newcomer, require_same_person, who_has_come
    from controller.cli.run_visit import carry_out
    from controller.preflight.idle import require_ports
    from controller.rig.folder_lock import state_folder
    from controller.rig.settings import load_rig
    from controller.runtime.processes import ProcessHost
    from controller.visit.opening.setup import load_for_visit, prepare_visit
    from labfiles.settings import parse_assignments
    from paradigms.plan.paradigm import Subject

    devices, folder = load_rig(rig), state_folder(rig)
    chosen = who_has_come(out, devices.typed_keys) if subject is None else subject
    typed = isinstance(chosen, str)
    if isinstance(chosen, str):
        who = Subject(chosen, seed, session)
        chosen = load_for_visit(protocol, parse_assignments(assignments or ()), who, out), who
    prepare = partial(prepare_visit, *chosen, out, devices, folder, rig_file=rig)
    visit = prepare(anew=anew)
    if typed:
        require_same_person(visit)
    if is_newcomer(visit, anew):
        visit = prepare(newcomer=True)
    if decide or not visit.complete:
        require_ports(visit.launch.rig, visit.launch.state_folder)
    operator = TerminalOperator()
    carry_out(visit, ProcessHost, operator, as_json, first=operator.decide if decide else None)
