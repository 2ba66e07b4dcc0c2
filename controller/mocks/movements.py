"""Where the simulated participant looks, and how hard they squeeze, on a screen with signals."""

from dataclasses import dataclass, field

from controller.bus.messages.visit import Flip
from paradigms.plan.conditions import GAZE, Above, Below, Condition, LookAt, LookAway
from paradigms.plan.participant import Reaction

_STRAYS = 0.1  # the share of guesses that look away


@dataclass
class Movement:
    """Made a reaction's `after_s` into the screen. Until then, the eye is at `rest`."""

    rest: tuple[float, float] | None = None  # None leaves that to the scene
    look: tuple[float, float] | None = None
    levels: dict[str, float] = field(default_factory=dict)  # by signal; the others rest


def movement(reaction: Reaction, flip: Flip, peak: float) -> Movement:
    """A key or a place meets one of the conditions. Without any, it squeezes up to `peak`."""
    made, sensors = Movement(), [name for name in flip.signals if name != GAZE]
    if GAZE in flip.signals:
        held = (one for one in flip.conditions if isinstance(one, LookAway))
        made.rest = next(((one.x, one.y) for one in held), (0.0, 0.0))
    match _chosen(reaction, flip.conditions):
        case Above(signal, level) if level is not None:
            made.levels[signal] = max(1.5 * level, 0) if level else peak
        case Below(signal, level) if level is not None:
            made.levels[signal] = min(1.5 * level, 0) if level else -peak
        case LookAt(x, y):
            made.look = (x, y)
        case LookAway(x, y, radius):
            made.look = (x + 2 * radius + 0.02, y)
        case None if not flip.conditions and (reaction.key or reaction.place is not None):
            made.levels = dict.fromkeys(sensors, peak)
    if reaction.squeeze is not None:
        made.levels = dict.fromkeys(sensors, reaction.squeeze)
    made.look = reaction.look or made.look
    return made


def _chosen(reaction: Reaction, conditions: tuple[Condition, ...]) -> Condition | None:
    if reaction.key:
        return conditions[reaction.key - 1] if reaction.key <= len(conditions) else None
    if (place := reaction.place) is None:
        return None
    strays: list[Condition] = [one for one in conditions if isinstance(one, LookAway)]
    if strays and place > 1 - _STRAYS:
        return strays[0]
    wanted = [one for one in conditions if one not in strays]
    return wanted[min(int(place * len(wanted)), len(wanted) - 1)] if wanted else None
