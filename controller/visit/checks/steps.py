"""The operator's steps after a fault, before leaving a visit, and at its end. Each is in order."""

from controller.bus.messages.base import PUMPS
from controller.bus.messages.findings import Check
from controller.journal.attempt import Attempt
from controller.journal.log import crashed_in
from controller.visit.checks.readiness import readiness
from controller.visit.series import scanned
from controller.visit.state import VisitState
from controller.visit.tracker_files import outstanding_edfs
from devices.gate.doses import latch_message

_MOUTHPIECE_OUT = Check(
    "rig", "warn", "The mouthpiece is in.", "Take it out.", step="mouthpiece_out", bars=True
)


def open_crash(opened: VisitState) -> Attempt | None:
    """The attempt in which the controller crashed, while its phase is still to be dealt with."""
    crashed = crashed_in(opened.history)
    return crashed if crashed and crashed.start.phase not in opened.history.settled else None


def recovery_steps(opened: VisitState) -> list[Check]:
    """The steps after STOP, an alarm or a crash. Empty if there was none."""
    state, crashed = opened.gate.state, open_crash(opened)
    if not ((latched := latch_message(state)) or crashed):
        return []
    found = readiness(opened)
    scanning = opened.launch.rig.scanner.present and any(p.volumes for p in opened.visit.phases)
    stop_scan = "Stop the scanner if it is running." * scanning
    steps = [Check("rig", "warn", "Check on the participant.", stop_scan)]
    remedies = {check.step for check in found}
    lost = dict.fromkeys(check.worker for check in found if check.step == "retry" and check.bars)
    if PUMPS in lost or "electrodes_off" in remedies:
        steps += _electrodes_off(opened)
    if state.mouthpiece_in and (state.alarms or (crashed and "locate_mouthpiece" in remedies)):
        steps.append(_MOUTHPIECE_OUT)
    if not latched:  # then the readiness list has the rest
        return steps
    for worker in lost:
        message = "Mend what Preflight lists below."
        steps.append(Check("rig", "warn", message, worker=worker, step="retry", bars=True))
    message, fix = "Reset.", "Nothing starts by itself."
    if state.alarms:
        message, fix = "Clear the line, then reset.", "It will need priming."
    return [*steps, Check("rig", "warn", message, fix, step="reset", bars=True)]


def leaving_steps(opened: VisitState) -> list[Check]:
    """A flush does not bar leaving, since the visit may be carried on at once."""
    state, steps = opened.gate.state, _electrodes_off(opened)
    if not opened.supervisor.working(PUMPS):  # nothing more can be noted, so the next visit asks
        return steps
    if state.mouthpiece_in and opened.launch.rig.lines:
        steps.append(_MOUTHPIECE_OUT)
    used = [name for name in sorted(opened.lines_in_use) if _needs_flush(opened, name)]
    if used and latch_message(state):
        fix = "Clear any blocked line, and reset, so that the lines can be flushed."
        steps.append(Check("rig", "warn", "The pumps are stopped.", fix, step="reset"))
    for name in used:
        message, fix = f"Line {name} has not been flushed.", "Load water, and flush it."
        steps.append(Check(f"line {name}", "warn", message, fix, step="flush", line=name))
    return steps


def wrap_up_steps(opened: VisitState) -> list[Check]:
    """The steps between the last phase and the export."""
    steps, history = leaving_steps(opened), opened.history
    if edfs := outstanding_edfs(history):
        message = f"Still on the tracker: {', '.join(edfs)}."
        steps.append(Check("tracker", "warn", message, step="fetch_edfs"))
    if lacking := [a.name for a in scanned(history) if a.start.tr_s and not a.series]:
        message = f"No series number for {'; '.join(lacking)}."
        steps.append(Check("scanner", "warn", message, step="series"))
    return steps


def _electrodes_off(opened: VisitState) -> list[Check]:
    return [
        Check(
            f"stimulator {name}", "warn", f"Take the electrodes of {name} off.",
            step="electrodes_off", bars=True, stimulator=name,
        )
        for name in sorted(opened.electrodes_maybe_on)
    ]  # fmt: skip


def _needs_flush(opened: VisitState, line: str) -> bool:
    """Another participant's line is left alone, since this visit may have been opened by a slip."""
    ledger = opened.ledger(line)
    wet = bool(ledger.mouths or (ledger.tube and not ledger.rinsed))
    return wet and not ledger.used_by_other(opened.launch.person)
