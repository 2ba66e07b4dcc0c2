"""The readiness list of an open visit. Preflight, arming and the report all read this one list."""

from collections.abc import Iterator
from dataclasses import replace

from controller.bus.messages.base import ENGINE, INPUTS, JOURNAL, PUMPS, SOUND, TRACKER
from controller.bus.messages.eye import Calibrated, DriftChecked
from controller.preflight.findings import Check, Status, finding, in_order
from controller.preflight.liquid_checks import liquid_checks, mouthpiece_checks
from controller.preflight.screen import judge
from controller.preflight.trigger_checks import marker_checks
from controller.rig import feasibility
from controller.rig.launch import corrections
from controller.visit.over_limit import over_limit
from controller.visit.record_checks import record_checks
from controller.visit.sound_level import sound_checks
from controller.visit.state import VisitState
from controller.visit.stimulator_checks import stimulator_checks
from controller.visit.tracker_files import outstanding_edfs
from devices.errors import Problem
from paradigms.walk import Outline


def readiness(session: VisitState, phase: Outline | None = None) -> list[Check]:
    """Every finding, with those that bar `phase` (by default, the next) marked. Opens nothing."""
    phase = phase or next(iter(session.ahead()), None)
    launch, state, supplies = session.launch, session.gate.state, session.supplies(phase)
    checks = [*_failed_workers(session, phase), *_devices(session), *_tracker(session)]
    checks += [*session.static_checks(), *liquid_checks(launch, state, supplies)]
    checks += [*record_checks(session), *session.stream.findings()]
    if launch.rig.markers and session.supervisor.working(PUMPS):
        checks += marker_checks(session.trigger_ports.get("markers"))
    checks += stimulator_checks(session, phase)
    checks += sound_checks(session, phase)
    checks += _before(session, phase) if phase else ()
    for index, check in enumerate(checks):
        if overruled := session.history.overruled.get(check.key or ""):
            checks[index] = replace(check, bars=False, overruled=overruled.reason)
    if supplies or state.alarms:
        dosing, seen = bool(phase and phase.doses), session.mouthpiece_seen
        checks += list(mouthpiece_checks(state, launch.person, checks, dosing=dosing, seen=seen))
    return in_order(checks)


def _boxes(session: VisitState) -> list[str]:
    return [name for name in ("scanner", "buttons") if getattr(session.launch.rig, name).present]


def _failed_workers(session: VisitState, phase: Outline | None) -> Iterator[Check]:
    devices = {
        PUMPS: [f"line {name}" for name in session.launch.rig.lines],
        INPUTS: _boxes(session),
        ENGINE: ["screen"],
        TRACKER: ["tracker"],
        SOUND: ["sound"],
    }
    for worker, health in session.supervisor.health.items():
        if session.supervisor.working(worker):
            continue
        vital = worker != TRACKER  # a run may go without eye data
        vital &= worker != SOUND or bool(phase and phase.plays)
        status: Status = "fail" if vital and health.problem else "warn"
        cause = health.problem or f"The {worker} process is still starting."
        for problem in health.problems or [Problem("", cause, "" if health.problem else "Wait.")]:
            for device in [problem.device] if problem.device else devices.get(worker) or ["rig"]:
                found = finding(device, status, problem, worker)
                yield replace(found, step="retry" if health.problem else "wait", bars=vital)
    if session.disk_trouble and session.supervisor.working(JOURNAL):
        yield Check("rig", "fail", session.disk_trouble, step="free_disk", bars=True)


def _devices(session: VisitState) -> Iterator[Check]:
    working, screen = session.supervisor.working, session.launch.rig.screen
    for name in session.lines_in_use & session.pump_models.keys() if working(PUMPS) else ():
        yield Check(f"line {name}", "pass", f"{session.pump_models[name]} is set up.")
        yield from (Check(f"line {name}", "warn", *one) for one in session.pump_cautions[name])
    for name in _boxes(session) if working(INPUTS) else ():
        listening = getattr(session.launch.rig, name).has_box
        yield Check(name, "pass", "Listening." if listening else "Its start port is open.")
    if not working(ENGINE) or screen.mock:
        return
    if session.screen is None:
        yield Check("screen", "warn", "It is being measured.", "Wait.", step="wait", bars=True)
    for check in judge(screen, session.screen) if session.screen else ():
        if check.status == "fail":
            check = replace(check, step="mend_screen", bars=True)
        yield check if check.status == "pass" else replace(check, worker=ENGINE)


def _tracker(session: VisitState) -> Iterator[Check]:
    if session.supervisor.working(TRACKER):
        if (made := session.tracker_calibration) and made.verdict == "good":
            yield Check("tracker", "pass", made.words)
        else:
            message = made.words if made else "It has not been calibrated for this participant."
            fix = "Calibrate and validate it before a run."
            yield Check("tracker", "warn", message, fix, step="calibrate_tracker")
        if (drift := _drift_since_calibration(session)) and drift.good:
            yield Check("tracker", "pass", drift.words)
        elif drift:
            fix = "Calibrate and validate it again."
            yield Check("tracker", "warn", drift.words, fix, step="calibrate_tracker")
    if edfs := outstanding_edfs(session.history):
        message = f"Still on the tracker's disk: {', '.join(edfs)}."
        fix = "Fetch them between runs, or after the visit."
        yield Check("tracker", "warn", message, fix, step="fetch_edfs")


def _drift_since_calibration(session: VisitState) -> DriftChecked | None:
    events = reversed(session.history.others)
    last = next((event for event in events if isinstance(event, Calibrated | DriftChecked)), None)
    return last if isinstance(last, DriftChecked) else None


def _before(session: VisitState, phase: Outline) -> Iterator[Check]:
    rig = session.launch.rig
    adds_ml = feasibility.counted_ml([phase], rig, corrections(session.launch.calibrations))
    if phase.doses and (over_ml := session.gate.total_ml + adds_ml - rig.limits.total_ml) > 1e-9:
        yield over_limit(session, phase, "protocol", "limits.total_ml", f"{over_ml:.2f} ml")
    if session.clock.now() < session.last_pulse_at + session.quiet_s(phase):
        message, fix = "Scanner pulses are still arriving.", "Wait for that scan to end."
        yield Check("scanner", "warn", message, fix, step="wait", bars=True)
