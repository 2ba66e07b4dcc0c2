"""BIDS tables and sidecars, as bytes that are the same every time."""

import functools
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from paradigms.plan.steps import Cell

Row = Mapping[str, Cell]
Array = NDArray[np.float64]
Floats = NDArray[np.floating]
Words = NDArray[np.uint64]  # eight characters each
Files = dict[str, bytes]  # by path from the top of the dataset

_GZIP = 31  # this gzip header has no date and no name
_CHUNK_ROWS = 20_000  # so that they stay in the processor's cache


def columns_of(rows: Sequence[Row], first: Sequence[str] = ()) -> list[str]:
    """The columns in `first`, then all others in order of appearance."""
    return list(dict.fromkeys([*first, *(name for row in rows for name in row)]))


def to_tsv(rows: Sequence[Row], first: Sequence[str] = ()) -> bytes:
    columns = columns_of(rows, first)
    return _lines([columns, *([row.get(name) for name in columns] for row in rows)])


def to_json(content: Mapping[str, object]) -> bytes:
    return (json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode()


def rows_gz(rows: Iterable[Sequence[Cell]]) -> bytes:
    return _gzipped([_lines(rows)])


def numbers_gz(columns: Sequence[tuple[Floats, int]]) -> bytes:
    """Columns of (values, decimals). Formatting millions of rows one by one takes seconds."""
    endings = "\t" * (len(columns) - 1) + "\n"

    def chunk(start: int) -> bytes:
        words = [
            word
            for (values, decimals), ending in zip(columns, endings, strict=True)
            for word in _words(values[start : start + _CHUNK_ROWS], decimals, ending)
        ]
        return np.stack(words, axis=1).tobytes().translate(None, b"\0")

    return _gzipped(map(chunk, range(0, len(columns[0][0]), _CHUNK_ROWS)))


def _gzipped(parts: Iterable[bytes]) -> bytes:
    # Without a dictionary, ISA-L's output depends on its address in memory once in 10,000 times.
    # No table holds zero bytes, so none refers to this one.
    packer = isal_zlib.compressobj(1, wbits=_GZIP, zdict=bytes(8))
    with ThreadPoolExecutor(1) as other_core:  # packs a part while the next one is made
        return b"".join([*other_core.map(packer.compress, parts), packer.flush()])


def _words(values: Floats, decimals: int, ending: str) -> list[Words]:
    """The values as text, from the left: an array for each four digits."""
    size = np.abs(values, dtype=np.float64)
    unknown = np.flatnonzero(~(size < 10.0 ** (18 - decimals)))  # the rest fit a 64-bit integer
    size[unknown] = 0
    left = whole = np.rint(size * 10.0**decimals).astype(np.int64)
    *lower, highest = range(0, max(len(str(whole.max())), decimals + 1), 4)
    words = []
    for place in lower:
        rest = left // 10_000
        digits = left - 10_000 * (rest - (rest > 0))
        words.append(_four_digits(place, decimals, ending).take(digits))
        left = rest
    words.append(_four_digits(highest, decimals, ending).take(left))
    negative = np.flatnonzero(values < 0)
    words[-1][negative[whole[negative] > 0]] |= ord("-")
    for word in words:
        word[unknown] = 0
    words[0][unknown] = int.from_bytes(f"n/a{ending}".encode(), "little")
    return words[::-1]


@functools.cache
def _four_digits(place: int, decimals: int, ending: str) -> Words:
    """The text of 0 to 9,999 from that place up, and then the same with leading zeros.

    Each has eight bytes. Zero bytes are padding, and the first is left for a sign.
    """
    numbers = np.arange(20_000)
    characters: list[NDArray[np.int64] | int] = [0]
    for power in (3, 2, 1, 0):
        shown = (numbers >= 10**power) | (place + power <= decimals)
        characters.append((numbers // 10**power % 10 + ord("0")) * shown)
        characters += [ord(".")] * (0 < decimals == place + power)
    characters += [ord(ending)] * (place == 0)
    return np.asarray(sum(one << 8 * at for at, one in enumerate(characters)), "<u8")


def _lines(rows: Iterable[Sequence[Cell]]) -> bytes:
    return "".join("\t".join(map(cell, row)) + "\n" for row in rows).encode()


def cell(value: Cell) -> str:
    if isinstance(value, float):
        return repr(float(f"{value:.10g}") + 0.0) if math.isfinite(value) else "n/a"
    if isinstance(value, int):
        return str(int(value))
    return _text_cell(value or "")


@functools.lru_cache(4096)
def _text_cell(value: str) -> str:
    text = " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", value).replace('"', "'").split())
    # A spreadsheet would run this as a formula.
    return "'" + text if re.match(r"[=@]|[-+].*[^\d.]", text) else text or "n/a"
