"""Reading the rows of a BIDS recording, which may be millions."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from gzip import BadGzipFile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from zlib_ng import gzip_ng, zlib_ng

from labfiles.errors import BadInput
from labfiles.layout import parse_tsv
from paradigms.analysis.workers import Workers

Array = NDArray[np.float64]
_DAMAGE: tuple[Any, ...] = (ValueError, EOFError, zlib_ng.error, BadGzipFile)
_BLOCK_BYTES = 2**21
_THREADS = 2  # pandas parses without holding Python's lock


def read_samples(path: Path, columns: list[str], wanted: list[str]) -> Array:
    """Wanted column × row. One that is not among the file's `columns` is NaN."""
    # Room for more rows than such a file usually has. It takes memory only as it is filled.
    values, count = np.empty((len(wanted), path.stat().st_size // 4)), 0
    try:
        packed = gzip_ng.open(path)  # type: ignore[no-untyped-call]
        with packed as file, ThreadPoolExecutor(_THREADS) as pool:
            blocks = iter(lambda: file.read(_BLOCK_BYTES) + file.readline(), b"")
            tasks = (partial(_parsed, one, columns, wanted) for one in blocks)
            for rows in Workers(pool).results(tasks):
                if (end := count + len(rows)) > values.shape[1]:
                    full, values = values[:, :count], np.empty((len(wanted), 2 * end))
                    values[:, :count] = full
                values[:, count:end], count = rows.T, end
    except _DAMAGE as error:
        raise BadInput(
            f"{path} cannot be read: {str(error).strip()}.",
            "It must be gzipped, with tabs between numbers and no header. Export it again.",
        ) from None
    return values[:, :count]


def _parsed(lines: bytes, columns: list[str], wanted: list[str]) -> Array:
    try:
        table = parse_tsv(lines, header=None, keep_default_na=True)
    except pd.errors.EmptyDataError:
        return np.empty((0, len(wanted)))
    if (found := table.shape[1]) != len(columns):
        raise ValueError(f"it has {found} columns and its sidecar {len(columns)}")
    table.columns = pd.Index(columns)
    return table.filter(wanted).reindex(columns=wanted).to_numpy(float)


def sample_numbers(timestamps: Array) -> NDArray[np.intp]:
    """Each row's, which jumps where the timestamps show that rows are lacking."""
    steps = np.diff(timestamps)
    if not (steps > 0).any() or steps.max() <= 1.5 * steps.min():
        return np.arange(len(timestamps))
    # Stamps may be rounded more coarsely than the samples are spaced, so the step is a mean.
    gap = steps > 1.5 * np.quantile(steps[steps > 0], 0.9, method="lower")
    usual = steps[~gap & (steps >= 0)].mean()
    return np.concatenate([[0], np.cumsum(np.where(gap, np.rint(steps / usual), 1))]).astype(
        np.intp
    )
