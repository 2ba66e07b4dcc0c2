"""Who has come, as questions in a terminal."""

import itertools
from collections.abc import Collection, Iterator
from pathlib import Path
from string import ascii_lowercase

from controller.cli.prompts import Prompter
from controller.study.people import participants, visit_to_open
from controller.study.rename import set_session
from controller.visit.opening.former_holder import had_participant
from controller.visit.opening.setup import Visit
from labfiles.errors import BadInput
from paradigms.loading.catalogue import Protocol
from paradigms.plan.paradigm import Subject


def who_has_come(out: Path, typed_keys: Collection[str]) -> tuple[Protocol, Subject] | str:
    """A visit that is due, or else a new ID. Enter alone chooses nobody."""
    prompter = Prompter(None, typed_keys)
    while True:
        people = [person for person in participants(out) if not person.excluded]
        due = dict(zip(_letters(), (one for person in people for one in person.due), strict=False))
        for letter, one in due.items():
            prompter.say(f"{letter:>4}  sub-{one.visit.where.subject}: {one.words}")
        if due and (answer := prompter.choose("Who has come?", (*due, "new"), None)) != "new":
            kind, where = due[answer].kind, due[answer].visit.where
            if (query := due[answer].query) and prompter.choose(query, ("yes", "no"), "no") == "no":
                continue
            if kind != "set_session":
                return visit_to_open(where, next_session=kind == "next_session")
            prompter.say(set_session(out, where.subject, None, due[answer].session or ""))
        elif subject := prompter.ask_digits("The new participant's ID?"):
            return subject
        elif not prompter.on_terminal:
            raise BadInput("No participant was named.", "Give one with --subject.")


def _letters() -> Iterator[str]:
    """Names for the entries of a list. A number could be taken for an ID."""
    for length in itertools.count(1):
        yield from map("".join, itertools.product(ascii_lowercase, repeat=length))


def require_same_person(visit: Visit) -> None:
    """Ask before a typed ID takes a begun visit's tubes and levels over. A pipe is not asked."""
    prompter = Prompter(None, visit.launch.rig.typed_keys)
    if visit.met_before and prompter.on_terminal and not visit.complete:
        question = f"{visit.met_before} Is this the same person?"
        if prompter.choose(question, ("same", "another"), None) == "another":
            raise BadInput("Nothing was opened.", "Give this person an ID of their own.")


def is_newcomer(visit: Visit, anew: bool) -> bool:
    """Ask, if it matters. Only a piped answer can carry the visit on by Enter alone."""
    if not had_participant(visit.history):
        return False
    prompter = Prompter(None, visit.launch.rig.typed_keys)
    usual = "another" if anew else prompter.if_piped("same")
    when = visit.history.headers[0].started[:16].replace("T", " ")
    question = f"Is this the same person who was set up as {visit.where.title} on {when}?"
    return prompter.choose(question, ("another", "same"), usual) == "another"
