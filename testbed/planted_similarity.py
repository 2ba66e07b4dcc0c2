"""A BIDS dataset of the rule-to-memory paradigm, with each similarity effect in its own region.

Every region also has a response common to all trials, on drift and autocorrelated noise. None of
the analysis's code is used, so that the two cannot share a mistake.
"""

from collections.abc import Mapping
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
from scipy import signal

from testbed.planted_responses import brief, sustained
from testbed.planted_strategies import simulated_trials
from testbed.planted_study import AFFINE, Array

PLANTED = ("rule", "cue", "position", "strength", "decision", "boundary", "separation")
SIDE = 8  # a region is one slice of 8 × 8 voxels


def codes(trials: pd.DataFrame) -> dict[str, Array]:
    """Trial × feature for each effect, and for two codes that ignore the strategy.

    A region gives each feature a random pattern.
    """
    keys = dict(zip(trials["cue"], trials["correct_key"].astype(int), strict=True))
    recalled = np.zeros((len(trials), 7))
    for row, cue, start in zip(recalled, trials["cue"], trials["start"], strict=True):
        row[[keys[f"{cue[0]}{place}"] for place in range(start, int(cue[1]) + 1)]] = 1
    cues = pd.get_dummies(trials["cue"]).to_numpy(float)
    by_cue = trials.groupby("cue")
    point = by_cue["rule"].transform("sum").where(lambda count: count > 0)
    since = (by_cue.cumcount() - point).to_numpy()[:, None]
    sides = [cues * (low <= since) * (since < low + 6) for low in (-6, 0)]
    return {
        "rule": 0.7 * recalled * trials[["rule"]].to_numpy(),
        "cue": cues * trials[["memory"]].to_numpy(),
        "position": _graded(trials["position"]),
        "strength": _graded(trials["doubt"]),
        "decision": _graded(trials["advantage"].abs()),
        "boundary": 1.5 * np.hstack(sides),
        "separation": 2 * (1 - np.nan_to_num(since).clip(0) / 24),
        "tasks": 0.7 * recalled,
        "any cue": cues,
    }


def _graded(values: "pd.Series[float]") -> Array:
    """Features whose overlap falls linearly with the distance between two values."""
    steps = np.linspace(values.min(), values.max(), 42)[1:-1]
    return np.asarray(np.sign(values.to_numpy()[:, None] - steps) / np.sqrt(len(steps)))


def write_person(
    root: Path,
    subject: str,
    values: Mapping[str, float],
    size: float,
    empty: int,
    rng: np.random.Generator,
    noise_s: float = 0.3,
) -> None:
    """Tables and images of a person who follows M0 with these parameter values.

    `size` is a planted pattern's SD at the response's peak, in noise SDs. After the PLANTED
    regions come `empty` others. `noise_s` is the SD of the response times around the model's.
    """
    trials = simulated_trials(subject, "M0", values, noise_s, rng)
    patterns = np.zeros((len(trials), len(PLANTED) + empty, SIDE**2))
    patterns += rng.normal(1, 0.5, patterns.shape[1:])
    features = codes(trials)
    for place, code in enumerate(features[name] for name in PLANTED):
        patterns[:, place] += size * code @ rng.normal(size=(code.shape[1], SIDE**2))
    stem = f"sub-{subject}_task-rulememory"
    images = root / "derivatives" / "fmriprep" / f"sub-{subject}" / "func"
    for folder in (images, root / f"sub-{subject}" / "func", root / f"sub-{subject}" / "beh"):
        folder.mkdir(parents=True, exist_ok=True)
    for run, rows in trials.groupby("run"):
        onsets_s = cue_onsets_s(rows)
        table = rows[["run", "trial", "cue", "response_time", "correct", "correct_key"]]
        tables = {
            f"beh/{stem}_acq-run_run-{run}_beh.tsv": table,
            f"func/{stem}_run-{run}_events.tsv": table.assign(
                onset=onsets_s, duration=rows["response_time"], trial_type="cue"
            ),
        }
        for name, one in tables.items():
            one.to_csv(root / f"sub-{subject}" / name, sep="\t", index=False)
        data = bold(responses(rows), patterns[rows.index].reshape(len(rows), -1), rng)
        image = nibabel.Nifti1Image(data.reshape(patterns.shape[1], SIDE, SIDE, -1), AFFINE)
        image.header.set_xyzt_units("mm", "sec")  # the TR is 1 s
        image.to_filename(images / f"{stem}_run-{run}_space-MNI_desc-preproc_bold.nii")


def cue_onsets_s(run: pd.DataFrame) -> "pd.Series[float]":
    intervals_s = pd.Series(np.ceil(run["response_time"]) + 7, dtype=float)
    return 8 + intervals_s.cumsum().shift(fill_value=0)


def responses(run: pd.DataFrame, lasting: bool = False) -> Array:
    """Trial × volume, to a brief event at each cue or to one `lasting` until the answer."""
    onsets_s = np.asarray(cue_onsets_s(run), float)
    lags_s = np.arange(onsets_s[-1] + 18) - onsets_s[:, None]
    if lasting:
        return sustained(lags_s, run[["response_time"]].to_numpy()) / 0.5
    return brief(lags_s, onsets_s)


def bold(response: Array, patterns: Array, rng: np.random.Generator) -> Array:
    """Voxel × volume, from `responses` and trial × voxel."""
    data = patterns.T @ response
    data += signal.lfilter([np.sqrt(0.75)], [1, -0.5], rng.normal(size=data.shape))
    # A trend that the GLM removes, and a random walk that it cannot.
    data += 1000 + rng.normal(0, 5, (len(data), 1)) * np.linspace(0, 1, data.shape[1]) ** 2
    data += rng.normal(0, 0.1, data.shape).cumsum(axis=1)
    return np.asarray(data, np.float32)


def write_atlas(folder: Path, empty: int) -> Path:
    """Its regions are numbered from 1, in the order of PLANTED and then the empty ones."""
    labels = np.arange(1, len(PLANTED) + empty + 1, dtype=np.int16)
    atlas = np.broadcast_to(labels[:, None, None], (len(labels), SIDE, SIDE))
    nibabel.Nifti1Image(atlas.copy(), AFFINE).to_filename(folder / "atlas.nii.gz")
    return folder / "atlas.nii.gz"
