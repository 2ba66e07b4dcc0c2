"""Cross-decoding as a searchlight, with the group test and its clusters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from labfiles.errors import BadInput
from paradigms.analysis.findings import Finding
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
    lacking_motion,
    prepare,
    settings_of,
)
from paradigms.builtin.sequential.analysis.decode_methods import describe
from paradigms.builtin.sequential.analysis.decode_tests import correlations, ranked
from paradigms.builtin.sequential.analysis.folds import CHANCE, DECODERS, PRIMARY
from paradigms.builtin.sequential.analysis.patterns import Model
from paradigms.builtin.sequential.analysis.person_maps import make_maps
from paradigms.builtin.sequential.analysis.scores import learning_scores

CLUSTER_QUESTION = "a cluster with learning"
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

    def in_words(self, group: bool, as_published: bool) -> str:
        sphere = f"A searchlight of radius {self.radius_voxels:g} voxels was used (C = 1)."
        shared = "" if as_published else ", and by Bonferroni's method over identity and value"
        test = (
            f" The maps were smoothed at {self.fwhm_mm:g} mm, and tested over people for accuracy "
            f"above 50 %, corrected by {self.correction.upper()} over voxels{shared}. The best "
            "voxel's interval holds in all voxels at once."
        )
        return sphere + test * group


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
    means, views, clusters, papers = {}, {}, [], model.response == "onsets"
    subjects, scores = [person.subject for person in people], learning_scores(dataset)
    for decoder in dataset.progress(list(DECODERS), "Smoothing and testing the maps"):
        raw = (_read(paths[decoder]) for paths in files)
        each = np.array([maps.smooth(values, grid, search.fwhm_mm) for values in raw])
        mean = each.mean(axis=0)
        if np.isnan(mean).all():
            raise BadInput("No voxel has signal in everyone.", "Are the images in one space?")
        means[decoder] = float(np.nanmean(mean))
        volumes, outline = {"accuracy": mean}, np.zeros(grid.shape, bool)
        if len(people) > 1:
            test, anywhere = group_map(each, grid, decoder, search, papers, jobs)
            results.findings.append(anywhere)
            volumes |= {"t": test.t, "p": test.p, "p_corrected": test.p_corrected}
            outline = test.p_corrected < maps.ALPHA
            clusters += _clusters(decoder, test, grid)
            if len(medians := cluster_medians(subjects, decoder, each, test)):
                table = medians.join(scores, on="subject")
                results.tables[f"{decoder}_cluster_medians"] = table
                results.findings += correlations(table, [decoder], CLUSTER_QUESTION, papers)
        elif search.shuffles:
            outline = _read(files[0][f"{decoder}_p_corrected"]) < maps.ALPHA
        views[decoder] = mean, outline
        mark = ". ".join(["As published"] * papers + ["Simulated data"] * dataset.simulated)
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
    describe(results, model, lacking_motion(people), search.in_words(len(people) > 1, papers))
    return results


def group_map(
    each: Array, grid: Grid, decoder: str, search: Search, as_published: bool = False, jobs: int = 1
) -> tuple[maps.GroupMap, Finding]:
    """Test a decoder's person × x × y × z accuracies, in each voxel and for any voxel at all.

    The primary decoders share their 5 %, unless the test is the paper's. The finding's estimate
    is that of the best voxel, so its interval is one that holds in all voxels at once.
    """
    test = maps.above_chance(each - CHANCE, grid, search.correction, search.permutations, jobs)
    peak = each.reshape(len(each), -1)[:, np.nanargmax(test.t)]
    margin = stats.t.isf(0.025 / np.isfinite(test.t).sum(), len(peak) - 1) * stats.sem(peak)
    low, high = np.clip([peak.mean() - margin, peak.mean() + margin], 0, 1).tolist()
    name, method = f"{decoder}: best voxel", f"{search.correction.upper()} over voxels, one-sided"
    p = float(np.nanmin(test.p_corrected))
    found = Finding(name, method, len(peak), float(peak.mean()), CHANCE, low, high, p=p)
    if decoder in PRIMARY and not as_published:
        test = replace(test, p_corrected=np.minimum(len(PRIMARY) * test.p_corrected, 1))
        found = replace(found, p_corrected=float(np.nanmin(test.p_corrected)))
    return test, ranked(found, decoder, "in a searchlight")


def cluster_medians(
    subjects: Sequence[str], decoder: str, each: Array, test: maps.GroupMap
) -> pd.DataFrame:
    """Each person's median accuracy in each cluster."""
    return pd.DataFrame(
        {"subject": subject, "region": f"{decoder}-{number}", decoder: np.median(values[cluster])}
        for number, cluster in enumerate(test.clusters(), 1)
        for subject, values in zip(subjects, each, strict=True)
    )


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


def _clusters(decoder: str, test: maps.GroupMap, grid: Grid) -> list[dict[str, object]]:
    rows = []
    for number, cluster in enumerate(test.clusters(), 1):
        peak_mm = maps.peak_mm(np.where(cluster, test.t, np.nan), grid).round(1)
        best = test.t[cluster].max(), test.p[cluster].min(), test.p_corrected[cluster].min()
        row = f"{decoder}-{number}", cluster.sum(), *peak_mm, *best
        rows.append(dict(zip(_CLUSTER_COLUMNS, row, strict=True)))
    return rows
