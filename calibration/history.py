"""A line's calibrations and weigh-checks in order, with the pump's drift."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from calibration import records
from calibration.records import Calibration, WeighCheck


@dataclass(frozen=True)
class Entry:
    kind: str  # "calibration" or "check"
    number: int
    made: datetime
    passed: bool
    current: bool
    slope: float | None
    intercept_ml: float | None
    bias_percent: float | None
    cv_percent: float | None
    drift_percent: float | None  # how far off a dose had come to be under the calibration before
    file: Path


def entries(folder: Path, line: str, *, mock: bool = False) -> list[Entry]:
    """The line's calibrations and weigh-checks, oldest first."""
    calibrations = list(records.history(folder, line, Calibration))[::-1]
    checks = list(records.history(folder, line, WeighCheck))[::-1]
    applied = records.current(folder, line, mock=mock)
    found, before = [], None
    for made in calibrations:
        found.append(_entry(folder, made, _drift(before, made), current=made == applied))
        for check in (check for check in checks if check.calibration == made.number):
            known = check.bias_percent is not None and made.bias_percent is not None
            drift = (check.bias_percent or 0) - (made.bias_percent or 0) if known else None
            found.append(_entry(folder, check, drift))
        before = made if made.passed else before
    return sorted(found, key=lambda entry: entry.made.timestamp())


def _drift(before: Calibration | None, made: Calibration) -> float | None:
    setup = made.model_dump(include={"pump", "diameter_mm", "liquid", "rate_ml_min"})
    if before is None or records.differences(before, **setup):
        return None
    delivered_ml = made.slope * before.commanded_ml(made.dose_ml) + made.intercept_ml
    return 100 * (delivered_ml / made.dose_ml - 1)


def _entry(
    folder: Path, made: records.Record, drift_percent: float | None, *, current: bool = False
) -> Entry:
    fitted = made if isinstance(made, Calibration) else None
    return Entry(
        kind=made.prefix,
        number=made.number,
        made=made.made,
        passed=made.passed,
        current=current,
        slope=fitted.slope if fitted else None,
        intercept_ml=fitted.intercept_ml if fitted else None,
        bias_percent=made.bias_percent,
        cv_percent=made.cv_percent,
        drift_percent=drift_percent,
        file=records.path_of(folder, made),
    )
