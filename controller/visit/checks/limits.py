"""The findings for what would take a person past the day's limit of liquid or stimuli."""

from collections.abc import Callable, Iterator, Sequence

from controller.bus.messages.findings import Check
from controller.rig import feasibility
from controller.rig.launch import corrections
from controller.visit.state import VisitState
from paradigms.walking.walk import Outline


def stimuli_left(opened: VisitState, name: str) -> int:
    """How many more stimuli the stimulator's limit allows."""
    given = opened.history.stimuli.given[name] + opened.launch.other_visits_stimuli.get(name, 0)
    return opened.launch.rig.stimulators[name].max_per_visit - given


def liquid_limit(opened: VisitState, phase: Outline) -> Iterator[Check]:
    """The finding, if any, that `limits.total_ml` bars this phase."""
    launch, applied = opened.launch, corrections(opened.launch.calibrations)
    left_ml = launch.rig.limits.total_ml - opened.gate.total_ml - launch.other_visits_ml
    return _over_limit(
        opened, phase, lambda phases: feasibility.counted_ml(phases, launch.rig, applied),
        left_ml, launch.other_visits_ml, "protocol", "limits.total_ml", "{:.2f} ml",
    )  # fmt: skip


def stimulus_limit(opened: VisitState, phase: Outline, name: str) -> Iterator[Check]:
    """The finding, if any, that a stimulator's `max_per_visit` bars this phase."""
    return _over_limit(
        opened, phase, lambda phases: sum(one.stimuli.get(name, 0) for one in phases),
        stimuli_left(opened, name), opened.launch.other_visits_stimuli.get(name, 0),
        f"stimulator {name}", f"stimulators.{name}.max_per_visit", "{:g}",
    )  # fmt: skip


def _over_limit(
    opened: VisitState,
    phase: Outline,
    needed: Callable[[Sequence[Outline]], float],
    left: float,
    elsewhere: float,
    device: str,
    key: str,
    amount: str,
) -> Iterator[Check]:
    """`elsewhere` was given in the day's other visits. `amount` formats a quantity."""
    phases, what, fix = [phase], "This", "Skip it, or leave it out."
    if elsewhere and not opened.history.attempts:  # better found now than halfway through
        phases, what, fix = opened.ahead(), "This visit", "Leave runs out, or do it on another day."
    elif opened.interrupted and 0 < opened.upcoming()[0].trials < phase.trials:
        what, fix = "Repeating the run", "Go on with the rest of it, or skip it."
    if (adds := needed(phases)) and (over := adds - left) > 1e-9:
        message = f"{what} would exceed the participant's limit ({key}) by {amount.format(over)}."
        message += f" Their other visits today gave {amount.format(elsewhere)}." * bool(elsewhere)
        yield Check(device, "fail", message, fix, step="fewer_doses", bars=True)
