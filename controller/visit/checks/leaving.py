"""What is to be done with the mouthpiece and the lines before a visit is left or closed."""

from controller.bus.messages.base import PUMPS
from controller.bus.messages.findings import Check
from controller.visit.state import VisitState
from devices.gate.doses import latch_message


def leaving_steps(opened: VisitState) -> list[Check]:
    """In order. Only the mouthpiece bars leaving, since the visit may be carried on at once."""
    if not opened.supervisor.working(PUMPS):  # nothing can be noted, so the next visit asks
        return []
    state, steps = opened.gate.state, []
    if state.mouthpiece_in and opened.launch.rig.lines:
        message, fix = "The mouthpiece is in.", "Take it out."
        steps.append(Check("rig", "warn", message, fix, step="mouthpiece_out", bars=True))
    used = [name for name in sorted(opened.lines_in_use) if _needs_flush(opened, name)]
    if used and latch_message(state):
        fix = "Clear any blocked line, and reset, so that the lines can be flushed."
        steps.append(Check("rig", "warn", "The pumps are stopped.", fix, step="reset"))
    for name in used:
        message, fix = f"Line {name} has not been flushed.", "Load water, and flush it."
        steps.append(Check(f"line {name}", "warn", message, fix, step="flush", line=name))
    return steps


def _needs_flush(opened: VisitState, line: str) -> bool:
    """Another participant's line is left alone, since this visit may have been opened by a slip."""
    ledger = opened.ledger(line)
    wet = bool(ledger.mouths or (ledger.tube and not ledger.rinsed))
    return wet and not ledger.used_by_other(opened.launch.person)
