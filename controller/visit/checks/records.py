"""Findings about a visit's own record: its journals, its ID and its paradigm."""

from collections.abc import Iterator

from controller.bus.messages.findings import Check
from controller.visit.opening.setup import Visit
from controller.visit.opening.stored_code import FIRST_FILE
from controller.visit.state import VisitState


def record_checks(opened: VisitState) -> Iterator[Check]:
    visit = opened.visit
    for damage in opened.history.damage:
        fix = "Close the visit and restore that file from a copy, or overrule this to go on."
        yield Check(
            "rig", "fail", damage.cause, fix, step="restore_journal", bars=True, key=damage.key
        )
    if slip := opened.slip:
        fix = f"{slip.remedy} Then close the visit and open it again: it goes on with that file."
        yield Check("protocol", "fail", slip.cause, fix.strip(), step="mend_paradigm", bars=True)
    if (spec := opened.launch.visit) and spec.code_file not in (None, FIRST_FILE):
        yield Check("protocol", "pass", f"It runs the mended file, stored as {spec.code_file}.")
    if not opened.history.attempts:
        yield from opening_warnings(visit)


def opening_warnings(visit: Visit) -> list[Check]:
    """What may have been mistyped. They matter until the first phase begins."""
    return [*([similar_id_warning(visit)] if visit.similar_id else []), *visit.warnings]


def similar_id_warning(visit: Visit) -> Check:
    message = (
        f"The dataset has a subject {visit.similar_id}, "
        f"which differs from {visit.where.subject} only by leading zeros."
    )
    return Check("protocol", "warn", message, "If that is this person, close and use that ID.")
