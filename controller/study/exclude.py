"""Leaving a participant out of the analyses, and taking that back."""

from pathlib import Path

from controller.export.dataset import Outcome, dataset_lock, export_shared
from controller.export.toplevel.exclusions import Decision, Exclusions
from controller.export.toplevel.participants import unmark
from controller.export.tsv import cell
from controller.journal.selection import select_visits
from devices.clock import wall_time
from labfiles.errors import BadInput, Refused
from labfiles.layout import PARTICIPANTS
from paradigms.analysis.reading.participants import exclusions as read_exclusions


def exclude(out: Path, subject: str, reason: str) -> Decision:
    """For somebody who is excluded already, the new reason replaces the old."""
    if cell(reason) == "n/a":
        raise BadInput("An exclusion needs a reason.", 'Give one, such as --reason "fell asleep".')
    return _decide(out, subject, True, reason)


def include_again(out: Path, subject: str, reason: str = "") -> Decision:
    return _decide(out, subject, False, reason)


def has_files(out: Path, subject: str) -> bool:
    """Somebody who left before their first table is in no analysis, nor in participants.tsv."""
    return (out / f"sub-{subject}").is_dir()


def _decide(out: Path, typed: str, leave_out: bool, reason: str) -> Decision:
    if not (subject := typed.removeprefix("sub-")):
        raise BadInput("The subject ID is empty.", "Give one, such as --subject 01.")
    # An exclusion can be undone even if its folder has been renamed since.
    undoable = not leave_out and Exclusions.read(out).reason(subject) is not None
    if not undoable and (person := select_visits(out, subject)[0].subject) != subject:
        raise BadInput(
            f"{typed} is one visit, and an exclusion holds for all of a person's.",
            f"To exclude them all, give --subject {person}.",
        )
    table, outcome = out / PARTICIPANTS, Outcome()
    reason = reason.strip().encode(errors="replace").decode()  # a terminal may pass stray bytes
    with dataset_lock(out):
        record = Exclusions.read(out)
        if record.reason(subject) is None:
            if subject in read_exclusions(out):
                raise Refused(
                    f"sub-{subject} is excluded by an entry of your own in {table}.",
                    "Change it there.",
                )
            if not leave_out:
                raise BadInput(f"sub-{subject} is not excluded.", "`pavctl status` shows who is.")
        # First, so that an undo that fails can be given again. Export never takes a `yes` back.
        if not leave_out and table.exists():
            unmark(table, f"sub-{subject}", record)
        decision = Decision(subject, leave_out, reason, wall_time().isoformat(timespec="seconds"))
        Exclusions((*record.decisions, decision)).save(out)
        export_shared(out, outcome)
        if leave_out and has_files(out, subject) and subject not in read_exclusions(out):
            raise Refused(
                f"The decision is kept, but the analyses do not follow it until {table} shows it.",
                " ".join(outcome.problems) or "Run `pavctl export`.",
            )
    return decision
