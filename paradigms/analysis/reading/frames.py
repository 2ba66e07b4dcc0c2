"""Tables as data frames: those that pavctl or fMRIPrep wrote, and those from other software."""

from collections.abc import Mapping, Sequence
from math import inf, nan
from pathlib import Path

import pandas as pd

from labfiles.errors import BadInput
from labfiles.tables import Row, read_table

Kind = type[float] | type[str] | tuple[str, ...] | Mapping[str, float]
"""A column holds numbers, text, one of some words, or words that stand for numbers."""

FLAG: Kind = {"0": 0, "1": 1, "false": 0, "true": 1, "no": 0, "yes": 1}


def read_frame(
    path: Path, columns: Mapping[str, Kind], optional: Sequence[str] = ()
) -> pd.DataFrame:
    """These columns of a table that a spreadsheet may have saved, indexed by row number.

    `n/a` is NaN among numbers and "" among text.
    """
    rows = read_table(path, [name for name in columns if name not in optional])
    cells = {name: [_cell(row, name, kind) for row in rows] for name, kind in columns.items()}
    return pd.DataFrame(cells, index=[row.row_number for row in rows])


def numbers_in(path: Path, cells: "pd.Series[str]") -> "pd.Series[float]":
    """A column of `read_tsv` as numbers, with NaN for `n/a`."""
    values = pd.to_numeric(cells, errors="coerce").astype(float)
    faulty = ~(values.abs() < inf) & ~cells.isin(["n/a", ""])
    refuse_rows(path, faulty, f"{cells.name} is not a number. Correct it.")
    return values


def refuse_rows(path: Path, faulty: "pd.Series[bool]", problem: str) -> None:
    """Name the first row that is at fault, if any is."""
    if faulty.any():
        raise BadInput(f"{path}, row {faulty.idxmax()}: {problem}")


def _cell(row: Row, column: str, kind: Kind) -> str | float:
    if row.is_missing(column) or (kind is not str and row.is_placeholder(column)):
        return "" if kind is str or isinstance(kind, tuple) else nan
    if isinstance(kind, type):
        return row.number(column) if kind is float else str(row[column])
    for word in kind:
        if word.casefold() == row[column].casefold():
            return float(kind[word]) if isinstance(kind, Mapping) else word
    if isinstance(kind, Mapping) and row[column][0].isdigit():
        value = row.number(column)  # such as 1.0, from a table that also holds n/a
        if value in kind.values():
            return value
    raise row.error(column, f"{row[column]!r} is not one of {', '.join(kind)}. Correct it.")
