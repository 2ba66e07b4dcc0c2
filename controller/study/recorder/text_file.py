"""A recording as delimited text: a row for each sample, and a column for each channel.

Its first rows tell the layout. The rest, which may be millions, is left to pandas.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from controller.export.recorder.stored import Values
from controller.study.recorder.recording import (
    Recording,
    Track,
    find_column,
    no_column,
    unique_names,
)
from labfiles.errors import BadInput
from labfiles.grids import Line, read_grids
from labfiles.numbers import decimal_marks
from labfiles.tables import heading_key
from labfiles.text import encoding_of

_HEAD_BYTES, _HEADINGS_WITHIN_ROWS, _CHUNK_ROWS = 2**16, 100, 200_000
_LOST = ["n/a", "N/A", "#N/A", "NA", "nan", "NaN", "NAN", "null", "NULL", "None", "-"]
_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,]*(e[-+]?\d+)?", re.I)
_UNITS = re.compile(r".*[(\[]([^()\[\]]+)[)\]]")
# The rows' times are ours to give, and a time stamp would tell the day of the visit.
_TIME = re.compile(
    r"((unix_?|date_?)?time(_?stamp)?|t|date|sec|seconds|min|ms|msec|millisec)(_\w{1,7})?"
)


@dataclass(frozen=True)
class _Layout:
    separator: str
    names: list[str]
    units: list[str]  # of a row below the headings, if there is one
    first_rows: list[Line]  # of samples
    sync: list[int]


def read_delimited(path: Path, rate_hz: float, sync: Sequence[str]) -> Recording:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    layout = _layout(path, head, sync)
    columns = [at for at in range(len(layout.names)) if _is_channel(layout, at)]
    parts = _read_columns(path, encoding_of(head), layout, columns)
    tracks = {}
    for at in columns:
        name, values = layout.names[at], np.concatenate(parts.pop(at))
        if at in layout.sync or np.isfinite(values).any():
            in_name = _UNITS.fullmatch(name)
            tracks[at] = Track(name, in_name[1] if in_name else layout.units[at], rate_hz, values)
    return Recording(
        list(tracks.values()),
        [tracks[at] for at in layout.sync],
        left_out=[
            name for at, name in enumerate(layout.names) if at not in tracks and _cells(layout, at)
        ],
    )


def _layout(path: Path, head: bytes, sync: Sequence[str]) -> _Layout:
    """The way to split the rows that gives the most columns of numbers."""
    if head.startswith(b"PK\x03\x04"):
        raise BadInput(f"{path} is a workbook or an archive.", "Save the recording as text.")
    splits = []
    for grid in read_grids(path, 1, head):
        lines: list[Line] = []
        with suppress(BadInput):  # the head may end inside quotes
            lines += (line for line in grid.lines if any(line[1]))
        lines = lines[:-1] if len(head) == _HEAD_BYTES else lines
        splits.append((grid.separator, [one for one in lines if not one[1][0].startswith("# ")]))
    separator, lines = max(splits, key=lambda split: _count_numbers(split[1]))
    rows = [cells for _, cells in lines]
    first = next((at for at, cells in enumerate(rows) if _are_samples(cells, rows[-1])), None)
    if first is None or first > _HEADINGS_WITHIN_ROWS:
        raise BadInput(
            f"{path} holds no columns of numbers.", "It needs a row for each sample, as text."
        )
    width = max(at for at, cell in enumerate(rows[first], 1) if cell)
    above = [cells for cells in rows[:first] if 2 * sum(map(bool, cells)) > width]
    # Without a name to go by, the headings are the nearest row that could be them.
    named = [c for c in above if any(heading_key(one) in map(heading_key, c) for one in sync)]
    named = named if not all(map(str.isdecimal, sync)) else []
    headings = next(iter(named[::-1] or [c for c in above[::-1] if not _numbers(c)]), [])
    width = len(headings) or width
    if any(rows[first][width:]):
        raise _too_wide(path)
    names = unique_names(headings + [""] * (width - len(headings)))
    places = [at for one in sync if (at := find_column(one, names)) is not None]
    if len(places) < len(sync):
        raise no_column(path, sync, names)
    below = rows[first - 1] if headings and rows[first - 1] is not headings else []
    units = [] if _numbers(below) else ["" if cell in _LOST else cell for cell in below]
    units += [""] * width
    return _Layout(separator, names, units, lines[first:], places)


def _numbers(cells: Sequence[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


def _count_numbers(lines: Sequence[Line]) -> tuple[float, int]:
    """How well the last rows are split: the share of cells that are numbers, and their count."""
    cells = [cell for _, row in lines[-20:] for cell in row if cell]
    parted = len(cells) > len(lines[-20:])
    return (_numbers(cells) / len(cells) if parted else 0.0), _numbers(cells)


def _are_samples(cells: list[str], later: list[str]) -> bool:
    """Whether a row holds samples. AcqKnowledge's counts and a setting such as `Range=` do not."""
    counts = not cells[0] and bool(later[0]) and all(map(str.isdecimal, filter(None, cells)))
    numbers, lost = _numbers(cells), sum(cell in _LOST for cell in cells)
    enough = numbers > 0 and numbers + lost > 1 and 2 * (numbers + lost) >= _numbers(later)
    return enough and not counts and not cells[0].endswith(("=", ":"))


