"""The work-up: the operator finds each stimulator's level with the participant, step by step.

The level is set by hand on the device, so it is only ever the operator's word.
"""

from controller.bus.messages.stimuli import LevelChosen, LevelRated, LevelTried
from controller.journal.stimuli import same_level
from controller.visit.checks.limits import stimuli_left
from controller.visit.open_visit import OpenVisit
from controller.visit.operator_text import typed_text
from controller.visit.stimulus_level import recent_tries, tried_levels
from devices.gate.doses import Train, latch_message
from labfiles.errors import Refused
from paradigms.plan.steps import Stimulate

LONGEST_LEVEL = 40


def why_no_try(opened: OpenVisit, name: str) -> str | None:
    if latch_message(opened.gate.state):
        return "Reset first."
    if name not in opened.gate.electrodes_on:
        return "Put the electrodes on first."
    return None if tries_left(opened, name) else "The rest of the visit needs all that is allowed."


def tries_left(opened: OpenVisit, name: str) -> int:
    """How many stimuli can be given before the rest of the visit would pass the limit."""
    needed = sum((phase.stimuli | phase.most_stimuli).get(name, 0) for phase in opened.ahead())
    return max(stimuli_left(opened, opened.find_stimulator(name)) - needed, 0)


def step_to_try(opened: OpenVisit, name: str) -> Stimulate:
    """What a try gives: the protocol's train with the most pulses."""
    return max(opened.stimulators_in_use[name], key=lambda step: step.pulses)


def turn(opened: OpenVisit) -> str:
    """A token that changes with each phase, stimulus, restart, STOP and move of electrodes."""
    history = opened.history
    counts = len(history.stimuli.trains), len(history.headers), opened.interruptions
    return "/".join(map(str, (opened.turn, *counts)))


def require_turn(opened: OpenVisit, seen: str) -> None:
    """Refuse a second click, or a confirmation that was asked for at an earlier `turn`."""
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


def can_rate(opened: OpenVisit, name: str) -> bool:
    """Whether the latest try may have been felt."""
    return any(one.outcome != "dropped" for one in recent_tries(opened, name)[-1:])


def rate_level(opened: OpenVisit, name: str, rating: str) -> None:
    """Note, or correct, what the participant said of the latest try."""
    if not (tries := recent_tries(opened, opened.find_stimulator(name))):
        raise Refused(f"No level of {name} has been tried.", "Give a stimulus first.")
    if not can_rate(opened, name):
        cause = f"The try at {tries[-1].level} was refused, so there is nothing to rate."
        raise Refused(cause, "Give a stimulus first.")
    rating = typed_text(rating, "rating", LONGEST_LEVEL).strip()
    _record(opened, LevelRated(tries[-1].train.id, rating))


def needs_reason(opened: OpenVisit, name: str, level: str) -> bool:
    """Whether a level is none of those that were tried."""
    return not any(same_level(level, tried) for tried in tried_levels(opened, name))


def choose_level(opened: OpenVisit, name: str, level: str, reason: str = "") -> None:
    """Note the level that is on the device for the phases to come. A later try voids it."""
    opened.require_idle()
    level = typed_text(level, "level", LONGEST_LEVEL).strip()
    if not needs_reason(opened, opened.find_stimulator(name), level):
        return _record(opened, LevelChosen(name, level))
    if not reason.strip():
        raise Refused(
            f"{level} was not tried. Tried: {', '.join(tried_levels(opened, name)) or 'none'}.",
            "Choose a level that was tried, or give a reason for this one.",
        )
    _record(opened, LevelChosen(name, level, typed_text(reason, "reason")))


def _record(opened: OpenVisit, event: LevelTried | LevelRated | LevelChosen) -> None:
    if not opened.supervisor.record(event):
        if isinstance(event, LevelChosen):
            opened.history.stimuli.chosen.pop(event.name, None)
        raise Refused("The journal did not take it.", "Try again.")
