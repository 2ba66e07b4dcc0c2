"""What participants.tsv says of each person."""

from pathlib import Path

from labfiles.tables import MissingHeadings, Row, read_table

_EXCLUDED = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


def read_participants(root: Path) -> dict[str, Row]:
    """Each person's row by their ID without "sub-". Empty if the dataset lists nobody."""
    path = root / "participants.tsv"
    try:
        rows = read_table(path, ["participant_id"]) if path.is_file() else []
    except MissingHeadings:
        rows = []
    return {row["participant_id"].removeprefix("sub-"): row for row in rows}


def exclusions(root: Path) -> dict[str, str]:
    """The reason for each person who is excluded from the study."""
    reasons = {}
    for subject, row in read_participants(root).items():
        word = "no" if row.is_missing("excluded") else row["excluded"].casefold()
        if word not in _EXCLUDED:
            raise row.error("excluded", f"{row['excluded']!r} is neither yes nor no. Correct it.")
        if _EXCLUDED[word]:
            lacking = row.is_missing("exclusion_reason")
            reasons[subject] = "no reason is given" if lacking else row["exclusion_reason"]
    return reasons
