"""The people of a dataset, and what is due for each. Both faces open a visit from this list."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from controller.journal.files import journals
from controller.journal.folders import VisitFolder, list_visits
from controller.journal.history import History
from controller.journal.log import AFTER_A_CRASH, crash_words, crashed_in
from controller.visit.opening.former_holder import had_participant
from controller.visit.opening.stored_code import (
    phases_to_do,
    protocol_for_session,
    protocol_to_resume,
    stored_protocol,
)
from devices.clock import wall_time
from labfiles.errors import BadInput, Refused
from labfiles.exclusions import Exclusions
from paradigms.loading.catalogue import Protocol
from paradigms.plan.paradigm import Subject


@dataclass(frozen=True)
class StoredVisit:
    where: VisitFolder
    started: str = ""
    about: str = ""
    complete: bool = False
    problem: str | None = None  # why it cannot be read
    begun: bool = True  # False if it was only set up
    had_participant: bool = False  # though it was only set up, so it matters who comes now
    crash: str | None = None  # what to do at once, if its journal breaks off in a phase
    sessions: tuple[str, ...] = ()  # all of its paradigm's
    next_session: str | None = None
    protocol: str | None = None  # its preset, or else its task


@dataclass(frozen=True)
class Due:
    """The next thing to do for a person in one task."""

    kind: Literal["resume", "next_session", "set_session"]
    visit: StoredVisit  # to carry on, to follow, or to give a session
    session: str | None

    @property
    def words(self) -> str:
        session, task = self.session, self.visit.where.task
        if self.kind == "set_session":
            return f"make their {task} visit session {session}"
        if self.kind == "next_session":
            return f"session {session} of {task}"
        return f"carry on {f'session {session} of ' if session else ''}{task}"

    @property
    def query(self) -> str | None:
        """What is asked first, so that day 2 is not spoilt on day 1."""
        if self.kind == "next_session" and self.visit.started[:10] == f"{wall_time():%Y-%m-%d}":
            return f"Their last session was today. Is session {self.session} today as well?"
        return None


@dataclass(frozen=True)
class PersonVisits:
    subject: str
    visits: list[StoredVisit]  # oldest first
    excluded: bool

    @property
    def due(self) -> list[Due]:
        held = {(visit.where.task, visit.where.session) for visit in self.visits}
        found = []
        for visit in (visit for visit in self.visits if not visit.problem):
            if not visit.complete:
                found.append(Due("resume", visit, visit.where.session))
            elif visit.sessions and visit.where.session is None:
                found.append(Due("set_session", visit, visit.sessions[0]))
            elif visit.next_session and (visit.where.task, visit.next_session) not in held:
                found.append(Due("next_session", visit, visit.next_session))
        return found


def participants(out: Path) -> list[PersonVisits]:
    """The people of a dataset: first those for whom something is due, then the latest."""
    try:
        excluded = Exclusions.read(out).in_force
    except BadInput:  # opening a visit says so
        excluded = {}
    visits: dict[str, list[StoredVisit]] = {}
    for where in list_visits(out):
        if visit := _read(where, sum(path.stat().st_size for path in journals(where.path))):
            visits.setdefault(where.subject, []).append(visit)
    people = [
        PersonVisits(subject, sorted(own, key=lambda visit: visit.started), subject in excluded)
        for subject, own in visits.items()
    ]
    people.sort(key=lambda person: person.visits[-1].started, reverse=True)
    return sorted(people, key=lambda person: person.excluded or not person.due)


def visit_to_open(where: VisitFolder, *, next_session: bool = False) -> tuple[Protocol, Subject]:
    """A stored visit, or the session after it, with the settings and seed that it began with."""
    if not (history := History.read(where.path)).headers:
        raise Refused(f"{where.name} has no journal that can be read.")
    seed = history.headers[-1].seed or 0
    if not next_session:
        return protocol_to_resume(where.path, history), Subject(where.subject, seed, where.session)
    paradigm = stored_protocol(where.path, history).paradigm
    if not (session := paradigm.session_after(where.session)):
        raise Refused(f"No session of {paradigm.name} comes after {where.name}.")
    return protocol_for_session(where.path, history, session), Subject(where.subject, seed, session)


@functools.lru_cache(maxsize=1024)
def _read(where: VisitFolder, journalled_bytes: int) -> StoredVisit | None:
    """A visit, or None if no launch left anything. The journals' size shows any change."""
    try:
        history = History.read(where.path)
        if not history.headers:
            return None
        header, started = history.headers[-1], history.headers[0].started
        protocol = stored_protocol(where.path, history)
        try:
            left = phases_to_do(protocol, history)
        except BadInput as slip:
            return StoredVisit(where, started, f"Mend the paradigm, then carry on. {slip.cause}")
    except Exception as error:  # one visit's trouble must not hide the others
        return StoredVisit(where, problem=str(error))
    begun, met, crashed = bool(history.attempts), had_participant(history), crashed_in(history)
    about = [started[:16].replace("T", " "), header.preset or header.task or ""]
    about += [f"next: {left[0].title}" if begun or met else "set up only"] if left else ["complete"]
    crash = f"{crash_words(crashed)} {AFTER_A_CRASH}" if crashed and not crashed.restarted else None
    return StoredVisit(
        where, started, " · ".join(about), not left, None, begun, met, crash,
        tuple(protocol.paradigm.sessions), protocol.paradigm.session_after(where.session),
        header.preset or header.task,
    )  # fmt: skip
