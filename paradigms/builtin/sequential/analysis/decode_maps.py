"""Cross-decoding as a searchlight, with the group test and its clusters."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.imaging import images, maps
from paradigms.analysis.imaging.glm import Array
from paradigms.analysis.imaging.images import Grid, Mask
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.results import Results
from paradigms.analysis.workers import open_workers
from paradigms.builtin.sequential.analysis import decode_figures
from paradigms.builtin.sequential.analysis.decode import (
    Images,
    Person,
    correlations,
    prepare,
    settings_of,
)
from paradigms.builtin.sequential.analysis.folds import CHANCE, DECODERS
from paradigms.builtin.sequential.analysis.patterns import Model
from paradigms.builtin.sequential.analysis.person_maps import make_maps
from paradigms.builtin.sequential.analysis.scores import learning_scores

_CLUSTER_COLUMNS = ["cluster", "voxels", "x_mm", "y_mm", "z_mm", "t", "p", "p_corrected"]


@dataclass(frozen=True)
class Search:
    radius_voxels: float = 3
    fwhm_mm: float = 5.4
    correction: maps.Correction = "fdr"
    permutations: int = 5000
    """Sign flips of the group's TFCE."""
    shuffles: int = 0
    """Of each person's own permutation test."""


def as_searchlight(
    dataset: Dataset,
    bold: Images,
    masks: Sequence[Path],
    model: Model,
    search: Search,
    kept: Path,
    jobs: int,
    cluster: str | None = None,
) -> Results:
    """Each person's maps go to the folder `kept` as they are made, and are not made twice."""
    results = Results()
    people = prepare(dataset, bold, model, results.notes)
    grid = people[0].grid
    for person in people:
        if not person.grid.matches(grid):
            raise BadInput(
                f"The images of sub-{person.subject} and sub-{people[0].subject} are on different "
                "grids.",
                "A group map needs a template space: choose one with --space.",
            )
    regions = images.read_regions(masks, grid, results.notes).values()
    centres = np.any(list(regions), axis=0) if masks else np.ones(grid.shape, bool)
    with open_workers(jobs, cluster) as workers:
        files = make_maps(
            dataset, people, centres, search.radius_voxels, search.shuffles, kept, workers
        )
    means, views, clusters = {}, {}, []
    for decoder in dataset.progress(list(DECODERS), "Smoothing and testing the maps"):
        raw = (_read(paths[decoder]) for paths in files)
        each = np.array([maps.smooth(values, grid, search.fwhm_mm) for values in raw])
        mean = each.mean(axis=0)
        if np.isnan(mean).all():
            raise BadInput("No voxel has signal in everyone.", "Are the images in one space?")
        means[decoder] = float(np.nanmean(mean))
        volumes, outline = {"accuracy": mean}, np.zeros(grid.shape, bool)
        if len(people) > 1:
            test = maps.above_chance(
                each - CHANCE, grid, search.correction, search.permutations, jobs
            )
            volumes |= {"t": test.t, "p": test.p, "p_corrected": test.p_corrected}
            outline = test.p_corrected < maps.ALPHA
            clusters += _clusters(dataset, people, decoder, each, test, results)
        elif search.shuffles:
            outline = _read(files[0][f"{decoder}_p_corrected"]) < maps.ALPHA
        views[decoder] = mean, outline
        mark = "Simulated data" if dataset.simulated else ""
        for name, values in volumes.items():
            results.files[f"{decoder}_{name}.nii.gz"] = maps.nifti_bytes(values, grid, mark)
    results.tables["peaks"] = _peaks(views, grid)
    results.shown = ["peaks"]
    if len(people) > 1:
        results.tables["clusters"] = pd.DataFrame(clusters, columns=_CLUSTER_COLUMNS)
        results.shown = ["peaks", "clusters"] if clusters else ["peaks"]
        if not clusters:
            results.notes.append(f"No voxel survives correction ({search.correction.upper()}).")
    results.figures["maps"] = decode_figures.slices(views, grid)
    results.summary = {
        **means,
        "peaks": results.tables["peaks"].to_dict("records"),
        "clusters": clusters,
        "subjects": [
            {"subject": one.subject, **paths} for one, paths in zip(people, files, strict=True)
        ],
        "settings": settings_of(people, model) | vars(search),
    }
    if search.shuffles:
        results.tables["within_person"] = table = _within_person(people, files)
        results.summary["within_person"] = table.to_dict("records")
        results.shown = [*results.shown, "within_person"]
    return results


def _read(path: Path) -> Array:
    return np.asarray(images.open_image(path, 3).get_fdata())


def _within_person(people: Sequence[Person], files: Sequence[dict[str, Path]]) -> pd.DataFrame:
    rows = [
        (person.subject, decoder, int((p < maps.ALPHA).sum()), float(np.nanmin(p)))
        for person, paths in zip(people, files, strict=True)
        for decoder in DECODERS
        for p in [_read(paths[f"{decoder}_p_corrected"])]
    ]
    return pd.DataFrame(rows, columns=["subject", "decoder", "surviving_voxels", "p_corrected"])


def _peaks(views: dict[str, tuple[Array, Mask]], grid: Grid) -> pd.DataFrame:
    rows = [
        (decoder, np.nanmean(mean), np.nanmax(mean), *maps.peak_mm(mean, grid).round(1))
        for decoder, (mean, _) in views.items()
    ]
    return pd.DataFrame(rows, columns=["decoder", "mean", "peak", "x_mm", "y_mm", "z_mm"])


def _clusters(
    dataset: Dataset,
    people: Sequence[Person],
    decoder: str,
    each: Array,
    test: maps.GroupMap,
    results: Results,
) -> list[dict[str, object]]:
    """Describe the clusters, and add their median accuracies and correlations to `results`."""
    rows, medians = [], []
    for number, cluster in enumerate(test.clusters(), 1):
        name = f"{decoder}-{number}"
        peak_mm = maps.peak_mm(np.where(cluster, test.t, np.nan), people[0].grid).round(1)
        best = test.t[cluster].max(), test.p[cluster].min(), test.p_corrected[cluster].min()
        rows.append(
            dict(zip(_CLUSTER_COLUMNS, (name, cluster.sum(), *peak_mm, *best), strict=True))
        )
        medians += [
            {"subject": person.subject, "region": name, decoder: np.median(values[cluster])}
            for person, values in zip(people, each, strict=True)
        ]
    if medians:
        table = pd.DataFrame(medians).join(learning_scores(dataset), on="subject")
        results.tables[f"{decoder}_cluster_medians"] = table
        results.findings += correlations(table, [decoder])
    return rows
