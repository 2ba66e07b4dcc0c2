"""Scoring the sphere around every voxel, a block of neighbouring spheres at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paradigms.analysis.imaging.images import Mask
from paradigms.analysis.workers import Workers, open_workers

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Score = Callable[[Array], ArrayLike]
"""From a sphere's patterns, as sample × voxel, to its scores."""
Progress = Callable[[Sequence[Any]], Iterable[Any]]
BLOCK_SIDE = 10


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
    score: Score,
    jobs: int,
    progress: Progress = iter,
) -> Array:
    """A map per score, as x × y × z × score, NaN away from the centres.

    `patterns` has one column for each voxel of `voxels`, and the centres are among those.
    """
    maps = np.empty((*voxels.shape, 0))
    with open_workers(jobs) as workers:
        blocks = scored_blocks(patterns, voxels, centres, radius_voxels, score, workers, progress)
        for places, scores in blocks:
            if not maps.size:
                maps = np.full((*voxels.shape, scores.shape[1]), np.nan)
            maps[places] = scores
    return maps


def scored_blocks(
    patterns: Array,
    voxels: Mask,
    centres: Mask,
    radius_voxels: float,
    score: Score,
    workers: Workers,
    progress: Progress = iter,
    side: int = BLOCK_SIDE,
) -> Iterator[tuple[tuple[Indices, ...], Array]]:
    """Yield each block's centres as an index into the grid, and their scores, a row each.

    A block is a cube of `side` voxels, since a cube's spheres share most of their voxels.
    """
    columns = np.full(voxels.shape, -1)
    columns[voxels] = np.arange(patterns.shape[1])
    columns = np.pad(columns, int(radius_voxels), constant_values=-1)
    offsets = np.argwhere(ball(radius_voxels))

    def places(corner: tuple[int, ...]) -> Indices:
        cube = tuple(slice(start, start + side) for start in corner)
        return np.asarray(np.argwhere(centres[cube]) + corner)

    def task(corner: tuple[int, ...]) -> Callable[[], Array]:
        members = columns[tuple((places(corner)[:, None] + offsets).transpose(2, 0, 1))]
        # A worker is sent only the voxels that its spheres touch.
        used = np.unique(members[members >= 0])
        spheres = np.where(members >= 0, np.searchsorted(used, members), -1)
        return partial(_score_block, np.ascontiguousarray(patterns.T[used]), spheres, score)

    grid = product(*(range(0, length, side) for length in centres.shape))
    corners = [corner for corner in grid if len(places(corner))]
    for corner, scores in zip(progress(corners), workers.results(map(task, corners)), strict=True):
        yield tuple(places(corner).T), scores


def _score_block(by_voxel: Array, spheres: Indices, score: Score) -> Array:
    """A sphere is a row of indices into `by_voxel`, with -1 where it has no voxel."""
    return np.array([score(by_voxel[sphere[sphere >= 0]].T) for sphere in spheres])
