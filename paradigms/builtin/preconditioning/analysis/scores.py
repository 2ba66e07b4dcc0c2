"""A lab's own scores: per person, such as a face memory test, or per picture, such as MemNet's."""

import re
from pathlib import Path, PureWindowsPath

import pandas as pd

from labfiles.errors import BadInput
from labfiles.tables import MissingHeadings, Row, read_table
from paradigms.analysis.results import Finding
from paradigms.analysis.stats.statistics import correlation
from paradigms.builtin.preconditioning.analysis.bias import KINDS
from paradigms.builtin.preconditioning.faces import parse_face
from paradigms.media.pictures import SUFFIXES, picture_name

_PERSON = ("participant_id", "participant", "subject")
_PICTURE = ("image", "stim_file", "face")
_DATE = re.compile(r"\d{1,4}([-/. ])(\d\d?|[^\W\d]{3,})\1\d{1,4}(?!\d)")


def correlate(
    path: Path, rows: pd.DataFrame, everyone: list[str], notes: list[str]
) -> list[Finding]:
    """Every column of numbers in the table against each kind of bias."""
    key, table = _read(path)
    per_person = key in _PERSON
    unit = "subject" if per_person else "plus_face"
    names = [_person(row[key], everyone) if per_person else _face(row[key]) for row in table]
    seen: set[str] = set()
    for index, name in enumerate(names):
        if not name:
            raise table[index].error(key, "the cell is empty. Fill it in, or delete the row.")
        if name in seen:
            raise table[index].error(key, f"{name!r} comes twice. Keep one row.")
        seen.add(name)
    wanted = sorted(set(rows[unit]))
    lacking = [name for name in wanted if name not in seen]
    if lacking == wanted:
        raise BadInput(f"{path}: no {key} matches the dataset's, which are like {wanted[0]!r}.")
    if lacking:
        notes.append(f"A table of scores has no row for {', '.join(lacking):.200}.")

    columns = [column for column in table[0].cells if column != key and _numeric(table, column)]
    if not columns:
        raise BadInput(f"{path} has no column of numbers beside {key}. Add the scores.")
    findings = []
    for column in columns:
        values = [None if row.is_missing(column) else row.number(column) for row in table]
        scores = pd.Series(values, names, dtype=float)
        for kind, label in KINDS.items():
            bias = rows[rows["kind"] == kind].groupby(unit)["bias"].mean()
            name = f"{label} bias with {column} (r)"
            findings.append(correlation(name, bias, scores.reindex(bias.index)))
    return findings


def _read(path: Path) -> tuple[str, list[Row]]:
    problems = []
    for key in (*_PERSON, *_PICTURE):
        try:
            return key, read_table(path, [key])
        except MissingHeadings as error:
            problems.append(error)
    raise BadInput(f"{problems[0]} For scores of pictures, head that column image.")


def _numeric(table: list[Row], column: str) -> bool:
    """A column that is mostly numbers is read strictly, so that a slip in it is not passed over."""
    cells = [row[column] for row in table if not row.is_missing(column)]
    numbers = [c for c in cells if c.lstrip("+-−.,")[:1].isdigit() and not _DATE.match(c)]
    return 2 * len(numbers) > len(cells)


def _person(typed: str, everyone: list[str]) -> str:
    """A spreadsheet turns 01 into 1, which is taken for 01 if nobody else could be meant."""
    name = typed[4:] if typed.lower().startswith("sub-") else typed
    alike = [one for one in everyone if one.lower().lstrip("0") == name.lower().lstrip("0")]
    return alike[0] if len(alike) == 1 else name


def _face(typed: str) -> str:
    path = PureWindowsPath(typed)  # which takes either kind of slash
    face = parse_face(picture_name(path.stem if path.suffix.lower() in SUFFIXES else path.name))
    return face.name if face else typed
