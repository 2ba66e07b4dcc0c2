"""The arithmetic on weighed doses: a straight line, and bias and scatter at each volume."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass

from calibration.density import ml_per_g
from calibration.records import Record, Stage, Tolerance, Weighing


@dataclass(frozen=True)
class Level:
    target_ml: float
    n: int
    mean_ml: float
    bias_percent: float
    cv_percent: float | None  # one dose has no scatter


@dataclass(frozen=True)
class Fit:
    n: int
    slope: float
    intercept_ml: float
    levels: list[Level]


def fit(doses: Iterable[tuple[float, float]]) -> Fit:
    """Least squares on (target_ml, measured_ml). One volume alone gives a scale factor."""
    pairs = list(doses)
    by_target: dict[float, list[float]] = {}
    for target_ml, measured_ml in pairs:
        by_target.setdefault(target_ml, []).append(measured_ml)
    levels = [_level(*item) for item in sorted(by_target.items())]
    if len(levels) == 1:
        return Fit(len(pairs), levels[0].mean_ml / levels[0].target_ml, 0.0, levels)
    slope, intercept_ml = statistics.linear_regression(*zip(*pairs, strict=True))
    return Fit(len(pairs), slope, intercept_ml, levels)


def _level(target_ml: float, measured_ml: list[float]) -> Level:
    mean_ml, n = statistics.fmean(measured_ml), len(measured_ml)
    cv_percent = 100 * statistics.stdev(measured_ml) / mean_ml if n > 1 and mean_ml > 0 else None
    return Level(target_ml, n, mean_ml, 100 * (mean_ml / target_ml - 1), cv_percent)


def volumes(
    weighings: Iterable[Weighing], stage: Stage, density_g_ml: float
) -> list[tuple[float, float]]:
    """(target_ml, measured_ml) of the weighings that count, in the order of the series."""
    kept = (w for w in weighings if w.stage == stage and not w.discarded)
    factor = ml_per_g(density_g_ml)
    return [(w.target_ml, w.mass_g * factor) for w in sorted(kept, key=lambda w: w.dose)]


def levels_of(record: Record, stage: Stage) -> list[Level]:
    doses = volumes(record.weighings, stage, record.density_g_ml)
    return fit(doses).levels if doses else []


def shortcomings(level: Level, tolerance: Tolerance) -> list[str]:
    """Why these corrected doses fail; nothing if they pass."""
    found = []
    if abs(level.bias_percent) > tolerance.bias_percent:
        found.append(
            f"Doses were {abs(level.bias_percent):.2f} % too "
            f"{'large' if level.bias_percent > 0 else 'small'}, and the limit is "
            f"{tolerance.bias_percent:g} %. Look for a leak, air or a loose syringe."
        )
    if (level.cv_percent or 0) > tolerance.cv_percent:
        found.append(
            f"Doses scattered by {level.cv_percent:.2f} %, and the limit is "
            f"{tolerance.cv_percent:g} %. Look for bubbles, or a drop that hangs at the tip."
        )
    return found


def equation(slope: float, intercept_ml: float) -> str:
    sign = "-" if round(intercept_ml, 4) < 0 else "+"
    return f"delivered = {slope:.4f} × commanded {sign} {abs(intercept_ml):.4f} ml"
