"""The searchlight beside nilearn's: CPU time on one core, agreement, and working memory.

python -m benchmarks.searchlight [SPHERES]

Both get the same patterns, spheres and 12 folds, with the paper's 48 training trials. The patterns
come from synthetic BOLD through the GLM, once as they are and once smoothed in space, since
correlated voxels make an SVM slower to fit. Then each runs as a whole process, from the images to
the maps, with a mask of one voxel and with a large one. The difference gives the time of a sphere.
"""

import os
import subprocess
import sys
import time
import tracemalloc
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel
import numpy as np
import pandas as pd
from nilearn.decoding import SearchLight
from scipy import ndimage, stats
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from paradigms.analysis.imaging.fmriprep import find_bold
from paradigms.analysis.imaging.images import Grid, Mask, open_image
from paradigms.analysis.imaging.searchlight import scored_blocks, searchlight
from paradigms.analysis.imaging.svm import Array
from paradigms.analysis.reading.dataset import open_dataset
from paradigms.analysis.workers import Workers
from paradigms.builtin.sequential.analysis.decode import prepare
from paradigms.builtin.sequential.analysis.folds import DECODERS, Fold, mean_accuracies
from paradigms.builtin.sequential.analysis.patterns import Model
from testbed import planted_study as study

RADIUS = 3
SHAPE, LARGE_SHAPE = (14, 12, 12), (14, 48, 48)
USUAL_SPHERES = 288


def write_person(root: Path, shape: tuple[int, ...]) -> None:
    """With weak identity and value signals at the two ends of the image."""
    visit = study.walk_visit("1", ratings=False, knowledge_test=False)
    study.write_visit(root, "1", visit)
    brain, rng = study.Brain(0.1, 0.1), np.random.default_rng(0)
    study.write_bold(root, "1", study.bold_runs(visit.events, brain, rng, shape))


def estimated(root: Path) -> tuple[Array, list[Fold]]:
    """x × y × z × sample under the default model, and the folds."""
    dataset = open_dataset(root)
    (person,) = prepare(dataset, find_bold(dataset, None, None), Model(), [])
    patterns, _ = person.patterns(dataset, np.ones(person.grid.shape, bool))
    return patterns.T.reshape(*person.grid.shape, -1), person.folds


def whole_spheres(shape: tuple[int, ...], most: int | None = None) -> Mask:
    """The centres that have all 123 voxels around them, or a random choice of those."""
    centres = np.zeros(shape, bool)
    whole = np.argwhere(ndimage.binary_erosion(~centres, iterations=RADIUS))
    centres[tuple(np.random.default_rng(0).permutation(whole)[:most].T)] = True
    return centres


def nilearns(data: Array, centres: Mask, folds: list[Fold]) -> Array:
    """Centre × decoder."""
    grid, scores = Grid(data.shape[:3], np.eye(4)), []
    for decoder in DECODERS:
        own = [fold for fold in folds if fold.decoder == decoder]
        search = SearchLight(
            grid.image(np.ones(grid.shape)),
            grid.image(centres),
            radius=RADIUS,
            estimator=SVC(kernel="linear", C=1),
            cv=[(fold.train, fold.test) for fold in own],
        )
        with warnings.catch_warnings(action="ignore"):
            scores.append(search.fit(grid.image(data), own[0].labels).scores_[centres])
    return np.column_stack(scores)


