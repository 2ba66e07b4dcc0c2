"""The part of the view that shows each stimulator in use, and its work-up."""

from typing import Any

from controller.visit.actions import work_up
from controller.visit.checks.limits import stimuli_left
from controller.visit.open_visit import OpenVisit
from controller.visit.stimulus_level import choice_in_force, recent_tries, tried_levels, try_status


def stimulators_view(opened: OpenVisit) -> list[dict[str, Any]]:
    return [_stimulator(opened, name) for name in opened.stimulators_worn]


def _stimulator(opened: OpenVisit, name: str) -> dict[str, Any]:
    maybe_on, fires = name in opened.electrodes_maybe_on, name in opened.stimulators_in_use
    electrodes = "on" if name in opened.gate.electrodes_on else None if maybe_on else "off"
    work = _work_up(opened, name) if fires else {}
    return {"name": name, "electrodes": electrodes, "fires": fires} | work


def _work_up(opened: OpenVisit, name: str) -> dict[str, Any]:
    choice, limit = choice_in_force(opened, name), opened.launch.rig.stimulators[name].max_per_visit
    return {
        "level": choice and choice.event.level,
        "level_tried": bool(choice and choice.tried),
        "given": limit - stimuli_left(opened, name),
        "limit": limit,
        "pulses": work_up.step_to_try(opened, name).pulses,
        "tries": [
            {"level": one.level, "rating": one.rating, "outcome": try_status(one)}
            for one in recent_tries(opened, name)
        ],
        "can_rate": work_up.can_rate(opened, name),
        "tried_levels": tried_levels(opened, name),
        # It walks the plan, which is too slow while a phase is under way.
        "tries_left": None if opened.history.current else work_up.tries_left(opened, name),
    }
