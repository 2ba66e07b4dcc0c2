"""The times of a run's volumes, checked against the run's events."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from labfiles import bids
from labfiles.errors import BadInput
from paradigms.analysis.imaging import images
from paradigms.analysis.imaging.confounds import HIGH_PASS_S, Confounds, read_confounds
from paradigms.analysis.imaging.glm import Array
from paradigms.analysis.imaging.images import Grid
from paradigms.analysis.reading.dataset import Dataset

PEAK_S = 5.0  # a cue whose response has not peaked when the image ends cannot be estimated


@dataclass(frozen=True)
class ScanModel:
    """The choices that every analysis of images has about a run's GLM."""

    tr_s: float | None = None
    drop_volumes: int = 3
    confounds: tuple[str, ...] = ()
    """Patterns of further columns in fMRIPrep's table."""
    motion_and_drift: bool = True

    def nuisance_sentence(self, lacking_motion: Sequence[str]) -> str:
        """The methods' sentence on nuisance terms.

        `lacking_motion` are the people who have a run without motion estimates.
        """
        parts = ["a quadratic trend"]
        if self.motion_and_drift:
            parts.append(f"cosines for drift (fMRIPrep's, or else to {HIGH_PASS_S:g} s)")
            lacking = f" (missing for {len(lacking_motion)} of the people)" * bool(lacking_motion)
            parts.append(f"fMRIPrep's six motion estimates{lacking}")
        if self.confounds:
            parts.append(f"its columns {', '.join(self.confounds)}")
        return (
            f"Each run's first {self.drop_volumes} volumes were left out, and its nuisance "
            f"regressors were: {'; '.join(parts)}."
        )


@dataclass(frozen=True)
class Scan:
    bold: Path
    grid: Grid
    tr_s: float
    times_s: Array
    """Of the volumes, on the events' clock."""

    def confounds(self, model: ScanModel, regressors: int) -> Confounds:
        """Refuses a GLM that, with these further regressors, has as many as there are volumes."""
        volumes = len(self.times_s)
        found = read_confounds(
            self.bold, volumes, self.tr_s, model.confounds, model.motion_and_drift
        )
        if (total := regressors + found.values.shape[1] + 3) >= volumes - model.drop_volumes:
            raise BadInput(
                f"{self.bold} has too few volumes ({volumes}) for a model of {total} regressors.",
                "Check --drop-volumes and --confound.",
            )
        return found


def open_scan(
    dataset: Dataset,
    table: Path,
    bold: Path,
    typed_tr_s: float | None,
    last_cue_s: float,
    planned_s: float = 0.0,
) -> Scan:
    """Read the image's header and sidecar, and refuse an image that does not fit its events.

    `planned_s` is how long the scanner may have run on, in a run whose length is not fixed.
    """
    image = images.open_image(bold, 4)
    metadata = bids.sidecar(bold.absolute(), dataset.root / "derivatives")
    tr_s = typed_tr_s or _tr_s(bold, image, metadata, bids.sidecar(table, dataset.root))
    volumes = image.shape[3]
    # A TR that is too long shows as a scan that outlasts its events. A typed one is trusted more.
    longest_s = max(last_cue_s + 60, planned_s) * (10 if typed_tr_s else 1.25)
    if not last_cue_s < volumes * tr_s <= longest_s:
        raise BadInput(
            f"{bold} lasts {volumes * tr_s:g} s ({volumes} volumes at a TR of {tr_s:g} s), but its "
            f"last cue is at {last_cue_s:.0f} s.",
            "Check that it is this run's whole image, or give --tr.",
        )
    # Slice-time correction moves the volumes' times, and fMRIPrep says by how much.
    start_s = bids.number(metadata, "StartTime", bold) or 0.0
    return Scan(bold, Grid.of(image), tr_s, np.arange(volumes) * tr_s + start_s)


def check_one_grid(grids: dict[Path, Grid]) -> None:
    """Refuse one person's images if they are not all on the same grid."""
    for bold, grid in grids.items():
        if not grid.matches(grids[first := next(iter(grids))]):
            raise BadInput(
                f"{bold} and {first} are on different grids.",
                "Give images that were resampled to one space.",
            )


def paired_runs(
    dataset: Dataset, subject: str, bold: dict[int, Path], notes: list[str]
) -> list[tuple[int, Path, Path]]:
    """The number, events table and image of each run that has both."""
    tables, pairs = dataset.events(subject), []
    for number in sorted(tables | bold) if bold else ():
        if number in tables and number in bold:
            pairs.append((number, tables[number], bold[number]))
        else:
            lacking = "image" if number in tables else "events"
            notes.append(f"sub-{subject}: run {number} has no {lacking}.")
    return pairs


def _tr_s(bold: Path, image: Any, metadata: dict[str, Any], recorded: dict[str, Any]) -> float:
    stated = bids.number(metadata, "RepetitionTime", bold) or images.header_tr_s(image)
    scanned = bids.number(recorded, "RepetitionTime", bold)
    if stated and scanned and abs(stated / scanned - 1) > 0.01:
        raise BadInput(
            f"{bold} has a TR of {stated:g} s, but its events were timed at {scanned:g} s.",
            "Check that it is this run's image, and give the true TR with --tr.",
        )
    tr_s = stated or scanned
    if not tr_s:
        raise BadInput(
            f"{bold} has no TR in a sidecar or its header.", "Give it with --tr SECONDS."
        )
    return tr_s
