"""`pavctl check`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from controller.cli.options import Assignments
from controller.cli.output import JsonFlag, err, out, print_json


def register(app: typer.Typer) -> None:
    app.command()(check)


def check(
    rig: Annotated[Path, typer.Option(metavar="FILE", help="The rig file.")],
    protocol: Annotated[
        str | None,
        typer.Argument(metavar="[PROTOCOL]", help="Also check that the rig can carry this out."),
    ] = None,
    assignments: Assignments = None,
    interactive: Annotated[
        bool, typer.Option(help="In a terminal, ask for a pulse, each button and the test card.")
    ] = True,
    timing: Annotated[
        bool, typer.Option("--timing", help="Also measure how well this computer keeps time.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Check every device of a rig, and say how to fix what is wrong. No liquid moves.

    Exits with 1 if a check fails. Warnings alone give 0.
    """
    from controller.cli.checking import (
        SKIPPED,
        ask_operator,
        hands_on,
        show_checks,
        tell,
        with_command,
    )
    from controller.preflight.idle import check_rig
    from controller.rig.settings import load_rig, state_folder
    from labfiles.settings import parse_assignments
    from paradigms.catalogue import DEFAULT, load_protocol

    described, folder = load_rig(rig), state_folder(rig)
    changes = parse_assignments(assignments or ())
    planned = load_protocol(protocol or DEFAULT, changes) if protocol or changes else None
    err.print("Checking every device...")
    checks = list(map(with_command, check_rig(described, folder, planned, on_check=tell)))
    if timing:
        from controller.preflight.timing_checks import timing_checks

        err.print("Measuring this computer's timing...")
        checks += timing_checks(described.screen, rig.resolve().parent)
    if not as_json:
        err.print()
        show_checks(checks, out)
    skipped = hands_on(described, checks)
    if skipped and interactive and not as_json and sys.stdin and sys.stdin.isatty():
        show_checks(asked := ask_operator(described, folder, skipped), out)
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
