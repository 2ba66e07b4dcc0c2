"""The finding for a phase that would take a visit past its limit of liquid or stimuli."""

from controller.bus.messages.findings import Check
from controller.visit.state import VisitState
from paradigms.walking.walk import Outline


def over_limit(opened: VisitState, phase: Outline, device: str, key: str, by: str) -> Check:
    """Of an interrupted run, the rest may fit where a repeat does not."""
    what, fix = "This", "Skip it, or leave it out."
    if opened.interrupted and 0 < opened.upcoming()[0].trials < phase.trials:
        what, fix = "Repeating the run", "Go on with the rest of it, or skip it."
    message = f"{what} would exceed the visit's limit ({key}) by {by}."
    return Check(device, "fail", message, fix, step="fewer_doses", bars=True)
