"""Ready-made analyses for any paradigm: the pupil, or a column of numbers, by condition.

A paradigm imports this module, also in the engine, so pandas is imported only when one runs.
"""

import re
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Literal

from labfiles.tables import heading_key
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.results import Results

if TYPE_CHECKING:
    import pandas as pd

    from paradigms.analysis.pupil.epochs import PupilMethod

Names = str | Sequence[str]
"""One name, or several."""
_LONGEST_NAME = 80


def several(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


@dataclass(frozen=True)
class PupilBy:
    """The pupil's response to events, compared across the values of some columns.

    `by` defaults to the events' names, if there are several. `where` holds filters, such as
    "oddball=0". Unless `cut` is False, each response ends at the next event.
    """

    event: Names
    by: Names = ()
    where: Names = ()
    cut: bool = True

    def __call__(self, dataset: Dataset, method: "PupilMethod | None" = None) -> Results:
        from paradigms.analysis.pupil.by_condition import analyze
        from paradigms.analysis.pupil.epochs import PupilMethod

        asked = several(self.event), several(self.by), several(self.where)
        results = analyze(dataset, *asked, self.cut, method or PupilMethod())
        results.summary["comparison"] = asdict(self)
        return results


@dataclass(frozen=True)
class ColumnBy:
    """A column of numbers, compared across the values of some other columns.

    It is read from the behaviour tables, or with `event` from those rows of the events tables.
    Several columns are stacked, and then `by` can name "column" to tell them apart.
    """

    column: Names
    by: Names = ()
    where: Names = ()
    event: Names = ()

    def __call__(self, dataset: Dataset) -> Results:
        from paradigms.analysis.column_by import analyze

        results = analyze(dataset, *map(several, (self.column, self.by, self.where, self.event)))
        results.summary["comparison"] = asdict(self)
        return results


def spans_sessions(analysis: object) -> bool:
    """Whether it compares sessions, and so may take several visits of one person."""
    by = several(analysis.by) if isinstance(analysis, PupilBy | ColumnBy) else []
    return "session" in map(heading_key, by)


def name_of(analysis: PupilBy | ColumnBy) -> str:
    """A folder's name that no other comparison has, such as pupil_event-cs_by-cue."""
    asked = asdict(analysis)
    name = "pupil" if isinstance(analysis, PupilBy) else "behaviour"
    parts = {key: several(asked.get(key, ())) for key in ("column", "event", "by", "where")}
    name += "".join(f"_{key}-{'+'.join(values)}" for key, values in parts.items() if values)
    name += "" if asked.get("cut", True) else "_uncut"
    words = [word for values in parts.values() for word in values]
    if len(name) <= _LONGEST_NAME and all(re.fullmatch(r"[a-z0-9_]+", word) for word in words):
        return name
    # Where letters have to go, or differ only in case, a checksum keeps two names apart.
    plain = re.sub(r"[^a-z0-9_+-]+", "-", name.lower())[:_LONGEST_NAME].rstrip("-")
    return f"{plain}_{zlib.crc32(ascii([name, parts]).encode()):08x}"


def read_rows(dataset: Dataset, tables: Literal["behaviour", "events"]) -> "pd.DataFrame":
    """Everyone's rows, with `subject`, and `session`, `phase` and `run` if known."""
    from paradigms.analysis.reading import rows

    if tables not in ("behaviour", "events"):
        raise ValueError(f'tables is {tables!r}, not "behaviour" or "events"')
    return rows.typed(
        rows.behaviour_rows(dataset) if tables == "behaviour" else rows.event_rows(dataset, [])
    )


def compare_rows(rows: "pd.DataFrame", column: str, by: Names = ()) -> Results:
    """The tests, tables and figure of `ColumnBy`, for any table that has a `subject` column."""
    from paradigms.analysis.column_by import compare_table

    return compare_table(rows, column, several(by))
