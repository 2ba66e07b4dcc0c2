"""The one reader for tables as labs save them: CSV, TSV or xlsx, from any locale.

    for row in read_table(path, ["name", "mass_g"]):
        row["name"], row.number("mass_g", unit="g", low=0), row.row_number

Headings are compared by `heading_key`, so `Mass (g)` is `mass_g`. Headings of one table that would
share a key, such as `A` and `a`, are told apart by their spelling. Cells stay text as typed.
"""

import math
import re
import statistics
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import count, islice
from pathlib import Path

from labfiles.errors import BadInput
from labfiles.grids import MAX_ROWS, Grid, Stored, Uncomputed, read_grids
from labfiles.numbers import decimal_marks, parse_number

_HEADER_WITHIN_ROWS = 100
_MISSING = {"", "n/a", "#n/a"}
_PLACEHOLDERS = {*_MISSING, "na", "nan", "null", "none", "-", "–"}
_DASHES = re.compile("[−–]")
# A dash between two words, with or without spaces, only parts them. Any other is a minus.
_PARTING_DASH = re.compile(r"(?<=[^\W_])-+(?=[^\W_])|(?<=\s)-+(?=\s)")


class MissingHeadings(BadInput):
    """No row of the file holds the headings that are needed."""


@dataclass
class _Sheet:
    """What the rows of one table share."""

    name: str
    columns: list[str]
    required: list[str]
    separator: str
    headings: list[str]
    cells: list[list[str]] = field(default_factory=list)
    _keys: dict[str, str] = field(default_factory=dict)
    _marks: dict[str, set[str]] = field(default_factory=dict)

    def key(self, name: str) -> str:
        """The key of the column that `name` stands for. Refuses a name that fits several."""
        if name not in self._keys:
            self._keys[name] = column_key(name, self.columns, self.name)
        return self._keys[name]

    @cached_property
    def unambiguous_keys(self) -> list[str]:
        return [self.key(column) for column in dict.fromkeys(self.columns) if column]

    def marks(self, column: str) -> set[str]:
        """The decimal marks in this column, or failing that in the required ones."""
        others = self.required or filter(None, self.columns)
        return self._marks_in(column) or set().union(*map(self._marks_in, others))

    def _marks_in(self, column: str) -> set[str]:
        if column not in self._marks:
            index = self.columns.index(column)
            texts = {row[index] for row in self.cells if not isinstance(row[index], Stored)}
            self._marks[column] = decimal_marks(texts)
        return self._marks[column]


@dataclass(frozen=True)
class Row:
    row_number: int  # as an editor or spreadsheet shows it
    cells: dict[str, str]  # by heading key, in the file's order
    _sheet: _Sheet = field(repr=False, compare=False)

    def __getitem__(self, column: str) -> str:
        """The cell's text; empty if the table has no such column."""
        return self.cells.get(self._sheet.key(column), "")

    @property
    def headings(self) -> dict[str, str]:
        """Each heading as it was typed, by its key in `cells`."""
        pairs = zip(self._sheet.columns, self._sheet.headings, strict=True)
        return {key: heading for key, heading in pairs if key}

    def is_missing(self, column: str) -> bool:
        """Whether the cell is empty or `n/a`. Any other text may name something, as `none` does."""
        return self[column].casefold() in _MISSING

    def texts(self) -> list[str]:
        """Each cell in the order of `headings`, and empty if it is missing."""
        cells = (self.cells[key] for key in self._sheet.unambiguous_keys)
        return ["" if text.casefold() in _MISSING else text for text in cells]

    def is_placeholder(self, column: str) -> bool:
        """Where a number or a set word belongs: whether it is missing, `NaN`, `-` or the like."""
        return self[column].casefold() in _PLACEHOLDERS

    def number(
        self, column: str, *, unit: str = "", low: float = -math.inf, high: float = math.inf
    ) -> float:
        """The cell as a finite number in `unit`, from `low` to `high`.

        A number without a unit has the one that ends its heading, as in `Mass (mg)`.
        """
        text = self[column]
        if not text:
            raise self.error(column, "the cell is empty. Fill it in, or delete the row.")
        marks = {"."} if isinstance(text, Stored) else self._sheet.marks(self._sheet.key(column))
        if not marks and "," in text and self._sheet.separator == ";":
            marks = {","}  # spreadsheets turn to semicolons where the comma is the decimal mark
        try:
            value = parse_number(text, unit, marks, heading_key(column).rpartition("_")[2])
        except BadInput as error:
            raise self.error(column, str(error)) from None
        if not low <= value <= high:
            bound = f"at least {low:g}" if value < low else f"at most {high:g}"
            limit = f"{bound} {unit}".strip()
            raise self.error(column, f"{text!r} is impossible: it must be {limit}. Correct it.")
        return value

    def error(self, column: str, problem: str) -> BadInput:
        """An error to raise, which names the file, this row and the column."""
        return BadInput(f"{self._sheet.name}, row {self.row_number}, column {column}: {problem}")


