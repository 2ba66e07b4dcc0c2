"""The format of the file of eye samples that lies beside a journal."""

import struct
from pathlib import Path

import numpy as np

from devices.sample_file import Samples, read_records

RECORD = struct.Struct("<dfff")  # the same as SAMPLE
SIGNATURE = b"pavctl eye v1\n"
# Gaze is in pixels from the top left of the screen. What the tracker lost is NaN.
SAMPLE = np.dtype([("tracker_ms", "<f8"), ("x", "<f4"), ("y", "<f4"), ("pupil", "<f4")])


def read_samples(path: Path) -> Samples:
    return read_records(path, SIGNATURE, SAMPLE)
