"""Trial lists as labs save them: CSV, TSV or xlsx."""

import functools
import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from labfiles.errors import BadInput
from labfiles.tables import Row, heading_key, read_any_table, read_table
from paradigms.plan.files import LARGEST_MB, PlanFiles, current_files
from paradigms.plan.steps import Cell

MOST_ROWS = 20_000
# As spreadsheets write a truth value. Left as text, FALSE would count as true in a plan.
_TRUTHS = dict.fromkeys(("true", "wahr", "vrai", "verdadero", "vero", "waar"), 1)
_TRUTHS |= dict.fromkeys(("false", "falsch", "faux", "falso", "onwaar"), 0)
_NUMBER = re.compile(r"[-+−]?(?!0\d)(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d{1,2})?", re.I)
_FORMULA_ERROR = re.compile(r"#[A-Z/0]+[!?]|Err:\d+")
_NO = ("no", "nein", "non", "nee", "none")
_TOTALS = ("total", "sum", "summe", "gesamt", "mean", "average", "mittelwert")


class _No(str):
    """The word as it was typed. It counts as false, so `if row["shock"]` gives none for "no"."""

    def __bool__(self) -> bool:
        return False


class TrialRow(dict[str, Any]):
    """A row by its headings as they are typed. `row["iti_s"]` also finds `ITI (s)`."""

    def __missing__(self, name: str) -> Any:
        if heading := self._heading(name):
            return self[heading]
        raise KeyError(f"the list has no column {name}, only {', '.join(self)}")

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or bool(self._heading(name))

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def _heading(self, name: object) -> str | None:
        fitting = [one for one in self if _key(one) == _key(str(name))]
        return fitting[0] if len(fitting) == 1 else None


_key = functools.lru_cache(1024)(heading_key)


def read_trials(path: str | os.PathLike[str]) -> list[dict[str, Any]]:
    """The rows of a table, as dictionaries by heading. The file is stored with the visit.

    A cell that is a number gives one, TRUE and FALSE give 1 and 0, and an empty one gives None.
    A relative path starts at the paradigm's folder.
    """
    return [TrialRow(row) for row in _typed(Path(path), _content(Path(path)))]


def list_rows(path: Path, required: Sequence[str]) -> list[Row]:
    """The same file as `read_trials` reads, for a caller that names rows in its errors."""
    return _rows(path, _content(path), tuple(required))


def cell_of(row: Row, column: str) -> Cell:
    text = row[column]
    if row.is_missing(column):
        return None
    if _FORMULA_ERROR.fullmatch(text):
        raise row.error(column, f"its formula gives {text}. Correct it.")
    plain, unit = unicodedata.normalize("NFKC", text), column.rpartition("_")[2]
    if unit in ("s", "ml") and _NUMBER.fullmatch(plain.removesuffix(unit).rstrip()):
        number = row.number(column, unit=unit)
        return int(number) if plain.isdigit() else number
    if _NUMBER.fullmatch(plain) and len(plain) < 25:
        number = row.number(column)
        return int(plain.replace("−", "-")) if plain.lstrip("-+−").isdigit() else number
    return _No(text) if text.casefold() in _NO else _TRUTHS.get(text.casefold(), str(text))


def _content(path: Path) -> bytes:
    return (current_files() or PlanFiles()).table(path)


@functools.lru_cache(64)
def _rows(path: Path, content: bytes, required: tuple[str, ...] = ()) -> list[Row]:
    if required:
        rows = read_table(path, required, limit_mb=LARGEST_MB, content=content)
    else:
        rows = read_any_table(path, content, limit_mb=LARGEST_MB)
    if rows and all(key.endswith(f"_{_key(cell)}") for key, cell in rows[0].cells.items() if cell):
        del rows[0]  # it only repeats the headings' units
    if rows and _key(next(cells := iter(rows[-1].cells.values()))) in _TOTALS and not all(cells):
        raise rows[-1].error(next(iter(rows[-1].cells)), "this is no trial. Delete the row.")
    if not rows:
        raise BadInput(f"{path} has no rows below its headings.", "Give each trial a row.")
    if len(rows) > MOST_ROWS:
        raise BadInput(f"{path} has over {MOST_ROWS} rows.", "Is it the right file?")
    return rows


@functools.lru_cache(64)  # a plan is walked many times
def _typed(path: Path, content: bytes) -> list[dict[str, Cell]]:
    rows = _rows(path, content)
    columns = {str(heading): _column(rows, key) for key, heading in rows[0].headings.items()}
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def _column(rows: Sequence[Row], key: str) -> list[Cell]:
    """A column's values. Among numbers, `NA`, `NaN` and `-` are missing values too.

    Among words they count as false, and so does `n` in a column of `y` and `n`.
    """
    cells = [cell_of(row, key) for row in rows]
    given = [None if row.is_placeholder(key) else c for row, c in zip(rows, cells, strict=True)]
    kinds = {isinstance(cell, str) for cell in given if cell is not None}
    if kinds == {False}:
        return given
    yes_or_no = {str(cell).casefold() for cell in given if cell} <= {"y", "yes", "j", "n"}
    return [
        _No(cell) if isinstance(cell, str) and (not kept or (yes_or_no and cell in "nN")) else cell
        for cell, kept in zip(cells, given, strict=True)
    ]
