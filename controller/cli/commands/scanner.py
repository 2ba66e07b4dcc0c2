"""`pavctl scanner`: pulses as they come, and a file of them afterwards."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from controller.cli.output import JsonFlag, out, print_json, table
from labfiles.errors import BadInput
from labfiles.numbers import parse_number

if TYPE_CHECKING:
    from devices.scanner.audit import Audit

Volumes = Annotated[
    int | None,
    typer.Option(min=1, max=1_000_000, metavar="N", help="How many the scanner was set to store."),
]


def register(app: typer.Typer) -> None:
    commands = typer.Typer(no_args_is_help=True, help="Watch scanner pulses, or audit a file.")
    commands.command()(watch)
    commands.command()(audit)
    app.add_typer(commands, name="scanner")


def audit(
    file: Annotated[
        Path,
        typer.Argument(help="A PsychoPy or Presentation log, or one time in seconds per line."),
    ],
    tr: Annotated[str, typer.Option(metavar="SECONDS", help="The repetition time.")],
    volumes: Volumes = None,
    skip: Annotated[
        int, typer.Option(min=0, max=1000, metavar="N", help="Pulses before the first volume.")
    ] = 0,
    as_json: JsonFlag = False,
    key: Annotated[
        str | None,
        typer.Option(metavar="K", help="In a log, the pulse's key (5 if not given) or code."),
    ] = None,
    pulses_per_volume: Annotated[
        int, typer.Option(min=1, max=256, metavar="N", help="If several come, as one per slice.")
    ] = 1,
) -> None:
    """Account for every pulse of one scan. Exits with 1 when something is off."""
    from devices.scanner.kind_audits import audit_volumes
    from devices.scanner.pulse_file import read_times

    tr_s = _seconds("--tr", tr, 0.05, 60)
    if skip % pulses_per_volume:
        raise BadInput(
            f"--skip is {skip}, which makes no whole volumes.",
            f"Give a multiple of {pulses_per_volume}.",
        )
    times = read_times(file, tr_s / pulses_per_volume, key)
    _report(audit_volumes(times, tr_s, volumes, skip, pulses_per_volume), volumes, as_json)


def watch(
    rig: Annotated[Path | None, typer.Option(metavar="FILE", help="The rig file.")] = None,
    port: Annotated[
        str | None, typer.Option(metavar="NAME", help="Or a serial box that sends 5 at 19200 baud.")
    ] = None,
    tr: Annotated[
        str | None, typer.Option(metavar="SECONDS", help="The rig's, or else the measured one.")
    ] = None,
    volumes: Volumes = None,
    seconds: Annotated[
        str | None, typer.Option(metavar="S", help="Listen for this long at most.")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the times, for `scanner audit`.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show pulses and buttons as they come, until the scan ends or Ctrl-C. Then audit them."""
    from controller.cli.box_listener import usual_interval_s, watch_pulses
    from controller.rig.settings import load_rig
    from devices.clock import NEVER
    from devices.scanner.kind_audits import audit_trigger, audit_volumes
    from devices.scanner.sources import Buttons, Scanner

    if bool(rig) == bool(port and port.strip()):
        raise BadInput(
            "The scanner's box is not named, or named twice.",
            "Give either --rig FILE or --port NAME.",
        )
    if rig:
        described = load_rig(rig)
        scanner, buttons = described.scanner, described.buttons
    else:
        scanner, buttons = Scanner(port=str(port)), Buttons(port=str(port))
    if scanner.mock or not scanner.present:
        raise BadInput(f"{rig} has no real scanner.", "For a stand-in, run: pavctl emulate scanner")
    if not scanner.has_box:
        raise BadInput(f"The scanner of {rig} sends no pulses.", "Test it with: pavctl check")
    if save and save.exists():
        raise BadInput(f"{save} exists.", "Give --save a new name.")
    tr_s = _seconds("--tr", tr, 0.05, 60) if tr else scanner.tr_s
    limit_s = _seconds("--seconds", seconds, 0.1, 86_400) if seconds else NEVER
    times = watch_pulses(scanner, buttons, tr_s, limit_s, save)
    if scanner.pulses == "first":
        return _report(audit_trigger(times), 1, as_json)
    each = scanner.pulses_per_volume
    tr_s = tr_s or usual_interval_s(times[::each]) or 1
    _report(audit_volumes(times, tr_s, volumes, scanner.skip_pulses, each), volumes, as_json)


def _seconds(option: str, typed: str, lowest: float, highest: float) -> float:
    try:
        value = parse_number(typed, "s", "," if "," in typed else ".")
    except BadInput as error:
        raise BadInput(f"{option} {error.cause}", error.remedy) from None
    if not lowest <= value <= highest:
        raise BadInput(f"{option} is {value:g}.", f"Give seconds, from {lowest:g} to {highest:g}.")
    return value


def _report(found: "Audit", volumes: int | None, as_json: bool) -> None:
    if as_json:
        print_json(found)
    else:
        zero = {
            True: "certain",
            False: "uncertain",
            None: "not checked" if volumes else "give --volumes",
        }
        row = (
            f"{found.received} of {volumes}" if volumes else found.received,
            len(found.missed),
            found.extra,
            "-" if found.tr_measured is None else f"{found.tr_measured:.5f} s",
            "-" if found.drift_ppm is None else f"{found.drift_ppm:+.1f} ppm",
            zero[found.time_zero_certain],
        )
        out.print(table(("Received", "Missed", "Extra", "Interval", "Drift", "Time zero"), [row]))
        for problem in found.problems or ["Every pulse is accounted for."]:
            out.print(problem, style="yellow" if found.problems else "green")
        for note in found.notes:
            out.print(note)
    if found.problems:
        raise typer.Exit(1)
