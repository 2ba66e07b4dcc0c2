"""A lab's own scores: per person, such as a face memory test, or per picture, such as MemNet's."""

import re
from collections.abc import Mapping, Sequence
from math import nan
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import pandas as pd

from labfiles.errors import BadInput
from labfiles.tables import MissingHeadings, Row, column_key, heading_key, read_table
from paradigms.analysis.stats.statistics import correlation
from paradigms.builtin.preconditioning.analysis.bias import KINDS
from paradigms.builtin.preconditioning.analysis.effects import Tests
from paradigms.builtin.preconditioning.analysis.tables import published_face
from paradigms.builtin.preconditioning.faces import parse_face
from paradigms.media.pictures import SUFFIXES, picture_name

_PERSON = ("participant_id", "participant", "subject")
_PICTURE = ("image", "stim_file", "face")
_DATE = re.compile(r"\d{1,4}([-/. ])(\d\d?|[^\W\d]{3,})\1\d{1,4}(?!\d)")
_DATE_WORDS = {"date", "dob", "born", "birthday", "timestamp"}
_DATE_SERIALS = (25_569, 73_051)  # what a spreadsheet stores for the years 1970 to 2100


class Score(NamedTuple):
    name: str
    per_person: bool
    values: "pd.Series[float]"
    """By subject, or by picture."""


def correlate(tests: Tests, scores: Sequence[Score], rows: pd.DataFrame) -> None:
    """Each score against each kind of choice. A face's views are alike, so they count once."""
    for name, per_person, values in scores:
        for kind, label in KINDS.items():
            own = rows[rows["kind"] == kind]
            means = own.groupby("subject" if per_person else "plus_face")[tests.measure].mean()
            pairs = pd.DataFrame({"choice": means, "score": values.reindex(means.index)}).dropna()
            if not (per_person or tests.as_published):
                pairs = pairs.groupby(pairs.index.map(_identity)).mean()
            title = f"{label} {tests.measure} with {name} (r)"
            tests.add(correlation(title, pairs["choice"], pairs["score"]), "choice_with_a_score")


def read_scores(
    paths: Sequence[Path],
    chosen: Sequence[str],
    rows: pd.DataFrame,
    everyone: list[str],
    aliases: Mapping[str, str],
    notes: list[str],
) -> list[Score]:
    """The `chosen` columns of these tables, or else all that hold numbers and no dates."""
    tables = [(path, *_read(path)) for path in paths]
    keys = [key for _, _, table in tables for row in table[:1] for key in row.cells]
    for name in chosen:
        if not any(column_key(name, [key], "") == key for key in keys):
            raise BadInput(
                f"No table of scores has a column {name!r}.", f"They have: {', '.join(keys):.300}."
            )
    return [
        score for one in tables for score in _scores(*one, chosen, rows, everyone, aliases, notes)
    ]


def _scores(
    path: Path,
    key: str,
    table: list[Row],
    chosen: Sequence[str],
    rows: pd.DataFrame,
    everyone: list[str],
    aliases: Mapping[str, str],
    notes: list[str],
) -> list[Score]:
    per_person = key in _PERSON
    unit = "subject" if per_person else "plus_face"
    names = [
        _person(row[key], everyone) if per_person else _face(row[key], aliases) for row in table
    ]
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

    others = [column for column in table[0].cells if column != key]
    picked = [column_key(name, others, str(path)) for name in chosen]
    columns = [one for one in others if (one in picked if chosen else _numeric(table, one))]
    scores = [Score(one, per_person, pd.Series(_numbers(table, one), names)) for one in columns]
    used = [one for one in scores if chosen or not _is_date(one)]
    if not used:
        raise BadInput(
            f"{path} has no column {'that was chosen' if chosen else 'of numbers'} beside {key}.",
            "Add the scores, or name their column with --score-column.",
        )
    note = f"The scores used are: {', '.join(one.name for one in used)}."
    if dates := [one.name for one in scores if not chosen and _is_date(one)]:
        note += f" Left out as dates: {', '.join(dates)}."
    notes.append(note + ("" if chosen else " Choose with --score-column."))
    return used


def _numbers(table: list[Row], column: str) -> list[float]:
    return [nan if row.is_placeholder(column) else row.number(column) for row in table]


def _is_date(score: Score) -> bool:
    named = _DATE_WORDS.intersection(heading_key(score.name).split("_"))
    return bool(named or score.values.dropna().between(*_DATE_SERIALS).all())


def _identity(picture: str) -> str:
    return picture.rpartition("_")[0] or picture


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
    cells = [row[column] for row in table if not row.is_placeholder(column)]
    numbers = [c for c in cells if c.lstrip("+-−.,")[:1].isdigit() and not _DATE.match(c)]
    return 2 * len(numbers) > len(cells)


def _person(typed: str, everyone: list[str]) -> str:
    """A spreadsheet turns 01 into 1, which is taken for 01 if nobody else could be meant."""
    name = typed[4:] if typed.lower().startswith("sub-") else typed
    alike = [one for one in everyone if one.lower().lstrip("0") == name.lower().lstrip("0")]
    return alike[0] if len(alike) == 1 else name


def _face(typed: str, aliases: Mapping[str, str]) -> str:
    """A face's name in the tables, whether the lab gives its file's name or the published one."""
    path = PureWindowsPath(typed)  # which takes either kind of slash
    face = parse_face(picture_name(path.stem if path.suffix.lower() in SUFFIXES else path.name))
    return published_face(aliases, face.name) if face else typed
