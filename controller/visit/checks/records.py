"""Findings about a visit's own record: its journals, its ID and its paradigm."""

from collections.abc import Iterator

from controller.bus.messages.findings import Check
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
        yield from visit.warnings
