"""Leaving a participant out of the analyses, and taking that back."""

import re
from pathlib import Path

from controller.export.dataset import ExportResult, dataset_lock, export_shared
from controller.export.toplevel.participants import unmark
from controller.export.tsv import cell
from controller.journal.selection import select_visits
from devices.clock import wall_time
from labfiles.errors import BadInput, Refused
from labfiles.exclusions import Decision, Exclusions
from labfiles.layout import PARTICIPANTS
from paradigms.analysis.reading.participants import exclusions_in_table


def speaks_of_withdrawal(reason: str) -> bool:
    """Whether a reason given without `--withdrew` suggests one. It errs towards not sharing."""
    return re.search(r"withdr[ae]w|consent", reason, re.IGNORECASE) is not None


def exclude(out: Path, subject: str, reason: str, *, withdrew: bool = False) -> Decision:
    """Exclude a person. If they are excluded already, the new reason replaces the old.

    A withdrawal stands until the exclusion is taken back.
    """
    if withdrew and not reason.strip():
        reason = "withdrew"
    if cell(reason) == "n/a":
        raise BadInput("An exclusion needs a reason.", 'Give one, such as --reason "fell asleep".')
    return _decide(out, subject, True, reason, withdrew or speaks_of_withdrawal(reason))


def include_again(out: Path, subject: str, reason: str = "") -> Decision:
    return _decide(out, subject, False, reason, False)


def has_files(out: Path, subject: str) -> bool:
    """Somebody who left before their first table is in no analysis, nor in participants.tsv."""
    return (out / f"sub-{subject}").is_dir()


def _decide(out: Path, typed: str, leave_out: bool, reason: str, withdrew: bool) -> Decision:
    if not (subject := typed.removeprefix("sub-")):
        raise BadInput("The subject ID is empty.", "Give one, such as --subject 01.")
    # An exclusion can be undone even if its folder has been renamed since.
    undoable = not leave_out and subject in Exclusions.read(out).in_force
    if not undoable and (person := select_visits(out, subject)[0].subject) != subject:
        raise BadInput(
            f"{typed} is one visit, and an exclusion holds for all of a person's.",
            f"To exclude them all, give --subject {person}.",
        )
    table, outcome = out / PARTICIPANTS, ExportResult()
    reason = reason.strip().encode(errors="replace").decode()  # a terminal may pass stray bytes
    with dataset_lock(out):
        record = Exclusions.read(out)
        if earlier := record.in_force.get(subject):
            withdrew |= leave_out and (earlier.withdrew or speaks_of_withdrawal(earlier.reason))
        else:
            if subject in exclusions_in_table(out) and not withdrew:
                raise Refused(
                    f"sub-{subject} is excluded by an entry of your own in {table}.",
                    "Change it there.",
                )
            if not leave_out:
                raise BadInput(f"sub-{subject} is not excluded.", "`pavctl status` shows who is.")
        # First, so that an undo that fails can be given again. Export never takes a `yes` back.
        if not leave_out and table.exists():
            unmark(table, f"sub-{subject}", record)
        when = wall_time().isoformat(timespec="seconds")
        decision = Decision(subject, leave_out, reason, when, withdrew)
        Exclusions((*record.decisions, decision)).save(out)
        export_shared(out, outcome)
        if leave_out and has_files(out, subject) and subject not in exclusions_in_table(out):
            raise Refused(
                f"The decision is kept, and pavctl's analyses follow it, but {table} lacks it.",
                " ".join(outcome.problems) or "Run `pavctl export`.",
            )
    return decision
