"""`pavctl calibrate`: prove by weighing what a pump delivers."""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.output import JsonFlag, out, print_json, table

Density = Annotated[
    str | None, typer.Option(metavar="G/ML", help="The liquid's density; juice is about 1.05.")
]
Temperature = Annotated[
    str | None, typer.Option(metavar="°C", help="For water, in place of a density.")
]


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, help="Prove by weighing what a pump delivers.")
    group.command()(fit)
    app.add_typer(group, name="calibrate")


def fit(
    file: Annotated[Path, typer.Argument(help="CSV, TSV or xlsx with target_ml and mass_g.")],
    density: Density = None,
    temperature: Temperature = None,
    as_json: JsonFlag = False,
) -> None:
    """Fit weights kept in a spreadsheet. Without a density, the liquid is taken as water."""
    from calibration.density import ROOM_C, as_typed, water
    from calibration.fit import equation
    from calibration.sheet import fit_sheet

    liquid = as_typed(density, temperature) or water(ROOM_C)
    found, warnings = fit_sheet(file, liquid.density_g_ml)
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
