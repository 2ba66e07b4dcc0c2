"""A subject for a plan that is only walked, and has no dataset to take earlier visits from."""

from dataclasses import replace

from paradigms.loading.catalogue import Protocol
from paradigms.plan.earlier import EarlierRecord, EarlierVisit, NoEarlierVisit, visit_words
from paradigms.plan.paradigm import Subject
from paradigms.plan.steps import Cell, Phase, Record
from paradigms.walking.walk import dry_walk


def on_paper(protocol: Protocol, subject_id: str = "01", seed: int = 0) -> tuple[Protocol, Subject]:
    """The protocol, proofread, and a subject in the session that it was loaded for.

    Each earlier session that the plan reads is made up: it is the same plan, with typical answers.
    """
    subject = Subject(subject_id, seed, protocol.session)
    if protocol.pictures is not None:  # it was proofread as it was loaded
        return protocol, subject
    while True:
        try:
            return protocol.proofread_for(subject), subject
        except NoEarlierVisit as missing:
            subject = _with_visit(protocol, subject, missing, [subject.session])


def _with_visit(
    protocol: Protocol, subject: Subject, missing: NoEarlierVisit, later: list[str | None]
) -> Subject:
    """`later` are the sessions that wait for the missing one."""
    task = protocol.paradigm.name
    if missing.session in later or missing.task not in (None, task, protocol.usual_task):
        raise NoEarlierVisit(
            f"The plan needs the records of {visit_words(missing.session, missing.task)}, "
            "which this protocol does not make.",
            "Simulate or run that visit, and then give its dataset and subject: "
            "`pavctl plan --out DIR --subject ID`.",
            missing.session,
            missing.task,
        )
    while True:
        try:
            records = _typical_records(protocol, replace(subject, session=missing.session))
        except NoEarlierVisit as before:
            subject = _with_visit(protocol, subject, before, [*later, missing.session])
        else:
            made_up = EarlierVisit(missing.session, task, records, None, protocol.usual_task)
            return replace(subject, visits=(*subject.visits, made_up))


def _typical_records(protocol: Protocol, subject: Subject) -> tuple[EarlierRecord, ...]:
    phases: list[tuple[Phase, dict[int, dict[str, Cell]]]] = []
    for _, _, step in dry_walk(protocol.plan(subject)):
        if isinstance(step, Phase):
            phases.append((step, {}))
        elif isinstance(step, Record) and phases:
            phases[-1][1].setdefault(step.trial, {}).update(step.columns)
    return tuple(
        EarlierRecord(trial, rows[trial], phase.name, phase.number)
        for phase, rows in phases
        for trial in sorted(rows)
    )
