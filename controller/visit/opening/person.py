"""One person's visits: where a new one goes, and what it takes over from the others."""

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from controller.bus.messages.findings import Check
from controller.journal.files import journals
from controller.journal.folders import VisitFolder, list_visits
from controller.journal.history import History
from controller.journal.records import phase_records
from controller.journal.stamp import check_nothing_lost
from controller.visit.opening.day_totals import DatedHistory, Given
from controller.visit.opening.former_holder import former_holders, had_participant
from controller.visit.opening.stored_code import phases_to_do, stored_code, stored_protocol
from labfiles.errors import BadInput
from labfiles.exclusions import Exclusions
from labfiles.layout import SOURCES, people
from paradigms.loading.catalogue import Protocol
from paradigms.plan.earlier import EarlierRecord, EarlierVisit
from paradigms.plan.paradigm import Subject


@dataclass(frozen=True)
class OtherVisit:
    where: VisitFolder
    history: DatedHistory

    @property
    def started(self) -> str:
        return self.history.headers[0].started

    def unfinished(self) -> str | None:
        """Why its records may lack something, or None."""
        if lost := next((d for d in self.history.damage if not d.has_copy), None):
            return f"{lost.path.name} is damaged"
        try:
            left = phases_to_do(stored_protocol(self.where.path, self.history), self.history)
        except BadInput as error:
            return error.cause.rstrip(".")
        return f"{left[0].title} is still to do" if left else None

    def next_session(self) -> str | None:
        try:
            paradigm = stored_protocol(self.where.path, self.history).paradigm
        except BadInput:
            return None
        return paradigm.session_after(self.where.session)

    def for_a_plan(self) -> EarlierVisit:
        session, task = self.where.session, self.where.task or ""
        usual = self.history.headers[-1].usual_task
        if why := self.unfinished():
            remedy = (
                "Finish that visit, or leave out what cannot be done any more: in the console, "
                "or with `pavctl run --decide`."
            )
            cause = f"The visit {self.where.name} is not finished: {why}."
            return EarlierVisit(session, task, unusable=(cause, remedy), usual_task=usual)
        records = tuple(
            EarlierRecord(trial, rows[trial], attempt.start.name, attempt.start.number)
            for attempt, rows, superseded in phase_records(self.history)
            if not superseded
            for trial in sorted(rows)
        )
        return EarlierVisit(session, task, records, usual_task=usual)


