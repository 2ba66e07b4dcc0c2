"""The converted BOLD images in a dataset, read as far as pairing needs."""

import gzip
import hashlib
import re
import struct
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from controller.export.images.pairing import Image
from labfiles import bids
from labfiles.errors import BadInput

# Files that differ only in these come from one acquisition.
_WITHIN_SCAN = ("rec", "echo", "part", "chunk")
_SAME_SCAN_S = 15.0
# By the size with which a header begins: where its `dim` array is, and of which type.
_NIFTI = {348: (40, "8h"), 540: (16, "8q")}
_DIGEST_BYTES = 2**18


def bold_files(func: Path) -> list[Path]:
    return sorted([*func.glob("sub-*_bold.nii"), *func.glob("sub-*_bold.nii.gz")])


def scan_name(path: Path, without: tuple[str, ...] = _WITHIN_SCAN) -> str:
    """The name that all files of one acquisition share."""
    return "_".join(p for p in path.name.split("_")[:-1] if p.partition("-")[0] not in without)


def read_images(out: Path, files: list[Path]) -> list[Image]:
    """One for each acquisition among these files of one folder."""
    scans = defaultdict(list)
    for path in files:
        scans[scan_name(path)].append(path)
    return [_image(out, paths) for paths in scans.values()]


def _image(out: Path, paths: list[Path]) -> Image:
    first, sidecars = paths[0], [bids.sidecar(path, out) for path in paths]
    times_s = [t for one in sidecars if (t := _time_of_day_s(one)) is not None]
    if times_s and max(times_s) - min(times_s) > _SAME_SCAN_S:
        raise BadInput(
            f"{', '.join(path.name for path in paths)} are named as one scan, and were acquired "
            "at different times.",
            "Give each scan a run number of its own.",
        )
    # The console lists a single-band reference as a series too, so its number may be the one noted.
    references = [p for p in first.parent.glob("*_sbref.json") if scan_name(p) == scan_name(first)]
    series = (str(one.get("SeriesNumber")) for one in [*sidecars, *map(bids.read_json, references)])
    # A table's name can say `rec`, and then applies to that reconstruction alone.
    names = {scan_name(path, _WITHIN_SCAN[1:]) for path in paths}
    name = names.pop() if len(names) == 1 else scan_name(first)
    return Image(
        f"{first.parent.relative_to(out).as_posix()}/{name}",
        min((count for path in paths if (count := count_volumes(path)) is not None), default=None),
        bids.number(sidecars[0], "RepetitionTime", first),
        frozenset(int(number) for number in series if number.isdecimal()),
        min(times_s, default=None),
        bids.run_number(first),
        bids.entities(first).get("task", ""),
        _digest(first),
    )


def _time_of_day_s(sidecar: dict[str, Any]) -> float | None:
    """dcm2niix may write seconds with one digit, as in 09:05:7.500000. Midnight is a blank."""
    text = str(sidecar.get("AcquisitionTime") or sidecar.get("AcquisitionDateTime"))
    found = re.search(r"(\d\d?):(\d\d?):(\d\d?(?:\.\d+)?)", text)
    return (found and 3600 * int(found[1]) + 60 * int(found[2]) + float(found[3])) or None


def _first_bytes(path: Path, count: int) -> bytes:
    """The file's first bytes, unpacked. Empty if it cannot be read."""
    opener = gzip.open if path.suffix == ".gz" else open
    with suppress(OSError, EOFError, zlib.error), opener(path, "rb") as file:
        return file.read(count)
    return b""


def _digest(path: Path) -> str | None:
    """A digest of the image's first voxels. The header is left out, since tools rewrite it."""
    voxels = _first_bytes(path, _DIGEST_BYTES)[max(_NIFTI) :]
    return hashlib.sha256(voxels).hexdigest()[:16] if voxels else None


def count_volumes(path: Path) -> int | None:
    """The number of volumes in a NIfTI-1 or NIfTI-2 header.

    None without one, as when git-annex has the content.
    """
    header = _first_bytes(path, max(_NIFTI))
    with suppress(struct.error):
        for order in "<>":
            if layout := _NIFTI.get(struct.unpack_from(f"{order}i", header)[0]):
                dim = struct.unpack_from(order + layout[1], header, layout[0])
                return int(dim[4]) if dim[0] >= 4 else 1
    return None
