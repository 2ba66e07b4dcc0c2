"""The rows of a task's events or behaviour tables, whatever their columns, and picking from them.

Cells stay text, with "" for a missing one, until `numbers` is asked for a column.
"""

import operator
import re
from collections.abc import Iterable, Sequence
from math import nan
from pathlib import Path

import pandas as pd

from labfiles import bids
from labfiles.errors import BadInput
from labfiles.tables import MissingHeadings, Row, column_key, heading_key, read_table
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.reading.participants import read_participants
from paradigms.analysis.stats.conditions import Design
from paradigms.plan.dropped import DROPPED
from paradigms.plan.steps import STATUS_COLUMNS

# No heading can start with "_", so these two cannot be a paradigm's.
FILE, SOURCE = "_file", "_source"
_FILTER = re.compile(r"([^<>=!]+)(<=|>=|!=|==?|<|>)(.+)", re.DOTALL)
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MOST_LISTED = 40


def event_rows(dataset: Dataset, notes: list[str]) -> pd.DataFrame:
    """The events of every scan or phase that counts. An output that was dropped is no event."""
    tables = []
    for subject in dataset.subjects:
        parts = dataset.before_breaks(subject)
        notes += dataset.unfinished_note(subject, used=len(parts))
        tables += [(subject, path) for path in [*parts, *dataset.files(subject, "events.tsv")]]
    rows = joined(dataset, tables, ["onset"])
    if "trial_type" not in rows:
        rows["trial_type"] = ""
    statuses = rows.filter(STATUS_COLUMNS)
    return rows[statuses.ne(DROPPED).all(axis=1)]


def behaviour_rows(dataset: Dataset) -> pd.DataFrame:
    """The behaviour tables, without the answers that were asked again."""
    tables = [(one, path) for one in dataset.subjects for path in dataset.files(one, "beh.tsv")]
    return joined(dataset, tables, [])


def joined(
    dataset: Dataset, tables: Sequence[tuple[str, Path]], required: Sequence[str]
) -> pd.DataFrame:
    """Each row also gets what its file's name and participants.tsv say, unless it has that."""
    people, records = read_participants(dataset.root), []
    read = [(subject, path, _read(path, required)) for subject, path in tables]
    # Headings that one table tells apart only by their spelling are kept apart in all tables.
    firsts = [row for _, _, rows in read for row in rows[:1]]
    alike = {heading_key(key) for row in firsts for key in row.cells if key != heading_key(key)}
    for subject, path, table in read:
        own = people.get(subject)
        about = {key: own[key] for key in own.cells if not own.is_missing(key)} if own else {}
        about.pop("participant_id", None)
        about |= {
            "session": bids.entities(path).get("ses", ""),
            "phase": dataset.phase_of(path),
            "run": "" if (run := dataset.run_of(path)) is None else str(run),
        }
        about = {key: text for key, text in about.items() if text}
        headings = table[0].headings if table else {}
        names = [text if key in alike else key for key, text in headings.items()]
        origin = {"subject": subject, FILE: str(path)}
        for row in table:
            cells = dict(zip(names, row.texts(), strict=True))
            records.append({**about, **cells, **origin, SOURCE: row})
    rows = pd.DataFrame(records) if records else pd.DataFrame(columns=["subject", *required])
    return rows.fillna("")


def _read(path: Path, required: Sequence[str]) -> list[Row]:
    try:  # a known heading also tells which separator a spreadsheet has saved it with
        return read_table(path, required or ["trial"])
    except MissingHeadings:
        return read_table(path, required)


def columns_of(rows: pd.DataFrame) -> list[str]:
    """The columns that hold something in these rows."""
    return sorted(name for name in rows.columns if name[0] != "_" and rows[name].ne("").any())


def listed(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - _MOST_LISTED} more" if len(every) > _MOST_LISTED else ""
    return ", ".join(every[:_MOST_LISTED]) + more or "none"


def key_of(rows: pd.DataFrame, name: str) -> str:
    """The column that `name` stands for, whether or not the rows have it."""
    return column_key(name, [key for key in rows.columns if key[0] != "_"], "these tables")


def column(rows: pd.DataFrame, name: str, of: str) -> str:
    """The column that `name` stands for. `of` says what the rows are, for the error."""
    key = key_of(rows, name)
    if key not in rows or rows[key].eq("").all():
        raise BadInput(
            f"There is no column '{name}' in {of}.", f"There are: {listed(columns_of(rows))}."
        )
    return key


def numbers(rows: pd.DataFrame, name: str) -> "pd.Series[float]":
    """A cell that is no number is refused, by its file and row."""
    values = pd.to_numeric(rows[name], errors="coerce").astype(float)
    for index in rows.index[rows[name].ne("") & ~values.abs().lt(float("inf"))]:
        source = rows[SOURCE][index]
        if source.is_missing(name):  # the cell comes from elsewhere, such as the file's name
            raise BadInput(f"{name} is {rows[name][index]!r}.", "Choose a column of numbers.")
        # `none` may be a count of 0 as well as a gap, so it is refused. `number` reads commas.
        gap = source.is_placeholder(name) and source[name] != "none"
        values[index] = nan if gap else source.number(name)
    return values


