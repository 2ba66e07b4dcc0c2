"""The work-up: the operator finds each stimulator's level with the participant, step by step.

The level is set by hand on the device, so it is only ever the operator's word.
"""

from controller.bus.messages.stimuli import LevelChosen, LevelRated, LevelTried
from controller.visit.open_visit import OpenVisit
from controller.visit.operator_text import typed_text
from devices.gate.doses import Train
from labfiles.errors import Refused
from paradigms.plan.steps import Stimulate

LONGEST_LEVEL = 40


def tries_left(opened: OpenVisit, name: str) -> int:
    """How many stimuli can be given before the rest of the visit would pass the limit."""
    limit = opened.launch.rig.stimulators[opened.find_stimulator(name)].max_per_visit
    needed = sum(step.name == name for phase in opened.ahead() for _, step in phase.trains)
    return max(limit - opened.history.stimuli.given[name] - needed, 0)


def step_to_try(opened: OpenVisit, name: str) -> Stimulate:
    """What a try gives: the protocol's train with the most pulses."""
    return max(opened.stimulators_in_use[name], key=lambda step: step.pulses)


def turn(opened: OpenVisit) -> str:
    """It changes with the visit's own turn, and with every stimulus that is asked for."""
    return f"{opened.turn}/{len(opened.history.stimuli.trains)}"


def require_turn(opened: OpenVisit, seen: str) -> None:
    """So that a second click, or a page that has fallen behind, gives and notes nothing."""
    if seen != turn(opened):
        raise Refused("The work-up has moved on.", "Look at its tries, and then go on.")


def try_level(opened: OpenVisit, name: str, level: str) -> None:
    """Give one stimulus, at the level that the operator has set."""
    opened.require_idle()
    level = typed_text(level, "level", LONGEST_LEVEL).strip()
    step = step_to_try(opened, opened.find_stimulator(name))
    train = Train(opened.new_output_id(), name, step.pulses, step.interval_s, "practice")
    _record(opened, LevelTried(train, level))  # even if it is refused, the dial has been moved
    if not tries_left(opened, name):
        raise Refused(
            f"Another try would leave too little of stimulators.{name}.max_per_visit for the rest "
            "of the visit.",
            "Choose a level without it.",
        )
    done = opened.stimulate(train)
    if done.outcome != "completed":
        raise Refused(f"The stimulus is {done.outcome}. {done.reason}")


def rate_level(opened: OpenVisit, name: str, rating: str) -> None:
    """Note, or correct, what the participant said of the latest try."""
    if not (tries := list(opened.history.stimuli.tries(opened.find_stimulator(name)))):
        raise Refused(f"No level of {name} has been tried.", "Give a stimulus first.")
    rating = typed_text(rating, "rating", LONGEST_LEVEL).strip()
    _record(opened, LevelRated(tries[-1].train.id, rating))


def choose_level(opened: OpenVisit, name: str, level: str) -> None:
    """Note the level that is on the device for the phases to come. A later try voids it."""
    opened.require_idle()
    level = typed_text(level, "level", LONGEST_LEVEL).strip()
    _record(opened, LevelChosen(opened.find_stimulator(name), level))


def _record(opened: OpenVisit, event: LevelTried | LevelRated | LevelChosen) -> None:
    if not opened.supervisor.record(event):
        if isinstance(event, LevelChosen):
            opened.history.stimuli.chosen.pop(event.name, None)
        raise Refused("The journal did not take it.", "Try again.")
