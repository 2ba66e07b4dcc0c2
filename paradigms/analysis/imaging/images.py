"""Reading preprocessed BOLD images, and the masks that go with them."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import SEEK_END
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from nibabel.filebasedimages import ImageFileError
from nibabel.openers import ImageOpener
from nibabel.spatialimages import HeaderDataError
from nibabel.volumeutils import apply_read_scaling
from nilearn.image import resample_img
from numpy.typing import NDArray
from zlib_ng import gzip_ng, zlib_ng

from labfiles import bids
from labfiles.errors import BadInput
from paradigms.analysis.reading.dataset import Dataset

Mask = NDArray[np.bool_]
MAX_REGIONS = 1000
_BLOCK_VALUES = 16_000_000
_DAMAGE: tuple[Any, ...] = (
    OSError, EOFError, ValueError, zlib.error, zlib_ng.error, ImageFileError, HeaderDataError,
)  # fmt: skip
_SECONDS = {"sec": 1.0, "msec": 1e-3, "usec": 1e-6}


@dataclass(frozen=True, eq=False)
class Grid:
    shape: tuple[int, ...]
    affine: NDArray[np.float64]

    @classmethod
    def of(cls, image: Any) -> "Grid":
        return cls(tuple(image.shape[:3]), image.affine)

    def matches(self, other: "Grid") -> bool:
        return self.shape == other.shape and np.allclose(self.affine, other.affine, atol=1e-3)

    def image(self, values: NDArray[Any]) -> Any:
        made = nibabel.Nifti1Image(values.astype(np.float32), self.affine)
        made.header.set_xyzt_units("mm")
        return made


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn what a damaged image raises into advice."""
    try:
        yield
    except _DAMAGE as error:
        cause = str(error).splitlines()[0]
        raise BadInput(
            f"{path} cannot be read as a NIfTI image ({cause}).",
            "Check the name, or copy it again.",
        ) from None


def open_image(path: Path, dimensions: int) -> Any:
    with reading(path):
        image: Any = nibabel.load(path)
    shape = image.shape if isinstance(image, nibabel.Nifti1Pair) else ()
    if dimensions == 3 and shape[3:] == (1,):
        return nibabel.squeeze_image(image)
    if len(shape) != dimensions:
        wanted = "a series of volumes" if dimensions == 4 else "a single volume"
        raise BadInput(f"{path} has the shape {shape}.", f"Give a NIfTI image of {wanted}.")
    return image


def blocks(path: Path, voxels: Mask) -> Iterator[tuple[slice, NDArray[np.float64]]]:
    """Some volumes at a time, as time × voxel, since a whole run can take 7 GB.

    Unpacking takes most of an analysis's time. So one buffer serves every volume, and only the
    stretch of it that holds the voxels is read.
    """
    places = np.ravel_multi_index(np.nonzero(voxels), voxels.shape, order="F")  # as in the file
    first = int(places.min(initial=voxels.size))
    places -= first
    with reading(path):
        image: Any = nibabel.load(path)
        stored, volumes = image.dataobj, image.shape[3]
        stretch = np.zeros(places.max(initial=-1) + 1, stored.dtype)
        step = max(1, _BLOCK_VALUES // max(len(places), 1))
        opener: Any = gzip_ng.open if stored.file_like.endswith(".gz") else ImageOpener
        with opener(stored.file_like) as file:
            for start in range(0, volumes, step):
                values = np.empty((min(step, volumes - start), len(places)))
                for volume, row in enumerate(values, start):
                    file.seek(stored.offset + (volume * voxels.size + first) * stretch.itemsize)
                    file.readinto(stretch.view(np.uint8))
                    row[:] = stretch.take(places)
                yield (
                    slice(start, start + len(values)),
                    apply_read_scaling(values, stored.slope, stored.inter),
                )
            # Going to the end also has a packed file's checksum checked.
            if file.seek(0, SEEK_END) < stored.offset + volumes * voxels.size * stretch.itemsize:
                raise EOFError("it is cut short")


def header_tr_s(image: Any) -> float | None:
    """The TR in an image's header. None for the 1 without a unit that tools write by default."""
    step, unit = float(image.header.get_zooms()[3]), image.header.get_xyzt_units()[1]
    if not step > 0 or (step == 1 and unit not in _SECONDS):
        return None
    return round(step * _SECONDS.get(unit, 1.0), 6)


def read_regions(paths: Sequence[Path], grid: Grid, notes: list[str]) -> dict[str, Mask]:
    """One region per mask, or per label of an atlas, on the images' grid."""
    regions: dict[str, Mask] = {}
    for path in paths:
        image, stem = open_image(path, 3), path.name.removesuffix(".gz").rpartition(".")[0]
        with reading(path):
            values = np.nan_to_num(image.get_fdata())
        labels = np.unique(values[values != 0])
        if len(labels) > MAX_REGIONS or (
            len(labels) > 1 and np.ptp(np.r_[0, labels - labels.round()]) > 1e-3
        ):
            raise BadInput(
                f"{path} holds fractions or intensities.", "Threshold it to make a mask."
            )
        # Each label's place stands in for it, since resampling rounds labels of eight digits.
        values = np.where(values != 0, labels.searchsorted(values) + 1.0, 0)
        if not grid.matches(Grid.of(image)):
            notes.append(f"{stem} was resampled to the images' grid; both must be in one space.")
            values = resample_img(
                Grid.of(image).image(values),
                grid.affine,
                grid.shape,
                "nearest",
                force_resample=True,
                copy_header=True,
            ).get_fdata()
        if not values.any():
            raise BadInput(
                f"{path} has no voxel inside the images.", "Is it empty, or in another space?"
            )
        values = np.ascontiguousarray(values, np.float32)
        for place, label in enumerate(labels, 1):
            name = f"{stem}-{label:.0f}" if len(labels) > 1 else stem
            if name in regions:
                raise BadInput(f"Two masks are called {name}.", "Give each once, or rename one.")
            regions[name] = values == place
    return regions


def assign_bold(
    paths: Sequence[Path], subject: str, runs: Sequence[int], dataset: Dataset | None = None
) -> dict[int, Path]:
    """Images named by the user: matched by their names, or else by their order."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise BadInput("--bold names the same file twice.", "Give one file per run.")
    for path in paths:
        if (owner := bids.entities(path).get("sub", subject)) != subject:
            raise BadInput(
                f"{path} is named for sub-{owner}, not sub-{subject}.", "Check --subject."
            )
    known = {path: bids.run_number(path) for path in paths}
    known = dataset.runs_of_images(subject, paths) if dataset else known
    for path in paths:
        if path not in known:
            raise BadInput(f"{path} is the image of an unfinished attempt.", "Leave it out.")
        if dataset and dataset.session not in (
            None,
            bids.entities(path).get("ses", dataset.session),
        ):
            raise BadInput(f"{path} is named for another session.", "Check --session.")
    named = list(known.values())
    if len(paths) == len(runs) and set(named) != set(runs):
        return dict(zip(runs, paths, strict=True))
    if len(set(named)) == len(named) and set(named) <= set(runs):
        return bids.by_run(paths, run_of=known.get)
    raise BadInput(
        f"sub-{subject} has events for runs {', '.join(map(str, runs)) or 'none'}, but --bold "
        f"names {len(paths)} files.",
        "Give one per run, in order.",
    )
