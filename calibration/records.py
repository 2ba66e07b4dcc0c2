"""Calibrations and weigh-checks as they are stored: numbered files that are never overwritten.

`folder` is always the rig's state folder. A line's files are in `calibrations/LINE/` below it.
"""

import functools
import json
from collections.abc import Collection, Iterator
from datetime import datetime
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, TypeVar
from urllib.parse import quote

from pydantic import Field

from devices.staleness import is_stale
from labfiles.errors import BadInput
from labfiles.saving import save
from labfiles.settings import Settings, check_format, validate
from labfiles.text import read_bytes

FORMAT = 1
MAX_AGE_DAYS = 30
MAX_LAG_S = 1.0
_RATE_MATCH = 0.05  # as a fraction; tubing stretches more at a higher rate
_DIAMETER_MATCH_MM = 0.02

Stage = Literal["fit", "verify"]


class Setup(Settings):
    """What was weighed. A calibration holds only while these stay the same."""

    line: str
    pump: str
    syringe: str = ""
    diameter_mm: float = Field(gt=0)
    tubing: str = ""
    tubing_ml: float = Field(default=0.0, ge=0)
    liquid: str
    dose_ml: float = Field(gt=0)
    rate_ml_min: float = Field(gt=0)
    density_g_ml: float = Field(ge=0.5, le=2)
    temperature_c: float | None = None  # set when the density is water's at this temperature
    simulated: bool = False


class Tolerance(Settings):
    bias_percent: float = Field(default=2.0, gt=0, le=20)
    cv_percent: float = Field(default=3.0, gt=0, le=20)


class Weighing(Settings):
    stage: Stage  # "fit" doses are uncorrected; "verify" doses are corrected
    dose: int  # its place in the series, from 1
    target_ml: float
    mass_g: float
    discarded: bool = False  # redone, and kept only for the record


class Record(Setup):
    """Weighed doses, and the verdict on the corrected ones."""

    prefix: ClassVar[str]

    format: int = FORMAT
    number: int = 0  # from 1 for each line, given by `store`
    made: datetime
    operator: str = ""
    balance: str = ""
    tolerance: Tolerance = Tolerance()
    weighings: tuple[Weighing, ...] = ()
    passed: bool
    reasons: tuple[str, ...] = ()  # why it failed
    mean_ml: float | None = None
    bias_percent: float | None = None
    cv_percent: float | None = None


class Calibration(Record):
    """delivered = slope × commanded + intercept_ml"""

    prefix: ClassVar[str] = "calibration"

    slope: float
    intercept_ml: float
    lag_s: float = Field(default=0.0, ge=0, le=MAX_LAG_S)  # from the command to liquid at the tip

    def commanded_ml(self, wanted_ml: float) -> float:
        """What to ask of the pump so that `wanted_ml` comes out."""
        return (wanted_ml - self.intercept_ml) / self.slope


class WeighCheck(Record):
    """A few corrected doses, to show that a calibration still holds."""

    prefix: ClassVar[str] = "check"

    calibration: int  # its number


R = TypeVar("R", bound=Record)
S = TypeVar("S", bound=Settings)


def line_folder(folder: Path, line: str) -> Path:
    return folder / "calibrations" / quote(line, safe=" ").replace(".", "%2E")


def path_of(folder: Path, record: Record) -> Path:
    return line_folder(folder, record.line) / f"{record.prefix}-{record.number:04d}.json"


def store(folder: Path, record: R) -> R:
    """Save the record under the line's next number, and return it with that number."""
    from filelock import FileLock

    place = line_folder(folder, record.line)
    place.mkdir(parents=True, exist_ok=True)
    with FileLock(place / ".lock", timeout=10):
        last = max(_files(place, record.prefix), default=0)
        record = record.model_copy(update={"number": last + 1})
        save(path_of(folder, record), record.model_dump_json(indent=1) + "\n", durable=True)
    return record


def load(model: type[S], path: Path) -> S:
    """Read one of this package's files."""
    remedy = "Restore it from a backup, or move it out of that folder."
    try:
        data = json.loads(read_bytes(path).decode())
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise BadInput(f"{path} is damaged. {remedy}")
    check_format(data.get("format"), FORMAT, path)
    try:
        return validate(model, data, f"{path} is damaged")
    except BadInput as error:
        raise BadInput(f"{error} {remedy}") from None


def history(folder: Path, line: str, kind: type[R]) -> Iterator[R]:
    """The line's records of this kind, newest first. Each is read only when asked for."""
    for _, path in sorted(_files(line_folder(folder, line), kind.prefix).items(), reverse=True):
        yield load(kind, path)


def _files(place: Path, prefix: str) -> dict[int, Path]:
    numbered = {path.stem.removeprefix(f"{prefix}-"): path for path in place.glob("*.json")}
    return {int(number): path for number, path in numbered.items() if number.isdecimal()}


