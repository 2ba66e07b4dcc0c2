"""Reads the exported files as a stranger would, with nothing of the product's."""

import csv
from pathlib import Path

from testbed.campaign.lab import Lab

Row = dict[str, str]
NONE = "n/a"


def read_table(path: Path) -> list[Row]:
    """Empty if there is no such file."""
    text = path.read_text("utf-8") if path.is_file() else ""
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


def folder_of(visit: str) -> Path:
    """`sub-01/ses-2` for the visit `sub-01_ses-2_task-recall`."""
    return Path(*(part for part in visit.split("_") if not part.startswith("task-")))


def visit_table(lab: Lab, visit: str, kind: str) -> list[Row]:
    """One of the tables that cover a whole visit, such as its `doses`."""
    return read_table(lab.out / "derivatives/pavctl" / folder_of(visit) / f"{visit}_{kind}.tsv")


def attempt_of(row: Row) -> tuple[str, ...]:
    return tuple(row[column] for column in ("phase", "number", "attempt"))


def is_damaged(lab: Lab, visit: str) -> bool:
    """Whether an accident may have erased some of its events."""
    return any(path.parent == lab.folders[visit] for path in lab.damaged)
