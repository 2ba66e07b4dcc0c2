"""A z-scored pattern for every cue, from one person's images and events."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.imaging import glm
from paradigms.analysis.imaging.glm import Array
from paradigms.analysis.imaging.images import Grid, Mask
from paradigms.analysis.imaging.scans import PEAK_S, Scan, ScanModel, open_scan
from paradigms.analysis.reading.dataset import Dataset
from paradigms.builtin.sequential.analysis.trials import OUTCOMES, read_events, trials_of

_MIN_TRIALS = 2
# How long after X or Y, and after a liquid, the guard allows a response of any shape.
CUE_GUARD_S, LIQUID_GUARD_S = 24.0, 32.0


@dataclass(frozen=True)
class Model(ScanModel):
    response: Literal["onsets", "boxcars", "guarded"] = "guarded"


@dataclass(frozen=True)
class Run:
    bold: Path
    grid: Grid
    tr_s: float
    samples: pd.DataFrame
    """The cues to decode: run, trial, cue, proximal, outcome."""
    weights: Array
    """Sample × volume: applied to a voxel's series, these give its estimates."""
    further_liquids: tuple[str, ...] = ()
    lacks_motion: bool = False

    @property
    def is_usable(self) -> bool:
        counts = self.samples[self.samples["cue"] == "csd"]["proximal"].value_counts()
        return len(counts) == 2 and bool(counts.min() >= _MIN_TRIALS)


def prepare_run(dataset: Dataset, run: int, table: Path, bold: Path, model: Model) -> Run:
    """Check the image against its events and build the GLM, without reading any volume."""
    events = read_events(table)
    last_cue_s = events["onset"][events["trial_type"] != "us"].max()
    scan = open_scan(dataset, table, bold, model.tr_s, last_cue_s)
    return modelled_run(run, table, events, scan, model)


def modelled_run(run: int, table: Path, events: pd.DataFrame, scan: Scan, model: Model) -> Run:
    """The GLM of a run whose `events` were read from `table`."""
    times_s = scan.times_s
    design = glm.regressors(
        times_s, events["onset"], events["duration"] * (model.response == "boxcars")
    )
    guards = _guards(times_s, events) if model.response == "guarded" else []
    confounds = scan.confounds(model, len(events) + sum(one.shape[1] for one in guards))
    trials = trials_of(events).set_index("trial")
    trials = trials[(trials["oddball"] == 0) & (trials["proximal_onset"] + PEAK_S <= times_s[-1])]
    # A variant's further liquid and its cue are modelled, and not decoded.
    trials = trials[trials["outcome"].isin(OUTCOMES) & trials["proximal"].isin(["X", "Y"])]
    if ((trials["proximal"] == "X") == (trials["outcome"] == "juice")).nunique() > 1:
        raise BadInput(
            f"{table}: X and Y must each give one liquid all run.", "Check the outcomes."
        )
    decoded = events["trial"].isin(trials.index) & (events["trial_type"] != "us")
    cues = events[decoded]
    samples = cues[["trial", "outcome"]].assign(
        run=run, cue=cues["trial_type"], proximal=cues["trial"].map(trials["proximal"])
    )
    weights = glm.estimator(design, confounds.values, model.drop_volumes)
    if guards:
        # Only for the CSd: the guard would take from the CSp the very signal that is trained on.
        guard = np.hstack([confounds.values, *guards])
        distal = (events["trial_type"] == "csd").to_numpy()
        weights[distal] = glm.estimator(design, guard, model.drop_volumes)[distal]
    further = tuple(sorted(set(events["outcome"].dropna()) - set(OUTCOMES)))
    weights = weights[decoded.to_numpy()]
    return Run(scan.bold, scan.grid, scan.tr_s, samples, weights, further, confounds.lacks_motion)


def _guards(times_s: Array, events: pd.DataFrame) -> list[Array]:
    """Regressors for what the impulses miss of each CSp's and each liquid's mean response.

    That would otherwise go to the CSd nearby, and be decoded as if it were a prediction.
    """
    guards = []
    for role, cues in events[events["trial_type"] == "csp"].groupby("role"):
        guards.append(glm.misfit(times_s, cues["onset"], cues["duration"]))
        if role in ("X", "Y"):
            # No knot at the onset, where only the CSd's response can have begun.
            guards.append(glm.splines(times_s, cues["onset"], glm.KNOT_S, CUE_GUARD_S))
    for _, doses in events[events["trial_type"] == "us"].groupby("outcome"):
        guards.append(glm.misfit(times_s, doses["onset"], doses["duration"]))
        guards.append(glm.splines(times_s, doses["onset"], 0, LIQUID_GUARD_S))
    return guards


def patterns_of(run: Run, voxels: Mask) -> Array:
    """Sample × voxel, NaN for a voxel without signal."""
    return z_scored(run, glm.estimates(run.bold, voxels, run.weights))


def z_scored(run: Run, patterns: Array) -> Array:
    """Z-score the run's estimates in place, and return them.

    CSd and CSp are z-scored apart: a difference in their mean response would otherwise push
    every CSd to one side of a boundary that was learned on the CSp.
    """
    distal = run.samples["cue"].to_numpy() == "csd"
    for rows in (distal, ~distal):
        centred = patterns[rows] - patterns[rows].mean(axis=0)
        patterns[rows] = centred / np.maximum(centred.std(axis=0), 1e-12)
    return patterns
