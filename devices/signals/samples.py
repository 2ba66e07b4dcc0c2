"""The format of the file of a signal's samples that lies beside a journal."""

import numpy as np

SIGNATURE = b"pavctl signal v1\n"
SAMPLE = np.dtype([("t", "<f8"), ("value", "<f8")])  # `t` is a clock time; a lost value is NaN
