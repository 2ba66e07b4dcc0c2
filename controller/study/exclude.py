"""Leaving a participant out of the analyses, and taking that back."""

from pathlib import Path

from controller.export import toplevel
from controller.export.dataset import Outcome, dataset_lock, export_shared
from controller.export.exclusions import Decision, Exclusions
from controller.export.lab_table import LabTable
from controller.export.participants import EXCLUDED, REASON
from controller.export.tsv import cell
from controller.journal.selection import select_visits
from devices.clock import wall_time
from labfiles.errors import BadInput, Refused


def excluded(out: Path) -> dict[str, str]:
    """The reason by subject ID: our decisions, and the lab's own entries in its table."""
    record, found = Exclusions.read(out), _in_table(out)
    for subject in {decision.subject for decision in record.decisions} - found.keys():
        if (reason := record.reason(subject)) is not None:
            found[subject] = reason
    return found


def _in_table(out: Path) -> dict[str, str]:
    if not (path := out / toplevel.PARTICIPANTS).exists():
        return {}
    table = LabTable(path)
    return {
        person.removeprefix("sub-"): table.get(person, REASON)
        for person in table.participants
        if table.get(person, EXCLUDED).lower() == "yes"
    }


def exclude(out: Path, subject: str, reason: str) -> Decision:
    """For somebody who is excluded already, the new reason replaces the old."""
    if cell(reason) == "n/a":
        raise BadInput("An exclusion needs a reason.", 'Give one, such as --reason "fell asleep".')
    return _decide(out, subject, True, reason)


def include_again(out: Path, subject: str, reason: str = "") -> Decision:
    return _decide(out, subject, False, reason)


def _decide(out: Path, typed: str, leave_out: bool, reason: str) -> Decision:
    subject = select_visits(out, typed)[0].subject if typed else ""
    if not subject:
        raise BadInput("The subject ID is empty.", "Give one, such as --subject 01.")
    table, outcome = out / toplevel.PARTICIPANTS, Outcome()
    reason = reason.strip().encode(errors="replace").decode()  # a terminal may pass stray bytes
    with dataset_lock(out):
        export_shared(out, Outcome())  # so that the table shows every earlier decision
        record = Exclusions.read(out)
        if record.reason(subject) is None:
            if subject in _in_table(out):
                raise Refused(
                    f"sub-{subject} is excluded by an entry in {table} that pavctl did not write.",
                    "Change it there.",
                )
            if not leave_out:
                raise BadInput(f"sub-{subject} is not excluded.", "`pavctl status` shows who is.")
        decision = Decision(subject, leave_out, reason, wall_time().isoformat(timespec="seconds"))
        Exclusions((*record.decisions, decision)).save(out)
        export_shared(out, outcome)
        if (subject in _in_table(out)) != leave_out:
            raise Refused(
                f"The decision is kept, but the analyses do not follow it until {table} shows it.",
                " ".join(outcome.problems) or f"Change the row of sub-{subject} there.",
            )
    return decision
