"""From one person's images and events to a z-scored pattern for every cue."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis import bids, glm, images
from paradigms.analysis.dataset import Dataset
from paradigms.analysis.glm import Array
from paradigms.analysis.images import Grid, Mask
from paradigms.sequential.analysis.trials import read_events, trials_of

_PEAK_S = 5.0  # a cue whose response has not peaked when the image ends cannot be estimated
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

    @property
    def is_usable(self) -> bool:
        counts = self.samples[self.samples["cue"] == "csd"]["proximal"].value_counts()
        return len(counts) == 2 and bool(counts.min() >= _MIN_TRIALS)


def prepare_run(dataset: Dataset, run: int, table: Path, bold: Path, model: Model) -> Run:
    """Check the image against its events and build the GLM, without reading any volume."""
    events, image = read_events(table), images.open_image(bold, 4)
    metadata = bids.sidecar(bold.absolute(), dataset.root / "derivatives")
    tr_s = model.tr_s or _tr_s(bold, image, metadata, bids.sidecar(table, dataset.root))
    volumes = image.shape[3]
    _check_length(bold, volumes, tr_s, events, model)
    # Slice-time correction moves the volumes' times, and fMRIPrep says by how much.
    times_s = np.arange(volumes) * tr_s + (bids.number(metadata, "StartTime", bold) or 0.0)
    design = glm.regressors(
        times_s, events["onset"], events["duration"] * (model.response == "boxcars")
    )
    confounds = images.read_confounds(bold, model.confounds, volumes)
    if len(events) + confounds.shape[1] + 3 >= volumes - model.drop_volumes:
        raise BadInput(
            f"{bold} has too few volumes ({volumes}) for {len(events)} events. "
            "Check --drop-volumes and --confound."
        )
    trials = trials_of(events).set_index("trial")
    trials = trials[(trials["oddball"] == 0) & (trials["proximal_onset"] + _PEAK_S <= times_s[-1])]
    if ((trials["proximal"] == "X") == (trials["outcome"] == "juice")).nunique() > 1:
        raise BadInput(f"{table}: X and Y must each give one liquid all run. Check the outcomes.")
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
    return Run(bold, Grid.of(image), tr_s, samples, weights[decoded.to_numpy()])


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


def _tr_s(bold: Path, image: Any, metadata: dict[str, Any], recorded: dict[str, Any]) -> float:
    stated = bids.number(metadata, "RepetitionTime", bold) or images.header_tr_s(image)
    scanned = bids.number(recorded, "RepetitionTime", bold)
    if stated and scanned and abs(stated / scanned - 1) > 0.01:
        raise BadInput(
            f"{bold} has a TR of {stated:g} s, but its events were timed at {scanned:g} s. "
            "Check that it is this run's image, and give the true TR with --tr."
        )
    tr_s = stated or scanned
    if not tr_s:
        raise BadInput(f"{bold} has no TR in a sidecar or its header. Give it with --tr SECONDS.")
    return tr_s


def _check_length(
    bold: Path, volumes: int, tr_s: float, events: pd.DataFrame, model: Model
) -> None:
    length_s, last_s = volumes * tr_s, events["onset"][events["trial_type"] != "us"].max()
    # A TR that is too long shows as a scan that outlasts its events. A typed one is trusted more.
    longest_s = (last_s + 60) * (10 if model.tr_s else 1.25)
    if not last_s < length_s <= longest_s:
        raise BadInput(
            f"{bold} lasts {length_s:g} s ({volumes} volumes at a TR of {tr_s:g} s), but its last "
            f"cue is at {last_s:.0f} s. Check that it is this run's whole image, or give --tr."
        )
