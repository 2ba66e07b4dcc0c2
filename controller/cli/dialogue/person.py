"""Who has come for a visit that was set up before, as a question in a terminal."""

from controller.cli.prompts import Prompter
from controller.visit.opening.former_holder import had_participant
from controller.visit.opening.setup import Visit


def is_newcomer(visit: Visit, anew: bool) -> bool:
    """Ask, if it matters. Only a piped answer can carry the visit on by Enter alone."""
    if not had_participant(visit.history):
        return False
    prompter = Prompter(None, visit.launch.rig.typed_keys)
    usual = "another" if anew else None if prompter.on_terminal else "same"
    when = visit.history.headers[0].started[:16].replace("T", " ")
    question = f"Is this the same person who was set up as {visit.where.title} on {when}?"
    return prompter.choose(question, ("another", "same"), usual) == "another"
