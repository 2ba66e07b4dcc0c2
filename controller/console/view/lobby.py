"""The first page: the people of the study with what is due for each, a new visit, and preflight."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from controller.console import commands
from controller.console.view.checks import CheckRow
from controller.console.view.offers import Decision
from controller.console.view.visit import PumpStop
from controller.study.people import Due, PersonVisits, StoredVisit
from controller.visit.actions.base import Field, Offer
from controller.visit.actions.stimulators import Electrodes
from labfiles.layout import images, report_path

_ID = Field("subject", "Participant ID", longest=36)
_SESSION = Field("session", "Session", "if any", required=False, longest=36)
NEW_VISIT = Offer("Open the visit", commands.Open(""), fields=(_ID, _SESSION), usual=True)


class Notice(Struct):
    level: str
    text: str
    offers: list[Offer] = []


class VisitRow(Struct):
    key: str
    session: str | None
    about: str
    complete: bool
    problem: str | None
    report: bool
    offers: list[Offer]
    decisions: list[Decision]


class PersonRow(Struct):
    subject: str
    excluded: bool
    due: list[Offer]
    visits: list[VisitRow]
    rename: Decision


class DayPart(Struct):
    name: str
    text: str


class LobbyView(Struct):
    out: str
    notices: list[Notice]
    people: list[PersonRow]
    protocols: list[str]
    new_visit: Offer
    check_again: Offer
    checks: list[CheckRow]
    stops: list[PumpStop]
    day: list[DayPart]  # the parts of a visit, for a newcomer


def electrodes_notice(name: str) -> Notice:
    text = (
        f"The electrodes of {name} were last noted as on. Take them off: its port stays closed "
        "until then."
    )
    return Notice("failed", text, [Offer("They are off", Electrodes(name, False), usual=True)])


def day_in_brief(has_lines: bool, has_scanner: bool) -> list[DayPart]:
    volumes = ", such as the volumes to set" * has_scanner
    start = "Arm a run, then start the scanner" if has_scanner else "Start each phase"
    parts = {
        "Open": f"Enter the ID, and see what the visit needs{volumes}.",
        "Lines": "Load, prime, name the liquid at each tip, weigh-check, and test STOP."
        * has_lines,
        "Participant": "Mouthpiece in, and a practice dose. " * has_lines
        + "Test card, buttons, tracker calibration.",
        "Runs": f"{start}. Nothing starts by itself.",
        "Wrap up": f"Pay the bonus, {'flush the lines, ' * has_lines}export, and read the report.",
    }
    return [DayPart(name, text) for name, text in parts.items() if text]


def person_row(out: Path, person: PersonVisits, protocols: Sequence[str]) -> PersonRow:
    name = f"sub-{person.subject}"
    to = Field("to", f"The right ID of {name}", "the right ID", longest=36)
    offers = [Offer("Correct it", commands.Rename(person.subject, ""), fields=(to,))]
    moving = "All their visits"
    if images(out, person.subject):
        moving += f", and the images in {name},"
        alone = commands.Rename(person.subject, "", leave_images=True)
        offers.append(Offer("Correct it, without the images", alone, fields=(to,)))
    rename = Decision(
        f"rename {name}", f"Correct the ID of {name}…", f"Correct the ID of {name}",
        f"{moving} move to the right ID. They keep their group and assignment.", offers,
    )  # fmt: skip
    due = [_due(one, person) for one in person.due if one.kind != "resume"]
    visits = [_visit_row(out, visit, person, protocols) for visit in person.visits]
    return PersonRow(person.subject, person.excluded, due, visits, rename)


def _labels(visit: StoredVisit) -> tuple[str, str | None, str | None]:
    return visit.where.subject, visit.where.session, visit.where.task


def _due(due: Due, person: PersonVisits) -> Offer:
    label = f"sub-{person.subject}: {due.words}"
    if due.kind == "set_session":
        return Offer(label, commands.SetSession(*_labels(due.visit), due.session or ""), usual=True)
    command = commands.OpenNextSession(*_labels(due.visit))
    return Offer(label, command, usual=not (person.excluded or due.query), query=due.query)


def _visit_row(
    out: Path, visit: StoredVisit, person: PersonVisits, protocols: Sequence[str]
) -> VisitRow:
    where, offers, decisions = visit.where, [], []
    if not visit.problem:
        label, usual = (
            "Open" if visit.complete else "Carry on",
            not (visit.complete or person.excluded),
        )
        offers.append(Offer(label, commands.Resume(*_labels(visit)), usual=usual))
        if visit.had_participant:
            question = f"Is this the same person who was set up as {where.title}?"
            offers[0].query = f"{question} If not, choose Start anew."
    if not visit.begun:
        decisions.append(_anew(visit, protocols))
    if not (visit.begun or visit.had_participant):
        query = f"Remove {where.title}? No phase was begun, and nobody was given anything."
        offers.append(Offer("Remove", commands.Remove(*_labels(visit)), query=query, quiet=True))
    if not visit.problem:
        to = Field("to", f"The right session of {where.title}", "the right session", longest=36)
        move = Offer("Move it", commands.SetSession(*_labels(visit)), fields=(to,))
        title = f"Correct the session of {where.title}"
        decisions.append(Decision(f"session {where.key}", f"{title}…", title, "", [move]))
    has_report = report_path(out, where.key).is_file()
    return VisitRow(
        where.key, where.session, visit.about, visit.complete, visit.problem, has_report, offers,
        decisions,
    )  # fmt: skip


def _anew(visit: StoredVisit, protocols: Sequence[str]) -> Decision:
    where, fields = visit.where, (Field("protocol", "Protocol", choices=tuple(protocols)),)

    def offer(label: str, same_person: bool) -> Offer:
        command = commands.Open(where.subject, None, True, where.session, same_person)
        return Offer(label, command, fields=fields, usual=not same_person)

    effect, offers = "", [offer("Set it up anew", False)]
    if visit.had_participant:
        effect = "Is it the same person as before?"
        offers = [offer("Another person", False), offer("The same person", True)]
    return Decision(f"anew {where.key}", "Start anew", f"Set {where.title} up anew", effect, offers)
