"""BIDS tables, as text."""

import re
from collections.abc import Mapping, Sequence

from paradigms.steps import Cell

Row = Mapping[str, Cell]


def to_tsv(rows: Sequence[Row], first: Sequence[str] = ()) -> str:
    """The columns in `first`, then all others in order of appearance."""
    columns = list(dict.fromkeys([*first, *(name for row in rows for name in row)]))
    lines = [columns, *([_cell(row.get(name)) for name in columns] for row in rows)]
    return "".join("\t".join(line) + "\n" for line in lines)


def _cell(value: Cell) -> str:
    if value is None or value != value or value == "":
        return "n/a"
    if isinstance(value, float):
        return repr(round(value, 4) + 0.0)
    if isinstance(value, int):
        return str(int(value))
    text = " ".join(value.replace('"', "'").split())
    # A spreadsheet would run this as a formula.
    return "'" + text if re.match(r"[=@]|[-+].*[^\d.]", text) else text
