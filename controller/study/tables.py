"""A study's tables as DataFrames."""

import copy
import gzip
import os
import warnings
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from controller.export.report.wording import count, some
from controller.export.summary import Table
from controller.study.status import StudyStatus
from controller.study.visits import VisitEntry
from labfiles.errors import BadInput
from labfiles.layout import parse_tsv

_LABELS = {
    "subject": "string", "session": "string", "task": "string", "phase": "string",
    "run": "Int64", "attempt": "Int64",
}  # fmt: skip
_EYE_COLUMNS = ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"]
_Part = tuple[VisitEntry, Table]


class Study:
    """Everybody in a dataset, with those who are excluded. `pavctl.load` makes one.

    `visits` has a row for each visit. `events`, `behaviour`, `doses` and `stimuli` start with
    `subject`, `session`, `task`, `phase`, `run` and `attempt`; the exported tables' own follow.
    """

    def __init__(self, status: StudyStatus) -> None:
        self._status = status
        self.root: Path = status.out
        self.visits: pd.DataFrame = _labelled(pd.DataFrame(map(status.row, status.visits)))
        self.events: pd.DataFrame = self._stack("events")
        self.behaviour: pd.DataFrame = self._stack("behaviour")
        self.doses: pd.DataFrame = self._stack("doses")
        self.stimuli: pd.DataFrame = self._stack("stimuli")

    def __repr__(self) -> str:
        people = self._status.people
        return (
            f"<Study of {self.root}: {count(len(self.visits), 'visit')} of "
            f"{count(len(people), 'person', 'people')}, "
            f"{len(people.keys() & self._status.exclusions.keys())} of them excluded>"
        )

    def without_excluded(self) -> "Study":
        """The same study with only the people whom the analyses take."""
        study, left_out = copy.copy(self), list(self._status.exclusions)
        kept = [visit for visit in self._status.visits if visit.subject not in left_out]
        study._status = replace(self._status, visits=kept)
        for name, table in vars(self).items():
            if isinstance(table, pd.DataFrame):
                setattr(study, name, table[~table["subject"].isin(left_out)].reset_index(drop=True))
        return study

    def pupil(
        self,
        subject: str,
        run: int = 1,
        *,
        session: str | None = None,
        task: str | None = None,
        phase: str | None = None,
        eye: int = 1,
    ) -> pd.DataFrame:
        """One run's gaze and pupil samples, read now. `timestamp` is on the clock of its events.

        Give `session`, `task` or `phase` if the person has several runs with that number. A run
        that broke off and went on has each `attempt`, with a time zero of its own.
        """
        name = str(subject).removeprefix("sub-")
        if name not in (people := self._status.people):
            raise BadInput(f"The study has no subject {subject!r}.", f"It has {some([*people])}.")
        asked = {"run": run, "session": session and str(session).removeprefix("ses-")}
        asked |= {"task": task, "phase": phase, "eye": eye}
        theirs = list(_parts(people[name], "pupil"))
        found = [
            part
            for part in theirs
            if all(asked[key] in (None, value) for key, value in _address(part).items())
        ]
        if len(choices := _choices(found)) != 1:
            which = f"{len(choices)} such recordings" if choices else "no such recording"
            listed = "; ".join(choices or _choices(theirs))
            raise BadInput(f"sub-{name} has {which}.", listed and f"Ask for one of: {listed}.")
        frames = [self._samples(part).assign(attempt=part[1].attempt) for part in found]
        return pd.concat(frames, ignore_index=True)

    def _samples(self, part: _Part) -> pd.DataFrame:
        try:
            return parse_tsv(gzip.decompress(self._read(part)), names=_EYE_COLUMNS, dtype=float)
        except (OSError, EOFError, ValueError, zlib.error) as error:
            raise BadInput(
                f"{self.root / part[1].path} is damaged ({error}).",
                "Move it away, and run `pavctl export`.",
            ) from None

    def _read(self, part: _Part) -> bytes:
        try:
            return part[0].read(self.root, part[1].path)
        except OSError as error:
            raise BadInput(
                f"{error.filename} cannot be read ({error.strerror}).",
                "Restore it, or run `pavctl export`. Then load the study again.",
            ) from None

    def _stack(self, kind: str) -> pd.DataFrame:
        """Tables with the same headings are parsed together: a call of pandas for each is slow."""
        parts = list(_parts(self._status.visits, kind))
        alike: dict[bytes, list[bytes]] = {}
        for index, part in enumerate(parts):
            headings, *rows = self._read(part).removeprefix(b"\xef\xbb\xbf").splitlines() or [b""]
            if any(row.count(b"\t") != headings.count(b"\t") for row in rows if row):
                raise BadInput(
                    f"{self.root / part[1].path} has rows that do not fit its headings.",
                    "Move it away, and run `pavctl export`.",
                )
            alike.setdefault(headings, []).extend(b"%d\t%s" % (index, row) for row in rows if row)
        frames = [
            parse_tsv(
                b"\n".join([b" \t" + headings, *rows]), index_col=0, encoding_errors="replace"
            )
            for headings, rows in alike.items()
            if rows
        ]
        cells = pd.concat(frames).sort_index(kind="stable") if frames else pd.DataFrame()
        labels = _labelled(pd.DataFrame(map(_labels, parts), columns=list(_LABELS)))
        labels = labels.loc[cells.index].reset_index(drop=True)
        cells = cells.reset_index(drop=True)
        if frames and parts[0][1].attempt is None:  # one table spans the visit
            for label, column in (("phase", "phase"), ("run", "number"), ("attempt", "attempt")):
                labels[label] = cells.pop(column)
        cells = cells.rename(columns={name: f"paradigm_{name}" for name in _LABELS})
        return pd.concat([_labelled(labels), cells], axis="columns")


def load(folder: str | os.PathLike[str]) -> Study:
    """Read a dataset's tables, and change nothing in it.

    It warns of each visit that is running, damaged or not up to date in the export.
    """
    status = StudyStatus.read(Path(folder).expanduser().absolute())
    for words, names in status.problems_by_words.items():
        warnings.warn(f"{some(names)}: {words}", stacklevel=2)
    return Study(status)


def _parts(visits: Iterable[VisitEntry], kind: str) -> Iterator[_Part]:
    for visit in visits:
        tables = visit.summary.tables if visit.summary else ()
        yield from ((visit, table) for table in tables if table.kind == kind)


def _labels(part: _Part) -> tuple[str | int | None, ...]:
    visit, table = part
    return visit.subject, visit.session, visit.task, table.phase, table.run, table.attempt


def _address(part: _Part) -> Mapping[str, object]:
    visit, table = part
    where = {"session": visit.session, "task": visit.task, "phase": table.phase, "eye": table.eye}
    return {"run": table.run or 1, **where}


def _choices(parts: Sequence[_Part]) -> list[str]:
    """The arguments of `pupil` that pick each part, with only those that tell them apart."""
    addresses = [_address(part) for part in parts]
    keys = [
        key
        for key in (addresses[0] if addresses else ())
        if key == "run" or len({one[key] for one in addresses}) > 1
    ]
    return list(dict.fromkeys(", ".join(f"{k}={one[k]!r}" for k in keys) for one in addresses))


def _labelled(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype({name: kind for name, kind in _LABELS.items() if name in table})
