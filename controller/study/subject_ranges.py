"""Many IDs in one argument, such as `1-40` or `P01-P10,P15`."""

import re

from controller.visit.opening.setup import check_subject
from labfiles.errors import BadInput

MOST_SUBJECTS = 1000


def parse_subjects(typed: str) -> list[str]:
    """A range's numbers get at least two digits, so `1-3` is 01, 02 and 03."""
    ids: list[str] = []
    for part in re.split(r"[,;\s]+", re.sub(r"\s*[-–]\s*", "-", typed).strip(",; ")):
        found = re.fullmatch(r"([A-Za-z]*)([0-9]{1,9})(?:-(?:\1)?([0-9]{1,9}))?", part)
        if not found:
            check_subject(part)
            ids.append(part)
            continue
        prefix, first, last = found[1], int(found[2]), int(found[3] or found[2])
        if not 0 <= last - first < MOST_SUBJECTS - len(ids):
            raise BadInput(
                f"The subjects {part} are not possible.",
                f"Give the lower number first, and at most {MOST_SUBJECTS} people.",
            )
        digits = max(len(found[2]), 1 if prefix else 2)
        ids += [f"{prefix}{number:0{digits}}" for number in range(first, last + 1)]
    return list(dict.fromkeys(ids))
