"""`pavctl calibrate`: prove by weighing what a pump delivers."""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.bench.options import LineName, RigFile, Simulate, SimulationFolder
from controller.cli.options import Assignments
from controller.cli.output import JsonFlag, out, print_json, table

Density = Annotated[
    str | None, typer.Option(metavar="G/ML", help="The liquid's density; juice is about 1.05.")
]
Temperature = Annotated[
    str | None, typer.Option(metavar="°C", help="For water, in place of a density.")
]
BalanceMake = Annotated[
    str | None,
    typer.Option(
        "--balance",
        metavar="MAKE",
        help="mt-sics, sartorius, sartorius-cp, ohaus or ohaus-scout-pro. For other line settings, "
        "write ohaus:2400:7E1. Without one, you type the weights.",
    ),
]
BalancePort = Annotated[str | None, typer.Option(metavar="PORT", help="Such as COM5.")]
Signed = Annotated[str, typer.Option("--operator", metavar="NAME", help="For the record.")]


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, help="Prove by weighing what a pump delivers.")
    for command in (pump, check, fit, show):
        group.command()(command)
    app.add_typer(group, name="calibrate")


def pump(
    line: LineName,
    rig: RigFile = None,
    protocol: Annotated[
        str, typer.Option(metavar="NAME|FILE", help="Whose dose and rate to calibrate for.")
    ] = "sequential",
    assignments: Assignments = None,
    density: Density = None,
    temperature: Temperature = None,
    balance: BalanceMake = None,
    balance_port: BalancePort = None,
    volumes: Annotated[
        list[str] | None,
        typer.Option(
            "--volume", metavar="ML", help="Repeatable. Three around the dose if not given."
        ),
    ] = None,
    doses: Annotated[int, typer.Option(min=2, max=30, help="At each volume, and to verify.")] = 10,
    max_bias: Annotated[str, typer.Option(metavar="PERCENT", help="Of the mean dose.")] = "2",
    max_cv: Annotated[str, typer.Option(metavar="PERCENT", help="Scatter between doses.")] = "3",
    lag_ms: Annotated[
        str | None, typer.Option(metavar="MS", help="Measured from command to liquid at the tip.")
    ] = None,
    signed: Signed = "",
    simulate: Simulate = False,
    folder: SimulationFolder = None,
    as_json: JsonFlag = False,
) -> None:
    """Prime, weigh, fit and verify one line, step by step. Ctrl-C is STOP.

    Run again after an interruption, it goes on from the next dose.
    """
    from calibration.density import as_typed
    from controller.cli.bench import calibration

    wishes = calibration.CalibrationOptions(
        as_typed(density, temperature), volumes or [], doses, max_bias, max_cv, lag_ms
    )
    bench, phases = calibration.bench_for(protocol, assignments or [], rig, simulate, folder)
    place = calibration.CalibrationBench(bench, line, balance, balance_port, signed, as_json)
    calibration.calibrate(place, phases, wishes)


def check(
    line: LineName,
    rig: RigFile = None,
    balance: BalanceMake = None,
    balance_port: BalancePort = None,
    doses: Annotated[int, typer.Option(min=2, max=30, help="How many to weigh.")] = 3,
    signed: Signed = "",
    simulate: Simulate = False,
    folder: SimulationFolder = None,
    as_json: JsonFlag = False,
) -> None:
    """The daily weigh-check: a few doses, to see that the calibration still holds."""
    from controller.cli.bench import calibration
    from controller.cli.bench.prompter import find_bench

    bench = find_bench(rig, simulate, folder)
    calibration.check(
        calibration.CalibrationBench(bench, line, balance, balance_port, signed, as_json), doses
    )


def show(
    line: Annotated[str | None, typer.Argument(metavar="LINE", help="All if not given.")] = None,
    rig: RigFile = None,
    simulate: Simulate = False,
    folder: SimulationFolder = None,
    as_json: JsonFlag = False,
) -> None:
    """List each line's calibrations and weigh-checks, with the drift between them."""
    from calibration.certificate import write_certificate
    from calibration.history import entries
    from controller.cli.bench.prompter import find_bench
    from controller.rig.launch import current_calibrations
    from controller.rig.settings import find_line

    bench = find_bench(rig, simulate, folder)
    lines = bench.rig.lines
    names = [find_line(bench.rig, line)] if line else lines
    found = {name: entries(bench.folder, name, mock=lines[name].mock) for name in names}
    if as_json:
        print_json({"lines": found})
        return
    applied = current_calibrations(bench.rig, bench.folder)
    for name, history in found.items():
        out.print(f"Line {name}", style="bold")
        rows = [
            [
                f"{entry.made:%Y-%m-%d}",
                f"{entry.kind} {entry.number}",
                "in use" if entry.current else "passed" if entry.passed else "FAILED",
                _shown(entry.slope, ".4f"),
                _shown(entry.bias_percent, "+.2f"),
                _shown(entry.cv_percent, ".2f"),
                _shown(entry.drift_percent, "+.2f"),
            ]
            for entry in history
        ]
        if rows:
            out.print(
                table(["Date", "Record", "Result", "Slope", "Bias %", "CV %", "Drift %"], rows)
            )
        if name in applied:
            out.print(f"Certificate: {write_certificate(bench.folder, applied[name])}\n")
        else:
            out.print(f"No calibration is in use. Run: pavctl calibrate pump {name}\n")


def fit(
    file: Annotated[Path, typer.Argument(help="CSV, TSV or xlsx with target_ml and mass_g.")],
    density: Density = None,
    temperature: Temperature = None,
    as_json: JsonFlag = False,
    target_column: Annotated[str, typer.Option(help="Heading of the volumes.")] = "target_ml",
    mass_column: Annotated[str, typer.Option(help="Heading of the weights.")] = "mass_g",
) -> None:
    """Fit weights kept in a spreadsheet. Without a density, the liquid is taken as water."""
    from calibration.density import ROOM_C, as_typed, water
    from calibration.fit import equation
    from calibration.sheet import fit_sheet

    liquid = as_typed(density, temperature) or water(ROOM_C)
    found, warnings = fit_sheet(file, liquid.density_g_ml, target_column, mass_column)
    if as_json:
        print_json({**vars(found), **vars(liquid), "warnings": warnings})
        return
    rows = [
        [
            f"{at.target_ml:g}",
            at.n,
            f"{at.mean_ml:.4f}",
            _shown(at.bias_percent, "+.2f"),
            _shown(at.cv_percent, ".2f"),
        ]
        for at in found.levels
    ]
    out.print(table(["Target (ml)", "n", "Mean (ml)", "Bias (%)", "CV (%)"], rows))
    out.print(f"\n{equation(found.slope, found.intercept_ml)}", style="bold")
    out.print(f"Doses: {found.n}. Density: {liquid}.")
    if len(found.levels) == 1:
        out.print("One volume gives a scale factor only. Weigh more volumes for an offset.")
    for warning in warnings:
        out.print(warning, style="yellow")


def _shown(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)
