"""The nuisance regressors of a run: fMRIPrep's motion and drift, and any that the user names."""

import fnmatch
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from labfiles.errors import BadInput
from labfiles.layout import read_tsv
from paradigms.analysis.imaging.fmriprep import confounds_table
from paradigms.analysis.imaging.glm import Array
from paradigms.analysis.reading.frames import numbers_in

HIGH_PASS_S = 128.0  # fMRIPrep's own
_MOTION = ("trans_[xyz]", "rot_[xyz]")
_DRIFT = ("cosine*",)
# fMRIPrep's cosines leave out the first, unsteady volumes, which these columns take up.
_UNSTEADY = ("non_steady_state_outlier*",)


@dataclass(frozen=True)
class Confounds:
    values: Array
    """Volume × confound."""
    lacks_motion: bool = False
    """Whether motion was wanted, and fMRIPrep's estimates of it were not all there."""


def read_confounds(
    bold: Path, volumes: int, tr_s: float, named: Sequence[str], motion_and_drift: bool
) -> Confounds:
    """`named` holds patterns of the table's columns. Drift is modelled even without a table."""
    path = confounds_table(bold) if named or motion_and_drift else None
    if path is None:
        if named:
            raise BadInput(
                f"{bold} has no *_desc-confounds_timeseries.tsv beside it.",
                "Put fMRIPrep's table there, or leave out --confound.",
            )
        drift = cosines(volumes, tr_s) if motion_and_drift else np.empty((volumes, 0))
        return Confounds(drift, motion_and_drift)
    rows = read_tsv(path, "Give the file as fMRIPrep wrote it.")
    if len(rows) != volumes:
        raise BadInput(f"{path} has {len(rows)} rows for {volumes} volumes.", "Is it this run's?")

    def like(patterns: Iterable[str]) -> list[str]:
        lowered = [pattern.lower() for pattern in patterns]
        return [
            name
            for name in rows.columns
            if any(fnmatch.fnmatch(name.lower(), one) for one in lowered)
        ]

    for pattern in named:
        # Only some runs have outliers, so only a plain name has to be there.
        if not like([pattern]) and not (set(pattern) & set("*?") and "outlier" in pattern.lower()):
            raise BadInput(f"{path} has no column like '{pattern}'.", "Check --confound.")
    names = like([*named, *(_MOTION + _DRIFT + _UNSTEADY) * motion_and_drift])
    # A derivative has no value at the first volume.
    columns = [numbers_in(path, rows[name]).fillna(0) for name in names]
    values = np.array(columns, float).reshape(len(names), volumes).T
    if motion_and_drift and not like(_DRIFT):
        values = np.hstack([values, cosines(volumes, tr_s)])
    return Confounds(values, motion_and_drift and len(like(_MOTION)) < 6)


def cosines(volumes: int, tr_s: float) -> Array:
    """Volume × cosine, for the drift that is slower than HIGH_PASS_S."""
    half_cycles = np.arange(1, int(2 * volumes * tr_s / HIGH_PASS_S) + 1)
    return np.asarray(np.cos(np.pi * np.outer((np.arange(volumes) + 0.5) / volumes, half_cycles)))


def motion_note(subjects: Sequence[str]) -> list[str]:
    """The note for people who have a run whose motion could not be regressed out."""
    if not subjects:
        return []
    who = ", ".join(f"sub-{subject}" for subject in subjects)
    return [f"Motion is not regressed out where fMRIPrep's confounds lack it: {who}."]
