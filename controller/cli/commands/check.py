"""`pavctl check`"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from controller.cli.options import Assignments, SessionLabel
from controller.cli.output import JsonFlag, err, out, print_json
from labfiles.errors import BadInput

if TYPE_CHECKING:
    from devices.clock import Clock
    from devices.ports import PortOpener


def register(app: typer.Typer) -> None:
    app.command()(check)


def check(
    rig: Annotated[Path, typer.Option(metavar="FILE", help="The rig file.")],
    protocol: Annotated[
        str | None,
        typer.Argument(
            metavar="PROTOCOL",
            help="A name, .toml or .py file that the rig must be able to carry out.",
        ),
    ] = None,
    assignments: Assignments = None,
    interactive: Annotated[
        bool, typer.Option(help="In a terminal, ask for a pulse, each button and the test card.")
    ] = True,
    timing: Annotated[
        bool, typer.Option("--timing", help="Also measure how well this computer keeps time.")
    ] = False,
    as_json: JsonFlag = False,
    record: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save every byte on the serial ports, for a bug report."),
    ] = None,
    session: SessionLabel = None,
) -> None:
    """Check every device of a rig, and say how to fix what is wrong. No liquid moves.

    Exits with 1 if a check fails. Warnings alone give 0.
    """
    from controller.cli.checks import (
        SKIPPED,
        ask_electrodes_off,
        ask_operator,
        hands_on,
        show_checks,
        tell,
        with_command,
    )
    from controller.preflight.idle import check_rig
    from controller.rig.folder_lock import state_folder
    from controller.rig.settings import load_rig
    from devices.clock import RealClock
    from labfiles.settings import parse_assignments
    from paradigms.loading.catalogue import DEFAULT, load_protocol

    described, folder = load_rig(rig), state_folder(rig)
    changes = parse_assignments(assignments or ())
    wanted = protocol or changes or session
    planned = load_protocol(protocol or DEFAULT, changes, session) if wanted else None
    clock = RealClock()
    may_ask = interactive and not as_json and sys.stdin and sys.stdin.isatty()
    if may_ask:
        ask_electrodes_off(described, folder)
    with _ports(clock, record) as open_port:
        err.print("Checking every device...")
        found = check_rig(
            described, folder, planned, on_check=tell, clock=clock, open_port=open_port
        )
        checks = list(map(with_command, found))
        if timing:
            from controller.preflight.timing_checks import timing_checks

            err.print("Measuring this computer's timing...")
            checks += timing_checks(described.screen, rig.resolve().parent)
        if not as_json:
            err.print()
            show_checks(checks, out)
        skipped = hands_on(described, checks)
        if skipped and may_ask:
            asked = ask_operator(described, folder, skipped, clock=clock, open_port=open_port)
            show_checks(asked, out)
            checks, skipped = checks + asked, []
    failed, warned = (sum(check.status == s for check in checks) for s in ("fail", "warn"))
    if as_json:
        print_json(
            {
                "ok": not failed,
                "simulated": described.simulated,
                "checks": checks,
                "skipped": skipped,
            }
        )
    else:
        if skipped:
            out.print(f"\nSkipped: {', '.join(SKIPPED[part] for part in skipped)}. ", end="")
            out.print("A terminal is needed for that." if interactive else "")
        verdict = "Not ready" if failed else "Ready"
        out.print(f"\n{verdict}: {failed} failed, {warned} to look at.", style="bold")
    if failed:
        raise typer.Exit(1)


@contextmanager
def _ports(clock: "Clock", record: Path | None) -> Iterator["PortOpener"]:
    from devices.ports import SerialPort
    from devices.recording import Recorder

    open_port = partial(SerialPort, clock)
    if not record:
        yield open_port
        return
    if record.exists():
        raise BadInput(f"{record} exists.", "Give --record a new name.")
    record.parent.mkdir(parents=True, exist_ok=True)
    with record.open("x", encoding="utf-8") as file:
        yield Recorder(clock, file, open_port).open_port
    err.print(f"Every byte on the serial ports is in {record}.")
