"""What a plan can read of the same person's other visits."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from labfiles.errors import BadInput
from paradigms.plan.steps import Record


@dataclass(frozen=True)
class EarlierRecord(Record):
    """A row of an earlier visit's behaviour tables, with the phase that it is from."""

    phase: str = ""
    number: int | None = None


@dataclass(frozen=True)
class EarlierVisit:
    """One of the person's earlier visits, as it stood when the present one began."""

    session: str | None
    task: str
    records: tuple[EarlierRecord, ...] = ()
    unusable: tuple[str, str] | None = None  # a cause and a remedy, if it is not whole
    usual_task: str | None = None  # its paradigm's name, if its protocol gave another `task`


class NoEarlierVisit(BadInput):
    """The plan asked for a visit that this person has not made."""

    def __init__(
        self, cause: str = "", remedy: str = "", session: str | None = None, task: str | None = None
    ) -> None:
        super().__init__(cause, remedy)
        self.session, self.task = session, task


def visit_words(session: str | None, task: str | None) -> str:
    """A visit in words, such as "session 1", or "task recall of session 1"."""
    parts = [task and f"task {task}", session and f"session {session}"]
    return " of ".join(filter(None, parts)) or "a visit without a session"


def earlier_records(
    subject_id: str, visits: Iterable[EarlierVisit], session: str | None, task: str | None
) -> tuple[EarlierRecord, ...]:
    """Copies, so that a plan that changes one is still the same on its next walk."""
    visits = list(visits)
    found = [v for v in visits if v.session == session and task in (None, v.task, v.usual_task)]
    needs = f"The plan needs the records of {visit_words(session, task)}"
    if not found:
        made = ", ".join(visit_words(visit.session, visit.task) for visit in visits) or "none"
        raise NoEarlierVisit(
            f"{needs}, and subject {subject_id} has no such visit. Their earlier visits: {made}.",
            "Check the ID, the session and the data folder, or do that visit first.",
            session,
            task,
        )
    if unusable := next((visit.unusable for visit in found if visit.unusable), None):
        raise BadInput(f"{needs}. {unusable[0]}", unusable[1])
    return tuple(replace(r, columns=dict(r.columns)) for visit in found for r in visit.records)
