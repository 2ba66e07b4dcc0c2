"""Each person's searchlight maps, which are kept on disk and not made twice."""

import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage

from labfiles.errors import BadInput
from labfiles.saving import save
from paradigms.analysis.imaging import images, maps
from paradigms.analysis.imaging.fmriprep import brain_mask
from paradigms.analysis.imaging.images import Mask
from paradigms.analysis.imaging.searchlight import BLOCK_SIDE, ball, scored_blocks
from paradigms.analysis.imaging.svm import Array, Indices
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.stats.statistics import permutation_p
from paradigms.analysis.workers import Workers
from paradigms.builtin.sequential.analysis.decode import Person, fitted
from paradigms.builtin.sequential.analysis.folds import (
    DECODERS,
    Fold,
    by_decoder,
    shuffled_accuracies,
)
from paradigms.builtin.sequential.analysis.shuffles import shuffled_orders

# Raise this when the same input would give another map, so that kept maps are made anew.
_METHOD = 2
_TESTS = [f"{decoder}_{kind}" for kind in ("p", "p_corrected") for decoder in DECODERS]


def make_maps(
    dataset: Dataset,
    people: Sequence[Person],
    centres: Mask,
    radius_voxels: float,
    shuffles: int,
    kept: Path,
    workers: Workers,
) -> list[dict[str, Path]]:
    """Each person's files by name: a decoder's, and with shuffles its `_p` and `_p_corrected`."""

    def path(person: Person, name: str) -> Path:
        return kept / f"sub-{person.subject}_{name}.nii.gz"

    reach = ndimage.binary_dilation(centres, ball(radius_voxels))
    names = [*DECODERS, *(_TESTS if shuffles else ())]
    wanted, marks = [], {}
    for person in people:
        voxels = _in_brain(person, reach)
        mark = "Simulated data " * dataset.simulated
        mark += _fingerprint(person, centres, voxels, radius_voxels)
        own = {name: mark if name in DECODERS else f"{mark} {shuffles}" for name in names}
        if any(_mark_of(path(person, name)) != own[name] for name in names):
            wanted.append((person, voxels))
            marks[person.subject] = own
    patterns = fitted(dataset, wanted, workers)
    for person, _ in wanted:
        found = _search(dataset, person, *next(patterns), centres, radius_voxels, shuffles, workers)
        for name in _TESTS:  # an earlier test would not belong to the new accuracies
            path(person, name).unlink(missing_ok=True)
        for name, values in zip(names, found, strict=True):
            mark = marks[person.subject][name]
            save(path(person, name), maps.nifti_bytes(values, person.grid, mark))
    return [{name: path(person, name) for name in names} for person in people]


def _search(
    dataset: Dataset,
    person: Person,
    patterns: Array,
    voxels: Mask,
    centres: Mask,
    radius_voxels: float,
    shuffles: int,
    workers: Workers,
) -> list[Array]:
    """The decoders' accuracy maps, followed by the maps of `_TESTS` if there are shuffles."""
    centres = centres & voxels
    if not centres.any():
        raise BadInput(
            f"sub-{person.subject} has no signal inside the mask.", "Is it in their space?"
        )
    orders = shuffled_orders(person.samples, shuffles, person.subject)
    blocks = scored_blocks(
        patterns,
        voxels,
        centres,
        radius_voxels,
        partial(sphere_accuracies, folds=person.folds, orders=orders),
        workers,
        lambda parts: dataset.progress(parts, f"Searchlight of sub-{person.subject}"),
        side=max(2, round(BLOCK_SIDE / len(orders) ** (1 / 3))),  # so that a block stays short
    )
    accuracy, p, corrected = np.full((3, *voxels.shape, len(DECODERS)), np.nan)
    best = np.zeros(shuffles)
    for places, scores in blocks:
        true, shuffled = scores[:, 0], scores[:, 1:].swapaxes(0, 1)
        accuracy[places], p[places] = true, permutation_p(true, shuffled)
        best = np.maximum(best, shuffled.max(axis=(1, 2)))
    if not shuffles:
        return list(np.moveaxis(accuracy, 3, 0))
    for place in range(len(DECODERS)):  # against each shuffle's best sphere and decoder
        values, which = np.unique(accuracy[centres, place], return_inverse=True)
        corrected[centres, place] = permutation_p(values, best[:, None])[which]
    return [one for kind in (accuracy, p, corrected) for one in np.moveaxis(kind, 3, 0)]


def sphere_accuracies(patterns: Array, folds: list[Fold], orders: Indices) -> Array:
    """Order × decoder."""
    return by_decoder(shuffled_accuracies(patterns, folds, orders))


def _in_brain(person: Person, voxels: Mask) -> Mask:
    for brain in filter(None, (brain_mask(run.bold) for run in person.runs)):
        voxels = voxels & np.any(list(images.read_regions([brain], person.grid, []).values()), 0)
    return voxels


def _fingerprint(person: Person, centres: Mask, voxels: Mask, radius_voxels: float) -> str:
    """A digest of all that a map depends on. An image counts by name, size and time of change."""
    digest = hashlib.sha256(f"{_METHOD} {radius_voxels:g}".encode())
    digest.update(centres.tobytes() + voxels.tobytes())
    for run in person.runs:
        status = run.bold.stat()
        digest.update(f"{run.bold.name} {status.st_size} {status.st_mtime_ns}".encode())
        # Rounded, since the last bits differ from one processor to another.
        digest.update(
            run.samples.to_csv().encode() + np.abs(run.weights).sum(axis=1).round(5).tobytes()
        )
    return digest.hexdigest()[:32]


def _mark_of(path: Path) -> str:
    try:
        return str(images.open_image(path, 3).header["descrip"].item().decode())
    except BadInput:
        return ""
