"""What participants.tsv says of each person, and who is excluded."""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from labfiles.errors import BadInput
from labfiles.exclusions import Exclusions
from labfiles.layout import GROUP_PREFIX, PARTICIPANTS
from labfiles.tables import MissingHeadings, Row, read_table

_EXCLUDED = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


def read_participants(root: Path) -> dict[str, Row]:
    """Each person's row by their ID without "sub-". Empty if the dataset lists nobody."""
    return {_subject(row): row for row in _rows(root, "participant_id")}


def _rows(root: Path, column: str) -> list[Row]:
    """The rows of the participants' table. Empty unless it has that column."""
    path = root / PARTICIPANTS
    try:
        return read_table(path, [column]) if path.is_file() else []
    except MissingHeadings:
        return []


def _subject(row: Row) -> str:
    return re.sub(r"(?i)^sub-", "", row["participant_id"])


def exclusions(root: Path) -> dict[str, str]:
    """The reason for each person who is excluded: by `pavctl exclude`, or in participants.tsv.

    Analyses, `status` and `share` all go by this. It raises if either file cannot be read.
    """
    decided = {name: one.reason for name, one in Exclusions.read(root).in_force.items()}
    if (table := root / PARTICIPANTS).is_file() and not table.stat().st_size:
        raise BadInput(
            f"{table} is empty, so any exclusion that you typed there is lost.",
            "Restore it from a copy, or run `pavctl export` to rebuild it.",
        )
    return exclusions_in_table(root) | decided


def exclusions_in_table(root: Path) -> dict[str, str]:
    """The reason for each person who has a `yes` in any of their rows of participants.tsv."""
    reasons = {}
    for row in _rows(root, "participant_id") or _rows(root, "excluded"):
        word = "no" if row.is_placeholder("excluded") else row["excluded"].casefold()
        if word not in _EXCLUDED:
            raise row.error("excluded", f"{row['excluded']!r} is neither yes nor no. Correct it.")
        if _EXCLUDED[word]:
            if not (subject := _subject(row)):
                raise row.error(
                    "participant_id",
                    "somebody is excluded here, but who? Give their ID in a "
                    "column with this heading.",
                )
            lacking = row.is_placeholder("exclusion_reason")
            reasons[subject] = "no reason is given" if lacking else row["exclusion_reason"]
    return reasons


def counterbalancing_groups(root: Path, subjects: Sequence[str], fewest: int) -> dict[str, int]:
    """Each subject's group. Empty unless all have one, and they fill at least `fewest` groups."""
    rows, groups = read_participants(root), {}
    for subject in subjects:
        cells = rows[subject].cells.values() if subject in rows else ()
        found = (re.fullmatch(rf"{GROUP_PREFIX}([0-9]{{1,4}})", cell) for cell in cells)
        if not (label := next(filter(None, found), None)):
            return {}
        groups[subject] = int(label[1])
    filled = set(groups.values())
    return groups if filled == set(range(max(len(filled), fewest))) else {}


def meant_subject(typed: str, known: Collection[str]) -> str | None:
    """The person whom an unknown ID would name with another case or other leading zeros."""
    bare = {subject.casefold().lstrip("0"): subject for subject in known}
    return None if typed in known else bare.get(typed.casefold().lstrip("0"))


def mistyped_exclusions(excluded: Iterable[str], known: Collection[str]) -> list[str]:
    """Warnings of those that miss the person who was meant."""
    return [
        f"sub-{typed} is excluded, but has no data. sub-{meant} is still included."
        for typed in excluded
        if (meant := meant_subject(typed, known))
    ]
