"""The rules for a lab's conditions, and for the steps and items that follow signals."""

import math
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from devices.display.scene import Gauge
from labfiles.errors import BadInput
from paradigms.plan.conditions import GAZE, Condition, Look
from paradigms.plan.steps import Measure, Phase, Run, Screen, Until, signals_of

_MOST_HEIGHTS = 1.5  # more must be meant as pixels or degrees
_EXAMPLE = 'Give a list, such as [Above("grip", 50)] or [LookAt(0, 0, 0.1)].'


def plain_conditions(name: str, value: object) -> tuple[Condition, ...]:
    """The conditions in plain values, or BadInput."""
    listed: Sequence[Any] = value if isinstance(value, Sequence) else [value]
    if not (listed and all(isinstance(one, Condition) for one in listed)):
        raise BadInput(f"{name} is {value!r:.40}, which holds no conditions.", _EXAMPLE)
    return tuple(map(_plain, listed))


def check_signals(step: Screen, phase: Phase | None) -> None:
    if isinstance(step, Until) and not step.timeout_s:
        raise BadInput("a signal that is lost would never end this.", "Give it a timeout_s.")
    if isinstance(step, Measure) and not step.duration_s:
        raise BadInput("this Measure would get no sample.", "Give it a duration_s above 0.")
    if GAZE not in signals_of(step):
        return
    levels = [gauge.signal for scene in step.scenes for gauge in scene.find(Gauge)]
    if isinstance(step, Until):
        levels += [one.signal for one in step.each_condition if not isinstance(one, Look)]
    if GAZE in levels or (isinstance(step, Measure) and step.signal == GAZE):
        raise BadInput("the gaze is a place, and has no level.", "Use LookAt or LookAway.")
    if not isinstance(phase, Run):
        raise BadInput(
            "the eye is tracked only in a run.", "Begin this phase with Run, which needs no TR."
        )


def _plain(one: Condition) -> Condition:
    try:
        one = replace(one, dwell_s=float(one.dwell_s))
        if isinstance(one, Look):
            x, y, radius = float(one.x), float(one.y), float(one.radius)
            one = replace(one, x=x, y=y, radius=radius, degrees=bool(one.degrees))
            sound = math.isfinite(x + y + radius) and radius > 0
        else:
            level = math.nan if one.level is None else float(one.level)
            one = replace(one, signal=one.signal.lower(), level=level)
            one, sound = one if math.isfinite(level) else replace(one, level=None), True
    except (TypeError, ValueError, AttributeError):
        sound = False
    if not (sound and 0 <= one.dwell_s < math.inf):
        raise BadInput(
            f"{one!r:.80} can never be met.",
            "Give a signal's name as text, the rest as numbers, and a radius above 0.",
        )
    if isinstance(one, Look) and not one.degrees and max(abs(x), abs(y), radius) > _MOST_HEIGHTS:
        raise BadInput(
            f"{one!r:.80} reaches far off the screen.",
            "Give screen heights from the centre, as for a picture, or add degrees=True.",
        )
    return one
