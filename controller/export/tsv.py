"""BIDS tables and sidecars, as bytes that are the same every time."""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

from paradigms.plan.steps import Cell

Row = Mapping[str, Cell]
Array = NDArray[np.float64]
Floats = NDArray[np.floating]
Files = dict[str, bytes]  # by path from the top of the dataset

_GZIP = 31  # zlib's gzip header has no date and no name
_CHUNK_ROWS = 10_000  # so that they stay in the processor's cache


def columns_of(rows: Sequence[Row], first: Sequence[str] = ()) -> list[str]:
    """The columns in `first`, then all others in order of appearance."""
    return list(dict.fromkeys([*first, *(name for row in rows for name in row)]))


def to_tsv(rows: Sequence[Row], first: Sequence[str] = ()) -> bytes:
    columns = columns_of(rows, first)
    return _lines([columns, *([row.get(name) for name in columns] for row in rows)])


def to_json(content: Mapping[str, object]) -> bytes:
    return (json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode()


def rows_gz(rows: Iterable[Sequence[Cell]]) -> bytes:
    return zlib_ng.compress(_lines(rows), wbits=_GZIP)


def numbers_gz(columns: Sequence[tuple[Floats, int]]) -> bytes:
    """Columns of (values, decimals). Formatting millions of rows one by one takes seconds."""
    packer, parts = zlib_ng.compressobj(2, wbits=_GZIP), []
    for start in range(0, len(columns[0][0]), _CHUNK_ROWS):
        chunk = slice(start, start + _CHUNK_ROWS)
        text = np.hstack([_digits(values[chunk], decimals) for values, decimals in columns])
        text[:, -1] = ord("\n")
        parts.append(packer.compress(text[text != 0].tobytes()))
    return b"".join([*parts, packer.flush()])


def _digits(values: Floats, decimals: int) -> NDArray[np.uint8]:
    """A row of characters for each value, ending in a tab. Zero bytes are padding."""
    values = values.astype(np.float64, copy=False)
    known = np.abs(values) < 10.0 ** (18 - decimals)  # its digits fit a 64-bit integer
    left = np.rint(np.where(known, np.abs(values), 0) * 10.0**decimals).astype(np.int64)
    places = max(len(str(left.max())), decimals + 1)
    text = np.zeros((places + 3, len(values)), np.uint8)
    text[0, (values < 0) & (left > 0)] = ord("-")
    text[-2 - decimals] = ord(".") if decimals else 0
    for place in range(places):
        rest = left // 10
        digit = left - 10 * rest + ord("0")
        text[-2 - place - (place >= decimals)] = digit * (left > 0) if place > decimals else digit
        left = rest
    text[:, ~known] = 0
    text[:3, ~known] = np.frombuffer(b"n/a", np.uint8)[:, None]
    text[-1] = ord("\t")
    return text.T


def _lines(rows: Iterable[Sequence[Cell]]) -> bytes:
    return "".join("\t".join(map(cell, row)) + "\n" for row in rows).encode()


def cell(value: Cell) -> str:
    if isinstance(value, float):
        return repr(float(f"{value:.10g}") + 0.0) if math.isfinite(value) else "n/a"
    if isinstance(value, int):
        return str(int(value))
    text = " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", value or "").replace('"', "'").split())
    # A spreadsheet would run this as a formula.
    return "'" + text if re.match(r"[=@]|[-+].*[^\d.]", text) else text or "n/a"
