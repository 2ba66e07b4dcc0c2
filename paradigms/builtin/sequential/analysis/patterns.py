"""From one person's images and events to a z-scored pattern for every cue."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.imaging import glm
from paradigms.analysis.imaging.glm import Array
from paradigms.analysis.imaging.images import Grid, Mask
from paradigms.analysis.imaging.scans import PEAK_S, open_scan
from paradigms.analysis.reading.dataset import Dataset
from paradigms.builtin.sequential.analysis.trials import OUTCOMES, read_events, trials_of

_MIN_TRIALS = 2


@dataclass(frozen=True)
class Model:
    tr_s: float | None = None
    drop_volumes: int = 3
    response: Literal["onsets", "boxcars", "guarded"] = "onsets"
    confounds: tuple[str, ...] = ()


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

    @property
    def is_usable(self) -> bool:
        counts = self.samples[self.samples["cue"] == "csd"]["proximal"].value_counts()
        return len(counts) == 2 and bool(counts.min() >= _MIN_TRIALS)


def prepare_run(dataset: Dataset, run: int, table: Path, bold: Path, model: Model) -> Run:
    """Check the image against its events and build the GLM, without reading any volume."""
    events = read_events(table)
    last_cue_s = events["onset"][events["trial_type"] != "us"].max()
    scan = open_scan(dataset, table, bold, model.tr_s, last_cue_s)
    times_s = scan.times_s
    design = glm.regressors(
        times_s, events["onset"], events["duration"] * (model.response == "boxcars")
    )
    confounds = scan.confounds(model.confounds, len(events), model.drop_volumes)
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
    weights = glm.estimator(design, confounds, model.drop_volumes)
    if model.response == "guarded":
        # Only for the CSd: the guard would take from the CSp the very signal that is trained on.
        guard = np.hstack([confounds, *_later_misfits(times_s, events)])
        distal = (events["trial_type"] == "csd").to_numpy()
        weights[distal] = glm.estimator(design, guard, model.drop_volumes)[distal]
    further = tuple(sorted(set(events["outcome"].dropna()) - set(OUTCOMES)))
    return Run(bold, scan.grid, scan.tr_s, samples, weights[decoded.to_numpy()], further)


def _later_misfits(times_s: Array, events: pd.DataFrame) -> list[Array]:
    """What the model misses of each CSp and each liquid would otherwise go to the CSd before it."""
    later = events[events["trial_type"] != "csd"]
    kind = later["role"].where(later["trial_type"] == "csp", later["outcome"])
    return [glm.misfit(times_s, rows["onset"], rows["duration"]) for _, rows in later.groupby(kind)]


def patterns_of(run: Run, voxels: Mask) -> Array:
    """Sample × voxel, NaN for a voxel without signal.

    CSd and CSp are z-scored apart: a difference in their mean response would otherwise push
    every CSd to one side of a boundary that was learned on the CSp.
    """
    patterns = glm.estimates(run.bold, voxels, run.weights)
    for cue in ("csd", "csp"):
        rows = (run.samples["cue"] == cue).to_numpy()
        centred = patterns[rows] - patterns[rows].mean(axis=0)
        patterns[rows] = centred / np.maximum(centred.std(axis=0), 1e-12)
    return patterns
