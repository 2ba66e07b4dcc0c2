"""Picking visits from a dataset by what the user typed."""

from collections.abc import Iterable
from pathlib import Path

from controller.journal.folders import VisitFolder, list_visits
from labfiles.errors import BadInput


def select_visits(
    out: Path, subject: str | None = None, session: str | None = None, task: str | None = None
) -> list[VisitFolder]:
    """The visits that match; at least one. A label may have its prefix, as in `ses-2`."""
    if not (visits := list_visits(out)):
        raise BadInput(
            f"{out} has no journals under sourcedata. Give the folder of a visit's --out."
        )
    subject = subject and subject.removeprefix("sub-")
    session = session and session.removeprefix("ses-")
    task = task and task.removeprefix("task-")
    if not (theirs := [visit for visit in visits if visit.matches(subject)]):
        known = ", ".join(dict.fromkeys(visit.subject for visit in visits))
        raise BadInput(f"{out} has no visit of '{subject}'. It has: {known}.")
    if not (found := [visit for visit in theirs if visit.matches(subject, session, task)]):
        whose = f" of '{subject}'" if subject else ""
        raise BadInput(
            f"{out} has no visit{whose} with {_options(session, task)}. It has: {_choices(theirs)}."
        )
    return found


def select_visit(
    out: Path, subject: str, session: str | None = None, task: str | None = None
) -> VisitFolder:
    """The only one that matches."""
    if len(found := select_visits(out, subject, session, task)) > 1:
        raise BadInput(
            f"Subject {found[0].subject} has {len(found)} visits.",
            f"Say which: {_choices(found)}.",
        )
    return found[0]


def _options(session: str | None, task: str | None) -> str:
    given = {"--session": session, "--task": task}
    return " ".join(f"{flag} {value}" for flag, value in given.items() if value is not None)


def _choices(visits: Iterable[VisitFolder]) -> str:
    return "; ".join(dict.fromkeys(_options(visit.session, visit.task) for visit in visits))
