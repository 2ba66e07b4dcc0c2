"""The cells of a delimited text file or a workbook, before any is known to be a heading."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from labfiles.errors import BadInput
from labfiles.text import MEGABYTE, decoded, read_bytes

MAX_ROWS = 1_000_000
WORKBOOK = b"PK\x03\x04"  # how an xlsx file begins
_MAX_COLUMNS = 1000
_UNPACKED_FACTOR = 10  # how far a workbook may outgrow the size limit when unzipped
_NOT_CALCULATED = re.compile(rb'fullCalcOnLoad="(1|true)"')  # until a spreadsheet program saves it
_SEPARATORS = "\t;,| "

Line = tuple[int, list[str]]  # the row number that an editor or spreadsheet shows, and the cells


class Stored(str):
    """A workbook's number cell. Its decimal point is ours, so it is never in doubt."""


class Uncomputed(str):
    """A workbook's formula that was saved without its result, as scripts do."""


@dataclass(frozen=True)
class Grid:
    lines: Iterator[Line]
    sheet: str = ""
    separator: str = ""


def read_grids(path: Path, limit_mb: float, content: bytes | None = None) -> list[Grid]:
    """Each way to read the file: one per sheet, or one per separator that it may use."""
    data = read_bytes(path, limit_mb) if content is None else content
    if data.startswith(WORKBOOK):
        return _sheets(path, data, limit_mb)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadInput(f"{path} is an old or locked Excel file. Save it as .xlsx or CSV.")
    text = decoded(data, path)
    declared = re.match(r'"?sep=(.)', text, re.I)
    separators = declared[1] if declared else _SEPARATORS
    return [Grid(_split(path, text, mark), separator=mark) for mark in separators]


def _split(path: Path, text: str, separator: str) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    lines, number = text.split("\n"), 1
    try:
        for cells in reader:
            if "\n" in "".join(cells):  # an open quote would silently swallow the rows below
                whole = "\n".join(lines[number - 1 : reader.line_num])
                if whole.count('"') % 2 or _swallows_rows(cells, separator):
                    raise csv.Error
            yield number, [cell.strip() for cell in cells]
            number = reader.line_num + 1
    except csv.Error:
        raise BadInput(
            f'{path}, row {number}: a quote (") is not closed, or a cell is far too long. '
            "Correct that row."
        ) from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether a cell holds what looks like a further row, as two ditto marks bring about."""
    further = (line for cell in cells for line in cell.split("\n")[1:])
    return any(
        line[:1].isdigit() and line.count(separator) >= max(len(cells) - 1, 1) for line in further
    )


def _sheets(path: Path, data: bytes, limit_mb: float) -> list[Grid]:
    too_large = BadInput(f"{path} is too large a workbook. Save the table alone, as CSV.")
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        if (
            sum(part.file_size for part in archive.infolist())
            > _UNPACKED_FACTOR * limit_mb * MEGABYTE
        ):
            raise too_large
        about = (archive.read(name) for name in archive.namelist() if name.endswith("workbook.xml"))
        scripted = any(map(_NOT_CALCULATED.search, about))
        grids = []
        with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
            books = (_worksheets(data, results=True), _worksheets(data, results=False))
            for sheet, formulas in zip(*books, strict=True):
                lines = []
                for number, row in enumerate(zip(sheet.rows, formulas.rows, strict=True), 1):
                    if number > 2 * MAX_ROWS:
                        raise too_large
                    cells = islice(zip(*row, strict=True), _MAX_COLUMNS)
                    if texts := [_as_text(cell, typed, scripted) for cell, typed in cells]:
                        lines.append((number, texts))
                grids.append(Grid(iter(lines), sheet=sheet.title))
        return grids
    except BadInput:
        raise
    except Exception:  # a damaged archive can fail in the zip, XML or workbook layer
        raise BadInput(f"{path} cannot be read as a workbook. Save it as .xlsx or CSV.") from None


def _worksheets(data: bytes, *, results: bool) -> list[Any]:
    """A workbook's sheets, whose formulas give their stored `results` or else their text."""
    import openpyxl

    sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=results).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs store a wrong size
    return list(sheets)


def _as_text(cell: Any, typed: Any, scripted: bool) -> str:
    value = cell.value
    # A result of "" is stored as a text. XlsxWriter stores 0 for a result that it does not know.
    unknown = cell.data_type != "str" if value is None else scripted and value == 0
    if typed.data_type == "f" and unknown:
        return Uncomputed(typed.value if isinstance(typed.value, str) else "=")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Stored(f"{value:.15g}")
    return "" if value is None else str(value).strip()
