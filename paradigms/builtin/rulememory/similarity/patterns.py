"""The similarity of every two trials in each region, from one person's images."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.imaging import glm
from paradigms.analysis.imaging.glm import Array
from paradigms.analysis.imaging.images import Grid, read_regions
from paradigms.analysis.imaging.scans import PEAK_S, Scan, ScanModel, open_scan
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.reading.frames import Kind, read_frame, refuse_rows
from paradigms.builtin.rulememory.settings import RuleMemory
from paradigms.builtin.rulememory.similarity import measures

FEWEST_VOXELS = 10
_COLUMNS: dict[str, Kind] = {"onset": float, "trial_type": str, "trial": float, "cue": str}


@dataclass(frozen=True)
class Run:
    bold: Path
    grid: Grid
    tr_s: float
    rows: list[int]
    """The trials that it estimates, as rows of the person's table."""
    weights: Array
    """Trial × volume: applied to a voxel's series, these give its estimates."""
    lacks_motion: bool


def prepare_run(
    dataset: Dataset, trials: pd.DataFrame, table: Path, bold: Path, model: ScanModel
) -> Run:
    """Check the image and events against the run's `trials`, and build the GLM."""
    cues, feedback_s = _read_events(table, trials)
    planned_s = (len(cues) + 1) * RuleMemory().after_timeout_s  # if every cue is missed
    scan = open_scan(dataset, table, bold, model.tr_s, cues["onset"].max(), planned_s)
    return modelled_run(scan, cues, np.asarray(feedback_s, float), model)


def modelled_run(scan: Scan, cues: pd.DataFrame, feedback_s: Array, model: ScanModel) -> Run:
    """`cues` has each one's `onset`, and its `row` in the person's table."""
    feedback = glm.regressors(scan.times_s, feedback_s, 0).sum(axis=1, keepdims=True)
    confounds = scan.confounds(model, len(cues) + 1)
    design = glm.regressors(scan.times_s, cues["onset"], 0)
    weights = glm.estimator(design, np.hstack([confounds.values, feedback]), model.drop_volumes)
    peaked = (cues["onset"] + PEAK_S <= scan.times_s[-1]).to_numpy()
    rows = list(cues["row"][peaked])
    bold = scan.bold.absolute()
    return Run(bold, scan.grid, scan.tr_s, rows, weights[peaked], confounds.lacks_motion)


def _read_events(path: Path, trials: pd.DataFrame) -> tuple[pd.DataFrame, "pd.Series[float]"]:
    """The cues, each with its row in `trials`, and the onsets of feedback."""
    events = read_frame(path, _COLUMNS, optional=["cue"])
    kind = events["trial_type"].map(str.lower)
    cues = events[kind == "cue"]
    if cues.empty:
        raise BadInput(f"{path} has no row with trial_type cue.", "Is it this paradigm's table?")
    uncued = events["trial"].isin(trials["trial"]) & ~events["trial"].isin(cues["trial"])
    refuse_rows(path, uncued, "this trial has no row with trial_type cue. Check the spelling.")
    refuse_rows(path, cues["onset"].isna(), "fill in the onset.")
    refuse_rows(path, cues["trial"].duplicated(), "this trial already has a cue. Check its number.")
    rows = cues["trial"].map(dict(zip(trials["trial"], trials.index, strict=True)))
    mismatch = "Check that both are of this run."
    refuse_rows(path, rows.isna(), f"the behaviour table has no such trial. {mismatch}")
    stated = cues["cue"].str.upper().str.replace(" ", "")
    differs = (stated != "") & (stated != rows.map(trials["cue"]))
    refuse_rows(path, differs, f"the behaviour table has another cue on this trial. {mismatch}")
    return cues.assign(row=rows.astype(int)), events["onset"][kind == "feedback"].dropna()


def similarities(
    runs: Sequence[Run], masks: Sequence[Path], trials: pd.DataFrame
) -> tuple[dict[str, int], Array, Array]:
    """The regions' sizes in voxels, and their products and correlations as trial × trial × region.

    `trials` are the rows of the person's table that are to be compared.
    """
    regions = read_regions(masks, runs[0].grid, [])
    voxels = np.any(list(regions.values()), axis=0)
    patterns = np.empty((len(trials), int(voxels.sum())))
    for run in runs:
        places = trials.index.get_indexer(pd.Index(run.rows))
        patterns[places[places >= 0]] = glm.estimates(run.bold, voxels, run.weights[places >= 0])
    spread = patterns.std(axis=0)
    inside = {name: region[voxels] & (spread > 0) for name, region in regions.items()}
    sizes = {name: int(one.sum()) for name, one in inside.items() if one.sum() >= FEWEST_VOXELS}
    products, correlations = (np.empty((len(trials), len(trials), len(sizes))) for _ in range(2))
    for place, name in enumerate(sizes):
        products[..., place] = measures.products(
            patterns[:, inside[name]], trials["run"].to_numpy()
        )
        correlations[..., place] = measures.correlations(patterns[:, inside[name]])
    return sizes, products, correlations
