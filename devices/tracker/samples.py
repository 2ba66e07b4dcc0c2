"""The file of eye samples that lies beside a journal: a signature, then fixed-size records."""

import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from labfiles.errors import BadInput

RECORD = struct.Struct("<dfff")  # the same as SAMPLE
SIGNATURE = b"pavctl eye v1\n"
# Gaze is in pixels from the top left of the screen. What the tracker lost is NaN.
SAMPLE = np.dtype([("tracker_ms", "<f8"), ("x", "<f4"), ("y", "<f4"), ("pupil", "<f4")])
Samples = NDArray[np.void]


def read_samples(path: Path) -> Samples:
    """All whole records; a crash may have cut the last one short."""
    data = path.read_bytes()
    if not SIGNATURE.startswith(data[: len(SIGNATURE)]):
        raise BadInput(f"{path} is not an eye file that this pavctl reads.", "Upgrade pavctl.")
    body = memoryview(data)[len(SIGNATURE) :]
    return np.frombuffer(body, SAMPLE, len(body) // SAMPLE.itemsize)
