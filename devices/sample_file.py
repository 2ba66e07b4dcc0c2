"""A file of samples beside a journal: a signature, then records of a fixed size."""

import os
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from labfiles.errors import BadInput
from labfiles.saving import sync_folder

Samples = NDArray[np.void]
SYNC_S = 2.0  # how often a recording is put on the disk


class SampleFile:
    """A file that is being recorded. A thread waits for the disk, so that sampling never does."""

    def __init__(self, path: Path, signature: bytes) -> None:
        self.crc32 = 0  # of the records that were written
        self._file = path.open("wb", buffering=0)
        self._write(signature)
        self._disk = ThreadPoolExecutor(1)
        self._syncing = self._disk.submit(sync_folder, path.parent)

    def append(self, samples: Samples) -> None:
        self._write(data := samples.tobytes())
        self.crc32 = zlib.crc32(data, self.crc32)

    def start_sync(self) -> None:
        """Start a sync, unless the last one is under way. Raises if that one failed."""
        if self._syncing.done():
            self._syncing.result()
            self._syncing = self._disk.submit(os.fsync, self._file.fileno())

    def close(self, *, durable: bool = True) -> None:
        """Close the file. With `durable`, return only when all is on the disk."""
        with self._file:
            self._disk.shutdown()
            if durable:
                os.fsync(self._file.fileno())

    def _write(self, data: bytes) -> None:
        while data:  # a filling disk takes a part, and refuses the rest
            data = data[self._file.write(data) :]


def read_records(path: Path, signature: bytes, record: np.dtype[np.void]) -> Samples:
    """All whole records; a crash may have cut the last one short."""
    data = np.fromfile(path, np.uint8)  # NumPy gets its memory faster than `bytes` does
    if not signature.startswith(data[: len(signature)].tobytes()):
        raise BadInput(
            f"{path} is damaged, or is a file of a later release.",
            "Restore it from a copy, or upgrade pavctl.",
        )
    body = data.data[len(signature) :]
    return np.frombuffer(body, record, len(body) // record.itemsize)
