"""`analyze decode` and `analyze similarity` on whole-head images, beside merely unpacking them.

python -m benchmarks.whole_head [decode] [similarity] [--people N]

The images are as fMRIPrep writes them at 2 mm: gzipped floats, with noise in every voxel. All runs
are hard links to one image of up to 6 GB. The limit is the time that all cores take to unpack as
many bytes. It needs Linux.
"""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel
import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed
from scipy.spatial import KDTree
from zlib_ng import gzip_ng, zlib_ng

from benchmarks.commands import cost
from paradigms.analysis.imaging.images import Mask
from testbed import planted_similarity, planted_study
from testbed.planted_strategies import drawn_values

SHAPE, AFFINE = (97, 115, 97), np.diag([2.0, 2, 2, 1])
_DIFFERENT_VOLUMES = 100


def brain() -> Mask:
    """An ellipsoid of 230,000 voxels."""
    offsets = (np.indices(SHAPE).T - np.divide(SHAPE, 2)) / np.multiply(SHAPE, 0.37)
    return np.asarray(np.linalg.norm(offsets, axis=-1).T < 1)


def write_image(path: Path, volumes: int, tr_s: float) -> None:
    """Packing takes long, so the volumes are drawn from a few that are each packed once."""
    rng, inside = np.random.default_rng(0), brain()
    mean, sd = np.where(inside, rng.uniform(6000, 12000, SHAPE), 100), np.where(inside, 200, 50)
    drawn = (abs(rng.normal(mean, sd)).astype(np.float32) for _ in range(_DIFFERENT_VOLUMES))
    packed = [zlib_ng.compress(volume.tobytes("F"), 2, wbits=31) for volume in drawn]
    header = nibabel.Nifti1Image(np.zeros((1,) * 4, np.float32), AFFINE).header
    header.set_data_shape((*SHAPE, volumes))
    header.set_zooms((2, 2, 2, tr_s))
    header.set_xyzt_units("mm", "sec")
    header.set_data_offset(352)
    with path.open("wb") as file:
        file.write(zlib_ng.compress(header.binaryblock + bytes(4), wbits=31))
        file.writelines(packed[place] for place in rng.integers(len(packed), size=volumes))


def write_atlas(path: Path, regions: int, most_mm: float) -> Path:
    """Each voxel of the brain belongs to the nearest of some centres, if that is near enough."""
    voxels, labels = np.argwhere(inside := brain()), np.zeros(SHAPE, np.int16)
    apart, nearest = KDTree(np.random.default_rng(0).choice(voxels, regions, False)).query(voxels)
    labels[inside] = (nearest + 1) * (2 * apart <= most_mm)
    nibabel.Nifti1Image(labels, AFFINE).to_filename(path)
    return path


def _sequential(root: Path, subject: str) -> None:
    planted_study.write_visit(root, subject, planted_study.walk_visit(subject))


def _rulememory(root: Path, subject: str) -> None:
    rng = np.random.default_rng(int(subject))
    planted_similarity.write_person(root, subject, drawn_values("M0", rng), 0, 0, rng)
    for small in root.rglob("*_bold.nii"):
        small.unlink()


# What writes a person's tables, the TR, and the regions with their reach in mm.
STUDIES: dict[str, tuple[Callable[[Path, str], None], float, int, float]] = {
    "decode": (_sequential, 0.6, 4, 12),
    "similarity": (_rulememory, 1.0, 360, np.inf),
}


def write_study(root: Path, analysis: str, people: int) -> tuple[Path, list[Path]]:
    """Returns the atlas and the images."""
    write_tables, tr_s, regions, most_mm = STUDIES[analysis]
    for number in range(1, people + 1):
        write_tables(root, str(number))
    tables = sorted(root.glob("sub-*/func/*_events.tsv"))
    last_s = max(pd.read_csv(table, sep="\t")["onset"].max() for table in tables)
    write_image(first := root / "image.nii.gz", int((last_s + 10) / tr_s), tr_s)
    images = []
    for table in tables:
        name = table.name.replace("events.tsv", "space-MNI_desc-preproc_bold.nii.gz")
        folder = root / "derivatives" / "fmriprep" / table.parent.relative_to(root)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).hardlink_to(first)
        images.append(folder / name)
    return write_atlas(root / "atlas.nii.gz", regions, most_mm), images


def _unpack(path: Path) -> int:
    buffer = bytearray(2**18)
    with gzip_ng.open(path) as file:  # type: ignore[no-untyped-call]
        return sum(iter(lambda: file.readinto(buffer), 0))


def measure(root: Path, analysis: str, people: int) -> dict[str, float]:
    atlas, images = write_study(root, analysis, people)
    began_s, cores = time.perf_counter(), cpu_count()
    sizes = Parallel(cores, prefer="threads")(delayed(_unpack)(images[0]) for _ in range(cores))
    limit_s = (time.perf_counter() - began_s) * len(images) / cores
    found = cost("analyze", analysis, root, "--mask", atlas, "--jobs", cores)
    return found | {
        "people": people,
        "unpacked_gb": round(sizes[0] * len(images) / 1e9, 1),
        "limit_s": round(limit_s, 1),
        "times_the_limit": round(found["took_s"] / limit_s, 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(STUDIES))
    parser.add_argument("--people", type=int, default=2)
    asked = parser.parse_args()
    if unknown := set(asked.names) - STUDIES.keys():
        parser.error(f"there is no analysis {', '.join(sorted(unknown))}")
    for name in asked.names or STUDIES:
        with TemporaryDirectory() as folder:
            print(name, json.dumps(measure(Path(folder), name, asked.people)), flush=True)


if __name__ == "__main__":
    main()