class Person:
    """A subject in a dataset, as they come for one visit.

    A `newcomer` takes nothing over from whoever the visit was set up for, if it never began.
    """

    def __init__(
        self, out: Path, subject: Subject, protocol: Protocol, *, newcomer: bool = False
    ) -> None:
        self._out, self._protocol = out.resolve(), protocol
        self._everyone = list_visits(self._out)
        theirs = [visit for visit in self._everyone if visit.subject == subject.id]
        self._typed = replace(subject, session=subject.session or self._usual_session(theirs))
        self.where = self._folder(theirs)
        self.journal_sizes = journal_sizes(self.where.path)  # first, so that no change is missed
        self.history = History.read(self.where.path)
        self.replaces = newcomer and had_participant(self.history)
        if self.replaces:
            self.history = History()
        self._holder = former_holders(self._out, subject.id) + self.replaces
        others = [OtherVisit(v, DatedHistory.read(v.path)) for v in theirs if v != self.where]
        self._with_unbegun = others
        # One that was only set up has shown the person nothing, and binds nothing.
        begun = (other for other in others if other.history.attempts and other.history.headers)
        self.others = sorted(begun, key=lambda other: other.started)
        histories = [*(other.history for other in self.same_task()), self.history]
        if latest := [one.headers[-1] for one in histories if one.attempts and one.headers]:
            self._protocol = protocol.following(latest[-1].settings or {})

    @property
    def protocol(self) -> Protocol:
        """The one that was asked for, with the design under which this person began the task."""
        return self._protocol

    def subject(self) -> Subject:
        """The subject that the plan gets. Raises if the visit does not fit the person's others.

        The usual seed of 0 gives way to that of their other visits. The ID stays the one that
        their first visit was run with, even if its folder was renamed, since it decides the design.
        """
        typed = self._typed
        if not self.replaces:
            check_nothing_lost(self._out, self.where)
        seeds = [other.history.headers[-1].seed or 0 for other in self.others]
        if self.history.attempts and self.history.headers:  # a replay must see what it saw then
            header = self.history.headers[-1]
            seed = typed.seed or ((header.seed or 0) if header.seed in seeds else 0)
            return Subject(header.subject or typed.id, seed, header.session, header.earlier)
        self._protocol.paradigm.check_session(typed.session)
        self._check_sessions()
        self._check_assignment()
        visits = tuple(other.for_a_plan() for other in self.others) or typed.visits  # made up
        return Subject(self._first_id(), typed.seed or next(iter(seeds), 0), typed.session, visits)

    def _first_id(self) -> str:
        first = self.others[0].history.headers[-1].subject if self.others else None
        return first or self._typed.id

    def tube_owner(self, now: str) -> str:
        """Names the person for the lines. Their visits of one day share it, and so the tubes.

        Other studies on the rig may have the same ID, so a time is part of it.
        """
        started = self.history.headers[0].started if self.history.headers else now
        visits = [(started, self._name_as_run(self.where, self.history))]
        visits += [(o.started, self._name_as_run(o.where, o.history)) for o in self.others]
        first, name = min(visit for visit in visits if visit[0][:10] == started[:10])
        return f"{name} {first}" + f" holder {self._holder + 1}" * bool(self._holder)

    def _name_as_run(self, where: VisitFolder, history: History) -> str:
        """A visit's name before any correction of its ID or session."""
        if not (history.headers and (first := history.headers[0]).subject):
            return where.name
        return VisitFolder.at(self._out, first.subject, first.session, where.further_task).name

    def given_elsewhere(self, now: datetime, rehearsal: bool) -> Given:
        """What their other visits have given today. Each session of a `rehearsal` is a day."""
        return sum(
            (
                other.history.given_today(now)
                for other in self._with_unbegun
                if not rehearsal or other.where.session == self.where.session
            ),
            Given(),
        )

    def same_task(self) -> list[OtherVisit]:
        """The person's visits of this paradigm, whatever task label each one's protocol gave it."""
        name = self._protocol.usual_task or self._protocol.paradigm.name
        return [
            other
            for other in self.others
            if other.where.matches(task=name) or other.history.headers[-1].usual_task == name
        ]

    def fired_before(self) -> set[str]:
        """The stimulators of the task's other sessions. Extinction is done with them attached."""
        return {name for other in self.same_task() for name in other.history.stimuli.used}

    def met_before(self) -> str | None:
        """What this ID has done in this session, in words. A visit takes that person's tubes over.

        A typed ID may be the last participant's, so the operator is asked first.
        """
        there = [other for other in self.others if other.where.session == self.where.session]
        histories = [*(other.history for other in there), self.history]
        begun = [one.headers[0] for one in histories if one.attempts and one.headers]
        done = ", and ".join(f"{one.task} on {one.started[:16].replace('T', ' ')}" for one in begun)
        return f"{self.where.title} began {done}." if begun else None

    def warnings(self) -> list[Check]:
        """What may be a slip of the operator's, and may be meant. None once it has begun."""
        if self.history.attempts:
            return []
        slips = [
            Check(
                "protocol", "warn", cause, fix,
                step="confirm_labels", bars=True, key=f"labels/{key}",
            )
            for key, cause, fix in (*self._label_slips(), *self._protocol_slips())
        ]  # fmt: skip
        return slips + [Check("protocol", "warn", cause, fix) for cause, fix in self._doubts()]

    def _label_slips(self) -> Iterator[tuple[str, str, str]]:
        """The key, cause and fix of each label that would split a person or a session in two."""
        typed_id, session = self._typed.id, self._typed.session
        ids = [*people(self._out), *people(self._out, SOURCES)]
        if not self.others and (similar := _similar(typed_id, ids)):
            yield (
                f"sub-{similar}",
                f"The dataset has a subject {similar}, which differs from {typed_id} only by "
                "leading zeros.",
                "If that is this person, close and use that ID.",
            )
        used = {visit.session for visit in self._everyone if visit != self.where}
        labels = sorted(filter(None, used))
        if session is None and labels and None not in used:
            yield (
                "no session",
                f"This visit has no session, and the dataset's others have: {', '.join(labels)}.",
                "If it belongs to one, close and give that session.",
            )
        elif session and session not in labels and (similar := _similar(session, labels)):
            yield (
                f"ses-{similar}",
                f"The dataset has a session {similar}, which looks like {session}.",
                "If that one is meant, close and use its label.",
            )

    def _protocol_slips(self) -> Iterator[tuple[str, str, str]]:
        """The key, cause and fix of each sign that this visit is not the one that is due."""
        typed, remedy = self._typed, "If that is not meant, close and use the same protocol."
        try:
            if typed.id in Exclusions.read(self._out).in_force:
                cause = f"sub-{typed.id} is excluded from the study."
                yield "excluded", cause, "If this is another person, close and use another ID."
        except BadInput as error:
            yield "excluded", error.cause, error.remedy
        if not (same := self.same_task()):
            done = {
                other.where.task for other in self.others if other.where.session == typed.session
            }
            for other in self.others:
                if other.where.task not in done and typed.session == other.next_session():
                    cause = (
                        f"Session {typed.session} of {other.where.task} is due for sub-{typed.id}, "
                        f"and this is {self._protocol.paradigm.name}."
                    )
                    yield f"task-{other.where.task}", cause, remedy
        for other in same[-1:]:
            changes = list(self._changes(other).values())
            if stored_code(other.where.path, other.history) != self._protocol.code:
                changes.append("the paradigm's file has been changed")
            if other.history.headers[-1].wording != self._protocol.wording.texts:
                changes.append("the wording is another")
            if changes:
                cause = (
                    f"The protocol differs from that of {other.where.name}: {'; '.join(changes)}."
                )
                yield f"protocol-{zlib.crc32(cause.encode())}", cause, remedy

    def _doubts(self) -> Iterator[tuple[str, str]]:
        session = self._typed.session
        if (first_id := self._first_id()) != self._typed.id:
            yield (
                f"{self.others[0].where.name} was run as sub-{first_id}, and then renamed. This "
                "visit keeps the group and the random assignment of that ID.",
                "If that was another person, close and correct it.",
            )
        if there := [other for other in self.others if other.where.session == session]:
            done = ", ".join(f"{other.where.task} on {other.started[:10]}" for other in there)
            yield (
                f"This is a further task of {self.where.title}, which has {done}.",
                "If that was another person or session, close and correct it.",
            )
        for other in self.others:
            if why := other.unfinished():
                yield (
                    f"This person's visit {other.where.name}, of {other.where.task}, is not "
                    f"finished: {why}.",
                    "To carry that on instead, close and open it with its session and protocol.",
                )

    def _usual_session(self, theirs: list[VisitFolder]) -> str | None:
        """The paradigm's first, unless an earlier release began this visit without any."""
        paradigm = self._protocol.paradigm
        bare = (one for one in theirs if one.session is None and one.matches(task=paradigm.name))
        if not paradigm.sessions or any(History.read(one.path).attempts for one in bare):
            return None
        return paradigm.sessions[0]

    def _folder(self, theirs: list[VisitFolder]) -> VisitFolder:
        subject, task = self._typed, self._protocol.paradigm.name
        there = [visit for visit in theirs if visit.session == subject.session]
        if same := next((visit for visit in there if visit.matches(task=task)), None):
            return same
        first = VisitFolder.at(self._out, subject.id, subject.session)
        taken = History.read(first.path).attempts
        return VisitFolder.at(self._out, subject.id, subject.session, task if taken else None)

    def _check_sessions(self) -> None:
        subject, session = self._typed.id, self._typed.session
        for label in filter(None, (visit.session for visit in self._everyone)):
            if session and label != session and label.lower() == session.lower():
                raise BadInput(
                    f"{self._out} has a session {label}.",
                    "Type that label, or one that differs by more than case.",
                )
        if any((other.where.session is None) != (session is None) for other in self.others):
            mixed = mixed_sessions(subject)
            if session:
                raise mixed
            made = ", ".join(dict.fromkeys(other.where.session or "" for other in self.others))
            raise BadInput(
                mixed.cause, f"Give this visit a session. Subject {subject} has: {made}."
            )

    def _check_assignment(self) -> None:
        stays = "A person's group and random assignment stay the same in all their visits."
        for other in self.others[:1]:
            if self._typed.seed not in (0, seed := other.history.headers[-1].seed or 0):
                raise BadInput(
                    f"{other.where.name} had the seed {seed}, not {self._typed.seed}. {stays}",
                    "Leave --seed out.",
                )
        for other in self.same_task():
            changes = self._changes(other)
            if fixed := [
                changes[k] for k in self._protocol.paradigm.fixed_settings if k in changes
            ]:
                raise BadInput(
                    f"{other.where.name} had other settings: {'; '.join(fixed)}. {stays}",
                    "Use the settings of that visit.",
                )

    def _changes(self, other: OtherVisit) -> dict[str, str]:
        """The settings that differ from those of another visit, each with both its values."""
        stored = other.history.headers[-1].settings or {}
        before = {**self._protocol.paradigm.former_settings, **stored}
        now = self._protocol.settings.model_dump(mode="json")
        return {
            key: f"{key} was {before[key]!s:.60}, now {value!s:.60}"
            for key, value in now.items()
            if before.get(key, value) != value
        }


def journal_sizes(folder: Path) -> dict[str, int]:
    return {path.name: path.stat().st_size for path in journals(folder)}


def mixed_sessions(subject_id: str) -> BadInput:
    return BadInput(
        f"Subject {subject_id} cannot have visits both with and without a session: "
        "that is not valid BIDS.",
        "Give the one without a session a label: on the console's first page, or with "
        f"`pavctl rename DIR --subject {subject_id} --to-session 1`.",
    )


def _similar(label: str, others: Iterable[str]) -> str | None:
    def bare(text: str) -> str:
        return re.sub(r"(?<!\d)0+(?=\d)", "", text.lower())

    return next(
        (other for other in sorted({*others} - {label}) if bare(other) == bare(label)), None
    )