def typed(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows for a lab's own analysis: numbers where a column holds only those, else text."""
    table = rows.drop(columns=[FILE, SOURCE], errors="ignore").replace("", nan)
    for name in table.columns.difference(["subject", "session"]):
        values = pd.to_numeric(table[name], errors="coerce")
        unread = table[name][values.isna()].dropna()
        if unread.empty or (values.count() and unread.isin(("NaN", "nan", "NA", "None")).all()):
            table[name] = values
    return table.reset_index(drop=True)


def of_events(rows: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The rows of these events, or those without a name.

    A column that they leave empty is filled in from their trial.
    """
    present = sorted(set(rows["trial_type"]) - {""})
    for name in names:
        if name not in present:
            raise BadInput(f"There is no event '{name}'.", f"The events are: {listed(present)}.")
    chosen = rows[rows["trial_type"].isin(names or [""])].copy()
    if "trial" in rows:
        lacking = [name for name in columns_of(rows) if chosen[name].eq("").all()]
        in_trials = rows[rows["trial"] != ""]
        trials = in_trials[lacking].replace("", nan).groupby([in_trials[FILE], in_trials["trial"]])
        for name in lacking:
            if trials[name].nunique().max() == 1:  # otherwise it belongs to single events
                chosen[name] = trials[name].transform("first").reindex(chosen.index).fillna("")
    return chosen


def matching(
    rows: pd.DataFrame, filters: Sequence[str], of: str
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The rows that pass every filter, and by column the values that one listed, in its order."""
    kept, orders = pd.Series(True, rows.index), {}
    for text in filters:
        if not (parts := _FILTER.fullmatch(text.strip())):
            raise BadInput(
                f"'{text}' is no filter.", "Write COLUMN=A, COLUMN=A,B, COLUMN!=A or COLUMN>=3."
            )
        name, sign, value = column(rows, parts[1], of), parts[2], parts[3].strip()
        if sign in _ORDERINGS:
            kept &= _ORDERINGS[sign](numbers(rows, name), _limit(text, value))
            continue
        cells = labels(rows[name])
        typed_values = [value] if cells.eq(value).any() else value.split(",")
        wanted = [_value_of(cells, one.strip(), name) for one in typed_values]
        kept &= cells.isin(wanted) != (sign == "!=")
        if sign != "!=":
            orders[name] = wanted
    if not kept.any():
        raise BadInput(f"No row of {of} has {' and '.join(filters)}.", "Filter less.")
    return rows[kept], orders


def labels(cells: "pd.Series[str]") -> "pd.Series[str]":
    """The cells as names of conditions, in which 1.0 is 1."""
    return cells.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)


def _value_of(cells: "pd.Series[str]", typed_value: str, name: str) -> str:
    value = "" if typed_value == "n/a" else labels(pd.Series([typed_value]))[0]
    if not cells.eq(value).any():
        present = listed(one or "n/a" for one in sorted(set(cells)))
        raise BadInput(f"{name} is never '{typed_value}'.", f"Its values are: {present}.")
    return value


def _limit(text: str, value: str) -> float:
    try:
        return float(value)
    except ValueError:
        raise BadInput(f"'{text}' compares with no number.", "Write it as in trial>=3.") from None


def in_conditions(
    rows: pd.DataFrame, by: Sequence[str], filters: Sequence[str], of: str, notes: list[str]
) -> tuple[pd.DataFrame, Design]:
    """The rows that pass the filters and have a value in each of the columns `by`."""
    names = list(dict.fromkeys(column(rows, name, of) for name in by))
    if "subject" in names:
        raise BadInput("People are no conditions.", "Analyse one person with --subject.")
    rows, orders = matching(rows, filters, of)
    rows = rows.assign(**{name: labels(rows[name]) for name in names})
    whole = rows[rows[names].ne("").all(axis=1)]
    if whole.empty:
        raise BadInput(
            f"No row of {of} has {' and '.join([*names, *filters])} together.",
            f"The rows that pass the filters have: {listed(columns_of(rows))}.",
        )
    if len(whole) < len(rows):
        notes.append(
            f"{len(rows) - len(whole)} rows have no {' or '.join(names)}, and are left out."
        )
    if "phase" in names and "phase" not in orders and "run" in whole:  # in the visit's order
        first_runs = pd.to_numeric(whole["run"], errors="coerce").groupby(whole["phase"]).min()
        orders["phase"] = list(first_runs.fillna(0).sort_values(kind="stable").index)
    return whole, Design.of(whole, names, orders)


def absence_notes(dataset: Dataset, rows: pd.DataFrame) -> list[str]:
    present = set(rows["subject"])
    return [f"sub-{one} has no such rows." for one in dataset.subjects if one not in present]
