"""Scoring the sphere around every voxel, on several processes."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from paradigms.analysis.images import Mask

Array = NDArray[np.float64]
_CENTRES_PER_TASK = 200


def ball(radius_voxels: float) -> Mask:
    reach = int(radius_voxels)
    offsets = np.indices((2 * reach + 1,) * 3) - reach
    inside: Mask = (offsets**2).sum(axis=0) <= radius_voxels**2
    return inside


def searchlight(
    patterns: Array,
    voxels: Mask,
    centres: Mask,
    radius_voxels: float,
    score: Callable[[Array], Sequence[float]],
    jobs: int,
    progress: Callable[[Sequence[Any]], Iterable[Any]] = iter,
) -> Array:
    """A map per score, as x × y × z × score, NaN away from the centres.

    `patterns` has one column for each voxel of `voxels`, and the centres are among those.
    """
    reach = int(radius_voxels)
    columns = np.full(voxels.shape, -1)
    columns[voxels] = np.arange(patterns.shape[1])
    columns = np.pad(columns, reach, constant_values=-1)
    offsets, places = np.argwhere(ball(radius_voxels)), np.argwhere(centres)

    def task(start: int) -> Any:
        around = places[start : start + _CENTRES_PER_TASK, None] + offsets
        members = columns[tuple(around.transpose(2, 0, 1))]
        # A worker is sent only the voxels that its spheres touch.
        used = np.unique(members[members >= 0])
        spheres = [np.searchsorted(used, sphere[sphere >= 0]) for sphere in members]
        return delayed(_score_all)(patterns[:, used], spheres, score)

    starts = range(0, len(places), _CENTRES_PER_TASK)
    done = Parallel(jobs, return_as="generator")(map(task, starts))
    scores = np.vstack([part for _, part in zip(progress(starts), done, strict=True)])
    maps = np.full((*voxels.shape, scores.shape[1]), np.nan)
    maps[centres] = scores
    return maps


def _score_all(
    patterns: Array, spheres: list[NDArray[np.intp]], score: Callable[[Array], Sequence[float]]
) -> Array:
    return np.array([score(patterns[:, sphere]) for sphere in spheres])
