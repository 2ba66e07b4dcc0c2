"""The readiness list's findings about stimulators."""

from collections.abc import Iterator
from dataclasses import replace

from controller.bus.messages.base import PUMPS
from controller.bus.messages.findings import Check, Remedy
from controller.preflight.findings import finding
from controller.preflight.trigger_checks import electrodes_left_on
from controller.visit.checks.limits import stimulus_limit
from controller.visit.state import VisitState
from controller.visit.stimulus_level import choice_in_force
from paradigms.plan.steps import Run
from paradigms.walking.walk import Outline


def stimulator_checks(opened: VisitState, phase: Outline | None) -> Iterator[Check]:
    """A stimulator's findings bar only a `phase` that uses it, unless electrodes are in doubt."""
    ahead = {name for later in opened.ahead() for name in later.stimuli}
    for name in opened.stimulators_worn:
        if name in opened.electrodes_maybe_on and not connected(opened, name):
            yield electrodes_left_on(name)
        elif phase and isinstance(phase.phase, Run) and _may_be_fitted(opened, name):
            yield Check(
                f"stimulator {name}", "warn",
                f"This visit never fires {name}, but another session did.",
                "Put its electrodes on if the protocol has them worn, and say where they are.",
                step="locate_electrodes", bars=True, stimulator=name,
            )  # fmt: skip
        needed = bool(phase and name in phase.stimuli)  # also if only some answers call for it
        for check in _findings(opened, name) if needed or name in ahead else ():
            yield replace(check, stimulator=name, bars=bool(needed and check.step))
        if phase and name in opened.stimulators_in_use:
            yield from stimulus_limit(opened, phase, name)


def _may_be_fitted(opened: VisitState, name: str) -> bool:
    """Whether nothing else would make the operator say that its electrodes are on."""
    accounted = {*opened.stimulators_in_use, *opened.electrodes_maybe_on, *opened.electrodes_unworn}
    return name not in accounted


def connected(opened: VisitState, name: str) -> bool:
    port = opened.trigger_ports.get(f"stimulator {name}")
    return bool(opened.supervisor.working(PUMPS) and port and not port.problem)


def _findings(opened: VisitState, name: str) -> Iterator[Check]:
    device = f"stimulator {name}"
    port, choice = opened.trigger_ports.get(device), choice_in_force(opened, name)
    level = choice and choice.event.level

    def to_do(step: Remedy, message: str, fix: str) -> Check:
        return Check(device, "warn", message, fix, step=step)

    if port and connected(opened, name):
        yield Check(device, "pass", f"{port.port} is open: {port.description}.")
        if name not in opened.gate.electrodes_on:
            how = "not known to be on" if name in opened.electrodes_maybe_on else "off"
            fix = f"Set it to {level or 'its lowest level'}, then put them on."
            yield to_do("electrodes_on", f"The electrodes of {name} are {how}.", fix)
    elif opened.supervisor.working(PUMPS) and name not in opened.electrodes_maybe_on:
        # Otherwise the dead worker or the electrodes are the finding.
        lost = finding(device, "fail", port.problem if port else "Its port hangs.", PUMPS)
        yield replace(lost, step="retry")
    if choice and choice.tried:
        yield Check(device, "pass", f"Its level is {level}, by the operator's word.")
    elif choice:
        message = f"Its level is {level}, which was never tried."
        yield Check(device, "warn", message, f"Reason: {choice.event.reason or 'none given'}")
    elif name in opened.history.stimuli.chosen:
        yield to_do("work_up", f"The level of {name} is out of date.", "Do the work-up again.")
    else:
        yield to_do("work_up", f"No level of {name} has been chosen.", "Do the work-up.")