@lru_cache(maxsize=4096)
def heading_key(heading: str) -> str:
    """A heading without its case, spacing and brackets. Signs stay, as in `cs+` and `cs-`."""
    plain = _DASHES.sub("-", unicodedata.normalize("NFKC", heading).casefold())
    return re.sub(r"(?:[^\w+<>-]|_)+", "_", _PARTING_DASH.sub("_", plain)).strip("_")


def column_key(name: str, keys: Sequence[str], where: str) -> str:
    """Which of a table's keys `name` stands for; its `heading_key` if none. It never guesses."""
    key = heading_key(name)
    fitting = [one for one in keys if one == name] or [k for k in keys if heading_key(k) == key]
    if key and len(fitting) > 1:
        if len(set(fitting)) == 1:
            raise BadInput(f"{where} has two columns called {fitting[0]}.", "Rename one.")
        spellings = " and ".join(map(repr, fitting))
        raise BadInput(f"In {where}, {name!r} fits {spellings}.", "Spell it as one of them.")
    return fitting[0] if fitting else key


def read_table(
    path: Path,
    required_columns: Iterable[str],
    *,
    limit_mb: float = 20,
    content: bytes | None = None,
) -> list[Row]:
    """The rows below the first one that holds all the required headings. Blank rows are dropped.

    `content` stands in for the file's.
    """
    required = [heading_key(column) for column in required_columns]
    found: list[tuple[Grid, list[str]]] = []
    nearest: list[tuple[tuple[int, bool, int], list[str]]] = []
    for grid in read_grids(path, limit_mb, content):
        headings = _best_header(grid, required)
        if headings and not _lacking(headings, required):
            found.append((grid, headings))
            if not grid.sheet:  # the others are the same text, split at less likely separators
                break
        # Headings often hold spaces, so any other separator that parts them is the likelier.
        parted = len(headings) > 1 and grid.separator != " "
        nearest.append(((-len(_lacking(headings, required)), parted, len(headings)), headings))
    if not found:
        raise _no_header(path, max(nearest, default=((), []))[1], required)
    if len(found) > 1 and found[0][0].sheet:
        names = " and ".join(repr(grid.sheet) for grid, _ in found)
        raise BadInput(f"{path}: sheets {names} each hold such a table. Save one of them alone.")
    return _rows(path, *found[0], required)


def read_any_table(path: Path, content: bytes, *, limit_mb: float = 20) -> list[Row]:
    """`read_table` where no heading is known. Of the ways to read the file, the widest is taken."""
    grids = read_grids(path, limit_mb, content)
    spaced = path.suffix.lower() not in (".csv", ".tsv")
    found = [_likely_header(grid) if spaced or grid.separator != " " else [] for grid in grids]
    if not (headings := max(found, key=lambda cells: sum(map(bool, cells)), default=[])):
        raise MissingHeadings(f"{path} holds no table.", "It needs a row of headings.")
    grid = read_grids(path, limit_mb, content)[found.index(headings)]
    next(cells for _, cells in grid.lines if cells == headings)
    return _rows(path, grid, headings, [])


def _likely_header(grid: Grid) -> list[str]:
    """The first row that is as wide as most, which a title is not. Empty if that is no header."""
    filled = (c for _, c in grid.lines if any(c) and not c[0].startswith(("# ", "sep=")))
    try:
        rows = list(islice(filled, _HEADER_WITHIN_ROWS))
    except BadInput:
        if grid.separator == ",":  # else the file may only be split at the wrong separator
            raise
        return []
    if not rows:
        return []
    widths = [max(index for index, cell in enumerate(cells, 1) if cell) for cells in rows]
    usual = statistics.median_high(widths)
    at = next(index for index, width in enumerate(widths) if width >= usual)
    numbers = sum(not re.search(r"[^\W\d]", cell) for cell in rows[at] if cell)
    ragged = grid.separator == " " and len(set(widths[at:])) > 1
    return [] if ragged or 2 * numbers > widths[at] else rows[at]


