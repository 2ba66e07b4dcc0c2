"""What `physio import` keeps in sourcedata: the recorder's file, and each run's part of it.

Export reads only those parts, so it needs neither the time to parse nor bioread. Imports are only
ever added, and the later one counts.
"""

import os
import shutil
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from controller.journal.checksums import checksummed, verify
from labfiles.errors import BadInput
from labfiles.saving import save
from labfiles.settings import check_format

Values = NDArray[np.float32]
FORMAT = 1
_INDEX, _SAMPLE = "import.json", "<f4"
_REMEDY = "Restore it from a copy."


class Column(msgspec.Struct):
    """One channel during one run. Its file holds bare little-endian 32-bit floats."""

    name: str
    units: str
    rate_hz: float  # as the recorder states it
    first_sample: int  # counted from the start of the recording
    file: str
    crc32: int


class Run(msgspec.Struct):
    phase: int
    arming: int
    zero_s: float  # the run's time zero, in the recording
    stretch: float  # the recorder's seconds per scanner second
    marks_s: tuple[float, float]  # the first and last found, in the recording
    found: int
    sent: int
    residual_ms: float  # root mean square
    worst_ms: float
    columns: list[Column]


class Import(msgspec.Struct):
    """One without runs takes back all earlier imports of its `name`."""

    name: str
    file: str = ""
    sha256: str = ""
    by: Literal["markers", "pulses"] = "markers"
    sync: list[str] = []
    runs: list[Run] = []
    format: int = FORMAT


def _folders(visit: Path) -> list[Path]:
    """The index is written last, so an import that was cut short is not among them."""
    return sorted(index.parent for index in visit.glob(f"imported/physio-*/{_INDEX}"))


def standing_imports(visit: Path) -> dict[Path, Import]:
    """The visit's imports by folder, each with only the runs that no later import has replaced."""
    standing: dict[Path, Import] = {}
    for folder in _folders(visit):
        new = _read_index(folder / _INDEX)
        taken = {(run.phase, run.arming) for run in new.runs}
        for old in standing.values():
            if old.sha256 == new.sha256 or (old.name == new.name and not taken):
                old.runs = []
            elif old.name == new.name:
                old.runs = [run for run in old.runs if (run.phase, run.arming) not in taken]
        standing[folder] = new
    return {folder: one for folder, one in standing.items() if one.runs}


def _read_index(path: Path) -> Import:
    try:
        line = path.read_bytes()
        check_format(msgspec.json.decode(line, type=dict).get("format"), FORMAT, path)
        if verify(line):
            return msgspec.json.decode(line, type=Import)
        problem = "it does not fit its checksum"
    except (msgspec.DecodeError, UnicodeDecodeError, OSError) as error:
        problem = str(error)
    raise BadInput(f"{path} is damaged ({problem}).", _REMEDY)


def read_values(folder: Path, column: Column) -> Values:
    path = folder / Path(column.file).name
    try:
        content = path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path} cannot be read ({error.strerror}).", _REMEDY) from None
    if zlib.crc32(content) != column.crc32:
        raise BadInput(f"{path} is damaged: its samples do not fit their checksum.", _REMEDY)
    return np.frombuffer(content, _SAMPLE)


def checksum(values: Values) -> int:
    return zlib.crc32(values.astype(_SAMPLE, copy=False).data)


def keep_import(
    visit: Path, new: Import, original: Path | None = None, values: Sequence[Values] = ()
) -> None:
    """`values` are those of each run's columns, in order. The same import again changes nothing."""
    if new in standing_imports(visit).values():
        return
    earlier = _folders(visit)
    number = 1 + max((int(one.name.rpartition("-")[2]) for one in earlier), default=0)
    folder = visit / "imported" / f"physio-{number:03d}"
    shutil.rmtree(folder, ignore_errors=True)  # what an import that was cut short has left
    folder.mkdir(parents=True)
    if original and not _has_original(earlier, new.sha256):
        with (
            original.open("rb") as file,
            (folder / f"original{original.suffix}").open("wb") as copy,
        ):
            shutil.copyfileobj(file, copy)
            copy.flush()
            os.fsync(copy.fileno())
    for column, part in zip((c for run in new.runs for c in run.columns), values, strict=True):
        save(folder / column.file, part.astype(_SAMPLE, copy=False).tobytes(), durable=True)
    save(folder / _INDEX, checksummed(msgspec.json.encode(new)), durable=True)


def _has_original(folders: Iterable[Path], sha256: str) -> bool:
    return any(
        _read_index(one / _INDEX).sha256 == sha256 and any(one.glob("original*")) for one in folders
    )