def contest(data: Array, centres: Mask, folds: list[Fold]) -> dict[str, float]:
    data = data.astype(np.float32).astype(float)  # as an image holds it
    voxels, score = np.ones(centres.shape, bool), partial(mean_accuracies, folds=folds)
    began_s = time.process_time()
    theirs = nilearns(data, centres, folds)
    between_s = time.process_time()
    ours = searchlight(data[voxels].T, voxels, centres, RADIUS, score, jobs=1)[centres]
    ours_s, theirs_s = time.process_time() - between_s, between_s - began_s
    test_trials = sum(len(fold.test) for fold in folds) / len(DECODERS)
    apart = np.rint(abs(ours - theirs) * test_trials).max(axis=1)
    return {
        "nilearn, ms a sphere": 1000 * theirs_s / len(ours),
        "pavctl, ms a sphere": 1000 * ours_s / len(ours),
        "times faster": theirs_s / ours_s,
        "spheres with all accuracies equal, %": 100 * float(np.mean(apart == 0)),
        "largest difference, test trials": float(apart.max()),
    }


def nilearns_command(root: str, mask: str) -> None:
    data, folds = estimated(Path(root))
    nilearns(data, open_image(Path(mask), 3).get_fdata() > 0, folds)


def sphere_ms(root: Path, command: list[str], centres: Mask) -> float:
    """From the difference between two runs of a command that ends with a mask."""
    took_s, mask = [], root / "mask.nii"
    env = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    for chosen in (whole_spheres(centres.shape, 1), centres):
        nibabel.Nifti1Image(chosen.astype(np.uint8), study.AFFINE).to_filename(mask)
        began_s = _children_cpu_s()
        subprocess.run([sys.executable, *command, mask], check=True, capture_output=True, env=env)
        took_s.append(_children_cpu_s() - began_s)
    return 1000 * (took_s[1] - took_s[0]) / (int(centres.sum()) - 1)


def _children_cpu_s() -> float:
    return os.times().children_user + os.times().children_system


def whole_commands(root: Path, spheres: int) -> str:
    """nilearn gets only a sample of the spheres, since all would take it ten minutes."""
    write_person(root, LARGE_SHAPE)
    ours = [
        "-m",
        "controller",
        "analyze",
        "decode",
        str(root),
        "--searchlight",
        "--jobs=1",
        "--mask",
    ]
    script = "import sys, benchmarks.searchlight as own; own.nilearns_command(*sys.argv[1:])"
    ours_ms = sphere_ms(root, ours, whole_spheres(LARGE_SHAPE))
    theirs_ms = sphere_ms(root, ["-c", script, str(root)], whole_spheres(LARGE_SHAPE, 2 * spheres))
    return (
        f"Whole commands, ms a sphere: nilearn {theirs_ms:.1f}, pavctl {ours_ms:.2f}, "
        f"{theirs_ms / ours_ms:.0f} times faster"
    )


def working_memory_mb(side: int) -> float:
    """The peak beyond the patterns themselves, in a cubic mask. The score costs nothing here."""
    voxels = np.ones((side,) * 3, bool)
    patterns = np.zeros((192, voxels.size))
    tracemalloc.start()
    for _ in scored_blocks(patterns, voxels, voxels, RADIUS, lambda one: one[:3, 0] + 0, Workers()):
        pass
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main(spheres: int) -> None:
    with TemporaryDirectory() as folder:
        write_person(Path(folder), SHAPE)
        data, folds = estimated(Path(folder))
    centres = whole_spheres(SHAPE, spheres)
    began_s = time.process_time()
    mean_accuracies(data[0, 0].T, folds)
    print(f"Compiling, once a process: {time.process_time() - began_s:.1f} s")
    smoothed = stats.zscore(ndimage.gaussian_filter(data, (0.85, 0.85, 0.85, 0)), axis=3)
    kinds = {"unsmoothed": data, "FWHM 2 voxels": smoothed}
    table = pd.DataFrame({name: contest(one, centres, folds) for name, one in kinds.items()})
    print(f"{centres.sum()} spheres", table.round(2).to_string(), sep="\n")
    with TemporaryDirectory() as folder:
        print(whole_commands(Path(folder), spheres))
    for side in (30, 42, 54):
        print(f"Working memory for {side**3:,} voxels: {working_memory_mb(side):.0f} MB")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(int(sys.argv[1]) if sys.argv[1:] else USUAL_SPHERES)
