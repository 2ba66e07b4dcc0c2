"""A run cannot be had again, so it waits for all that the rig is meant to record."""

from dataclasses import replace

from controller.bus.messages.base import SIGNALS, TRACKER
from controller.bus.messages.findings import Check
from controller.visit.state import VisitState
from paradigms.plan.steps import Run
from paradigms.walking.walk import Outline


def required_for_a_run(opened: VisitState, phase: Outline | None, check: Check) -> Check:
    """The finding as a bar, if it would cost a run its eye data or a signal.

    A reason to overrule it holds for this launch, and until a device that is down has come back.
    """
    if check.bars:  # the phase follows it, and has stricter rules
        return check
    if check.step == "retry" and check.worker in (TRACKER, SIGNALS):
        key = f"{check.device}/down/{opened.times_connected[check.device]}"
    elif check.step == "calibrate_tracker" and check.key:
        key = check.key
    else:
        return check
    is_run, launch = bool(phase and isinstance(phase.phase, Run)), len(opened.history.headers)
    return replace(check, bars=is_run, key=f"{key}/launch {launch}", bench_waives=True)