def _cells(layout: _Layout, at: int) -> list[str]:
    """The column's first cells, apart from empty and lost ones."""
    found = (cells[at] for _, cells in layout.first_rows if at < len(cells))
    return [cell for cell in found if cell and cell not in _LOST]


def _is_channel(layout: _Layout, at: int) -> bool:
    cells = _cells(layout, at)
    is_time = _TIME.fullmatch(heading_key(layout.names[at]))
    return at in layout.sync or (2 * _numbers(cells) >= len(cells) and not is_time)


def _read_columns(
    path: Path, encoding: str | None, layout: _Layout, columns: Sequence[int]
) -> dict[int, list[Values]]:
    width, known = len(layout.names), {at: _cells(layout, at) for at in columns}
    cells = {cell for column in known.values() for cell in column}
    marks = decimal_marks(cells) or {mark for mark in ".," if any(mark in one for one in cells)}
    decimal = "," if marks == {","} else "."
    keys = [str(at) for at in range(width + 1)]  # one to spare, to notice a row that is too wide
    parts: dict[int, list[Values]] = {at: [] for at in columns}
    try:
        with pd.read_csv(
            path,
            sep=r"\s+" if layout.separator == " " else layout.separator,
            skiprows=layout.first_rows[0][0] - 1,
            names=keys,
            decimal=decimal,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=dict.fromkeys(keys, _LOST) | {keys[-1]: [""]},
            encoding=encoding,
            encoding_errors="replace",
            low_memory=False,
            chunksize=_CHUNK_ROWS,
        ) as chunks:
            for chunk in chunks:
                chunk = _sample_rows(path, chunk, layout)
                for at in columns:
                    where = f"{path}, column {layout.names[at]!r}"
                    parts[at].append(
                        _values(chunk[keys[at]], decimal, where, strict=bool(known[at]))
                    )
    except pd.errors.ParserError as error:
        raise BadInput(f"{path} is no table ({str(error).strip()}).", "Correct that row.") from None
    return parts


def _sample_rows(path: Path, chunk: pd.DataFrame, layout: _Layout) -> pd.DataFrame:
    """The chunk without rows that are empty, only remarks, or the headings again."""
    spare = pd.to_numeric(chunk.pop(str(len(layout.names))), errors="coerce")
    if not isinstance(chunk.index, pd.RangeIndex) or spare.notna().any():
        raise _too_wide(path)
    if pd.api.types.is_numeric_dtype(sync := chunk[str(layout.sync[0])]):
        return chunk
    is_remark = chunk["0"].astype(str).str.match(r"$|[^-+.,\d]") & chunk["0"].notna()
    rest_empty = chunk.iloc[:, 1:].eq("").all(axis=1)
    return chunk[~(is_remark & rest_empty) & sync.ne(layout.names[layout.sync[0]])]


def _too_wide(path: Path) -> BadInput:
    return BadInput(
        f"{path} has a row with more numbers than there are headings.",
        "Give each column a heading. With decimal commas, save it with tabs or semicolons.",
    )


def _values(column: "pd.Series[float]", decimal: str, where: str, *, strict: bool) -> Values:
    """The column as numbers.

    Unless `strict`, words count as lost: a column that begins empty may be one of comments.
    """
    if not pd.api.types.is_numeric_dtype(column):
        text = column.fillna("").astype(str).str.strip()
        plain = text.str.replace("−", "-").str.replace(decimal, ".")
        column = pd.to_numeric(plain, errors="coerce")
        if strict and len(bad := text[column.isna() & ~text.isin(["", *_LOST])]):
            raise BadInput(
                f"{where}, sample {bad.index[0] + 1}: {bad.iloc[0]!r:.40} is not a number.",
                "Correct it, or write n/a if the sample is lost.",
            )
    return column.to_numpy(np.float32)