def current(folder: Path, line: str, *, mock: bool = False) -> Calibration | None:
    """The one that runs apply: the newest that passed."""
    return next((made for made in _eligible(folder, line, mock) if made.passed), None)


def last_check(folder: Path, line: str) -> WeighCheck | None:
    """The latest weigh-check, unless a calibration has passed since."""
    check, applied = next(history(folder, line, WeighCheck), None), current(folder, line, mock=True)
    return check if check and applied and check.calibration == applied.number else None


def _eligible(folder: Path, line: str, mock: bool) -> Iterator[Calibration]:
    """What was weighed on an emulator never counts for a real pump."""
    return (made for made in history(folder, line, Calibration) if mock or not made.simulated)


def differences(
    made: Setup, *, pump: str, diameter_mm: float, liquid: str, rate_ml_min: float | None
) -> list[str]:
    """How the line as it is now differs from the one that was weighed."""
    found = []
    if pump.casefold() != made.pump.casefold():
        found.append(f"another pump ({made.pump}, not {pump})")
    if abs(diameter_mm - made.diameter_mm) > _DIAMETER_MATCH_MM:
        found.append(f"another syringe ({made.diameter_mm:g} mm, not {diameter_mm:g} mm)")
    if liquid.casefold() != made.liquid.casefold():
        found.append(f"another liquid ({made.liquid}, not {liquid})")
    if rate_ml_min is not None and abs(rate_ml_min / made.rate_ml_min - 1) > _RATE_MATCH:
        found.append(f"another rate ({made.rate_ml_min:.4g} ml/min, not {rate_ml_min:.4g})")
    return found


class Concern(NamedTuple):
    """Something against a line's calibration."""

    problem: str
    fix: str
    key: str | None = None  # one that bars the line has a key, which changes with the finding
    fault: bool = False  # the calibration is known to be wrong, and not only in doubt
    doubt: bool = False  # the report should say it
    unmeasured: bool = False  # nothing speaks against the doses, but none like them was weighed


def failure_key(line: str, number: int) -> str:
    return f"calibration/{line}/{number}/failed"


def is_out_of_date(made: datetime, now: datetime) -> bool:
    return is_stale(made, now, 24 * (MAX_AGE_DAYS + 1))  # its last day counts in full


def concerns(
    folder: Path,
    line: str,
    *,
    pump: str,
    diameter_mm: float,
    liquid: str,
    rates_ml_min: Collection[float],
    now: datetime,
) -> Iterator[Concern]:
    """What preflight should flag of a real line that is to give doses at these rates."""
    again = f"Run: pavctl calibrate pump {line}"
    try:
        newest, passed = next(_eligible(folder, line, mock=False), None), current(folder, line)
    except BadInput as error:
        yield Concern(
            f"A calibration record of line {line} cannot be read.", str(error), fault=True
        )
        return
    if newest is None:
        yield Concern(
            f"Line {line} has no calibration.", again, f"calibration/{line}/none", unmeasured=True
        )
    elif not newest.passed:
        problem = f"The last calibration of line {line} failed, on {newest.made:%Y-%m-%d}."
        yield Concern(problem, again, failure_key(line, newest.number), fault=True)
    if not passed:
        return
    key = f"calibration/{line}/{passed.number}"
    compare = functools.partial(
        differences, passed, pump=pump, diameter_mm=diameter_mm, liquid=liquid
    )
    if changes := " and ".join(compare(rate_ml_min=None)):
        problem = f"Line {line} was calibrated for {changes}, so that calibration is not applied."
        yield Concern(problem, again, f"{key}/{pump} {diameter_mm:g} {liquid}", fault=True)
        return
    if is_out_of_date(passed.made, now):
        yield Concern(f"The calibration of line {line} is {age(passed.made, now)}.", again, key)
    changes_at = {rate: compare(rate_ml_min=rate) for rate in sorted(rates_ml_min)}
    others = [rate for rate, found in changes_at.items() if found]
    if others and len(others) == len(changes_at):
        problem = f"Line {line} was calibrated for {changes_at[others[0]][0]}."
        fix = f"{again} --protocol PROTOCOL"
        yield Concern(problem, fix, f"{key}/at {others[0]:.4g}", doubt=True, unmeasured=True)
    elif others:  # a line has one calibration, so no other would do better
        problem = (
            f"Line {line} was calibrated at {passed.rate_ml_min:.4g} ml/min, and some of its "
            "doses have another rate."
        )
        yield Concern(problem, "Weigh those doses too, or give all at one rate.", doubt=True)


def age(made: datetime, now: datetime) -> str:
    """Why a calibration is out of date, as the end of a sentence."""
    if made.timestamp() > now.timestamp():
        return f"dated in the future ({made:%Y-%m-%d %H:%M})"
    return f"{(now.date() - made.date()).days} days old, and the limit is {MAX_AGE_DAYS}"
