"""Which of a stimulator's tries and chosen levels still hold. Skin and electrodes change."""

from controller.bus.messages.stimuli import LevelTried
from controller.outputs.stimulus import LevelChoice, TrainRecord
from controller.visit.state import VisitState


def recent_tries(opened: VisitState, name: str) -> list[TrainRecord]:
    """The work-up's tries that have not gone stale, the refused ones too."""
    history = opened.history
    asked = (e for e in history.logged if isinstance(e, LevelTried) and e.train.name == name)
    return [history.stimuli.trains[e.train.id] for e in asked if not opened.is_stale(e)]


def tried_levels(opened: VisitState, name: str) -> list[str]:
    """The levels that may be chosen without a reason: the participant has had a whole stimulus."""
    whole = (one for one in recent_tries(opened, name) if one.outcome == "completed")
    return list(dict.fromkeys(one.level for one in whole if one.level))


def choice_in_force(opened: VisitState, name: str) -> LevelChoice | None:
    """The latest choice of a level, unless a try has voided it or it has gone stale."""
    stimuli = opened.history.stimuli
    if name not in stimuli.chosen:
        return None
    choice = next(one for one in reversed(stimuli.choices) if one.event.name == name)
    return None if opened.is_stale(choice.event) else choice


def try_status(one: TrainRecord) -> str:
    """A try's outcome as the operator reads it."""
    return "refused" if one.outcome == "dropped" else one.outcome