def _lacking(headings: Sequence[str], required: Sequence[str]) -> list[str]:
    keys = {_squashed(heading) for heading in headings}
    return [column for column in required if _squashed(column) not in keys]


def _squashed(heading: str) -> str:
    return heading_key(heading).replace("_", "")


def _best_header(grid: Grid, required: Sequence[str]) -> list[str]:
    """Read up to the header and return it; without one, the row that came nearest."""
    best: list[str] = []
    best_score = (0, 0)
    filled = (cells for _, cells in grid.lines if any(cells))
    try:
        for cells in islice(filled, _HEADER_WITHIN_ROWS):
            if not (lacking := _lacking(cells, required)):
                return cells
            # Below a title come the headings, which are more cells and no numbers.
            score = (-len(lacking), sum(cell[:1].isalpha() for cell in cells))
            if not best or score > best_score:
                best, best_score = cells, score
    except BadInput:  # split at the wrong separator, a sound file can look broken
        pass
    return best


def _no_header(path: Path, nearest: Sequence[str], required: Sequence[str]) -> BadInput:
    remedy = f"It needs a row with the headings {', '.join(required)}."
    if not nearest:
        return MissingHeadings(f"{path} holds no table.", remedy)
    lacking = " or ".join(_lacking(nearest, required))
    found = ", ".join(repr(name) if " " in name else name for name in nearest if name)
    return MissingHeadings(f"{path} has no column {lacking} (found: {found:.200}).", remedy)


def _rows(path: Path, grid: Grid, headings: list[str], required: list[str]) -> list[Row]:
    spelt = {_squashed(column): column for column in required}
    columns = [spelt.get(_squashed(heading), heading_key(heading)) for heading in headings]
    name = f"{path}, sheet {grid.sheet!r}" if grid.sheet else str(path)
    counts = Counter(columns)
    for column in required:
        if counts[column] > 1:
            raise BadInput(f"{name} has two columns called {column}. Rename one.")
    columns = [
        heading if key and counts[key] > 1 else key
        for key, heading in zip(columns, headings, strict=True)
    ]
    sheet = _Sheet(name, columns, required, grid.separator, headings)
    places = {column: columns.index(column) for column in columns if column}
    rows: list[Row] = []
    _refuse_uncomputed(f"{name}, row of headings", map(str, count(1)), headings)
    for number, cells in grid.lines:
        if grid.sheet:
            _refuse_uncomputed(f"{name}, row {number}", columns, cells)
        remark = bool(cells) and cells[0].startswith("# ") and not grid.sheet
        if not any(cells) or cells == headings or remark:
            continue
        if not rows and _repeats_units(cells, columns):
            continue
        if grid.separator and any(cells[len(columns) :]):
            hint = "Save it with semicolons if its numbers have decimal commas, or give"
            raise BadInput(
                f"{sheet.name}, row {number}, column {len(columns) + 1}: there are more cells "
                f"than headings. {hint if grid.separator == ',' else 'Give'} each column a heading."
            )
        if len(rows) == MAX_ROWS:
            raise BadInput(f"{sheet.name} has over {MAX_ROWS} rows. Is it the right file?")
        cells += [""] * (len(columns) - len(cells))
        sheet.cells.append(cells)
        rows.append(Row(number, {column: cells[at] for column, at in places.items()}, sheet))
    return rows


def _refuse_uncomputed(row: str, columns: Iterable[str], cells: Sequence[str]) -> None:
    """Read as empty or as 0, such a cell could silently cost a trial its shock or its dose."""
    for column, cell in zip(columns, cells, strict=False):
        if column and isinstance(cell, Uncomputed):
            raise BadInput(
                f"{row}, column {column}: its formula was saved without a result.",
                "Have the script write values. Or open the file in a spreadsheet program, "
                "recalculate all (Excel: Ctrl+Alt+F9, LibreOffice: Ctrl+Shift+F9), and save it.",
            )


def _repeats_units(cells: Sequence[str], columns: Sequence[str]) -> bool:
    """Whether the row only says again the units that end the headings, as `g` below `mass_g`."""
    filled = [(cell, column) for cell, column in zip(cells, columns, strict=False) if cell]
    return len(filled) > 1 and all(name.endswith(f"_{heading_key(cell)}") for cell, name in filled)
