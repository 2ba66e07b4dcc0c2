"""`pavctl eye`"""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.eye_fetch import fetch
from controller.cli.options import OutFolder, SessionLabel
from controller.cli.output import JsonFlag, err, out, print_json

TrackerFile = Annotated[Path, typer.Argument(metavar="FILE", help="An EDF or ASC file.")]
_LARGE_BYTES = 20_000_000


def register(app: typer.Typer) -> None:
    eye = typer.Typer(help="The eye tracker's own files.", no_args_is_help=True)
    eye.command()(inspect)
    eye.command("import")(import_file)
    eye.command()(fetch)
    app.add_typer(eye, name="eye")


def _announce(file: Path) -> None:
    if file.is_file() and (size := file.stat().st_size) > _LARGE_BYTES:
        err.print(f"Reading {file} ({size / 1e6:.0f} MB)...")


def inspect(file: TrackerFile, as_json: JsonFlag = False) -> None:
    """Say what an EyeLink file holds."""
    from devices.tracker.files.reader import read_tracker_file

    _announce(file)
    found = read_tracker_file(file)
    rates_hz, unreadable = found.rates_hz, found.unreadable_lines
    coverage = {eye: round(share, 4) for eye, share in found.coverage.items()}
    if as_json:
        print_json(
            {
                "rate_hz": rates_hz[0] if rates_hz else None, "eyes": list(found.samples),
                "samples": found.rows, "blinks": found.blinks, "blocks": found.blocks,
                "rates_hz": rates_hz, "pupil": found.pupil, "pupil_coverage": coverage,
                "recorded_as": found.pavctl_name, "cut_short": found.cut_short,
                "unreadable_lines": len(unreadable),
            }
        )  # fmt: skip
        return
    seen = ", ".join(f"{eye} {share:.1%}" for eye, share in coverage.items())
    facts = {
        "Rate": " and ".join(f"{rate_hz} Hz" for rate_hz in rates_hz) or "not stated",
        "Eyes": " and ".join(found.samples),
        "Samples": f"{found.rows:,}",
        "Blocks": found.blocks,
        "Blinks": found.blinks,
        "Pupil": found.pupil + (f"; seen: {seen}" if seen else ""),
        "Recorded": f"by pavctl, as {found.pavctl_name}" if found.pavctl_name else "not by pavctl",
    }
    for name, value in facts.items():
        out.print(f"{name:<9} {value}")
    if found.cut_short:
        out.print("The file is cut short: its last block has no end.", style="yellow")
    if unreadable:
        lines = f"{len(unreadable)}, from line {unreadable[0]}"
        out.print(f"Lines that could not be read, and are left out: {lines}.", style="yellow")


def import_file(
    file: TrackerFile,
    dataset: OutFolder,
    subject: Annotated[
        str | None, typer.Option(metavar="ID", help="Refuse a file of anyone else.")
    ] = None,
    run: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Refuse a file of any other run.")
    ] = None,
    as_json: JsonFlag = False,
    session: SessionLabel = None,
) -> None:
    """Fill a run's eye data from the tracker's own file, then export.

    The file tells which run it is from. One from no run of this dataset is refused.
    """
    from controller.export.dataset import export
    from controller.export.eye.importing import import_eye_file

    _announce(file)
    filled = import_eye_file(file, dataset, subject, run, session)
    if as_json:
        print_json(filled)
    else:
        lacking = f"{filled.samples_lacking:,} are still" if filled.samples_lacking else "None is"
        name = f"sub-{filled.subject}" + (f" ses-{filled.session}" if filled.session else "")
        out.print(
            f"{name}, {filled.phase}: added {filled.samples_added:,} samples. {lacking} lacking."
        )
    export(dataset, filled.subject, filled.session)
