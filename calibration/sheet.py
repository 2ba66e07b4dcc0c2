"""Weights that were kept in a spreadsheet."""

import statistics
from pathlib import Path

from calibration.density import ml_per_g
from calibration.fit import Fit, fit
from labfiles.errors import BadInput
from labfiles.tables import MissingHeadings, Row, heading_key, read_table

_SMALLEST_ML, _LARGEST_ML = 0.001, 200
_IMPOSSIBLE_FACTOR = 3  # a slipped decimal mark gives 10; the wrong syringe seldom over 2
_STRAY = 0.2  # from the median of its volume, as a fraction


def fit_sheet(
    path: Path, density_g_ml: float, target_column: str = "target_ml", mass_column: str = "mass_g"
) -> tuple[Fit, list[str]]:
    """The fit over all rows, and a warning for each row that stands out."""
    if heading_key(target_column) == heading_key(mass_column):
        raise BadInput(f"{mass_column!r} is given as both columns.", "Give two headings.")
    try:
        rows = read_table(path, [target_column, mass_column])
    except MissingHeadings as error:
        raise BadInput(
            error.cause,
            "Head the columns target_ml and mass_g, or say which is which: "
            '--target-column "HEADING" --mass-column "HEADING"',
        ) from None
    if not rows:
        raise BadInput(f"{path} has no weights below its headings. Add a row for each dose.")
    doses = [_dose(row, density_g_ml, target_column, mass_column) for row in rows]
    by_target: dict[float, list[float]] = {}
    for target_ml, measured_ml in doses:
        by_target.setdefault(target_ml, []).append(measured_ml)
    usual = {target: statistics.median(ml) for target, ml in by_target.items() if len(ml) > 2}
    warnings = [
        f"Row {row.row_number}, column {mass_column}: {row[mass_column]} is far from the other "
        f"doses of {target_ml:g} ml. It counts in the fit; delete the row if it is a mistake."
        for row, (target_ml, measured_ml) in zip(rows, doses, strict=True)
        if abs(measured_ml / usual.get(target_ml, measured_ml) - 1) > _STRAY
    ]
    return fit(doses), warnings


def _dose(row: Row, density_g_ml: float, target: str, mass: str) -> tuple[float, float]:
    target_ml = row.number(target, unit="ml", low=_SMALLEST_ML, high=_LARGEST_ML)
    measured_ml = row.number(mass, unit="g") * ml_per_g(density_g_ml)
    if not 1 / _IMPOSSIBLE_FACTOR <= measured_ml / target_ml <= _IMPOSSIBLE_FACTOR:
        raise row.error(
            mass,
            f"{row[mass]!r} is impossible for a target_ml of {target_ml:g}, which weighs about "
            f"{target_ml * density_g_ml:.3g} g. Give the mass of that one dose, without the cup.",
        )
    return target_ml, measured_ml
