"""The readiness list of an open visit. Preflight, arming and the report all read this one list."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from controller.bus.messages.base import ENGINE, INPUTS, JOURNAL, PUMPS, SIGNALS, SOUND, TRACKER
from controller.bus.messages.eye import DriftChecked
from controller.bus.messages.findings import Check, Status
from controller.preflight.findings import finding, in_order
from controller.preflight.liquid_checks import liquid_checks, mouthpiece_checks
from controller.preflight.screen import judge
from controller.preflight.trigger_checks import marker_checks
from controller.visit.checks.bench_test import waived_on_the_bench
from controller.visit.checks.limits import liquid_limit
from controller.visit.checks.recordings import required_for_a_run
from controller.visit.checks.records import record_checks
from controller.visit.checks.signals import followed, signal_checks, strict_about_gaze
from controller.visit.checks.stimulators import stimulator_checks
from controller.visit.sound_level import sound_checks
from controller.visit.state import VisitState
from controller.visit.tracker_files import outstanding_edfs
from devices.errors import Problem
from paradigms.plan.conditions import GAZE
from paradigms.plan.steps import Run
from paradigms.walking.walk import Outline


def readiness(opened: VisitState, phase: Outline | None = None) -> list[Check]:
    """Every finding, with those that bar `phase` (by default, the next) marked. Opens nothing."""
    phase = phase or next(iter(opened.ahead()), None)
    launch, state, supplies = opened.launch, opened.gate.state, opened.supplies(phase)
    checks = [*_failed_workers(opened, phase), *_devices(opened), *signal_checks(opened, phase)]
    checks += strict_about_gaze(opened, phase, _tracker(opened))
    checks = [required_for_a_run(opened, phase, check) for check in checks]
    idle = launch.rig.lines.keys() - {name for name, one in supplies.items() if one.next_ml}
    checks += [replace(c, bars=False) if c.line in idle else c for c in opened.static_checks()]
    checks += liquid_checks(launch, state, supplies, opened.time_of_day())
    checks += [*record_checks(opened), *opened.stream.findings()]
    if launch.rig.markers and opened.supervisor.working(PUMPS):
        checks += marker_checks(opened.trigger_ports.get("markers"))
    checks += stimulator_checks(opened, phase)
    checks += sound_checks(opened, phase)
    checks += _before(opened, phase) if phase else ()
    checks = [waived_on_the_bench(opened, check) for check in checks]
    for index, check in enumerate(checks):
        if overruled := opened.history.overruled.get(check.key or ""):
            checks[index] = replace(check, bars=False, overruled=overruled.reason)
    if supplies or state.alarms:
        dosing, seen = bool(phase and phase.doses), opened.mouthpiece_seen
        checks += list(mouthpiece_checks(state, launch.person, checks, dosing=dosing, seen=seen))
    return in_order(checks)


def advised(checks: Iterable[Check], phase: Outline) -> list[Check]:
    """The findings that bar nothing, but that the operator is led through before `phase`."""
    is_run = isinstance(phase.phase, Run)

    def wanted(check: Check) -> bool:
        eye = check.step == "calibrate_tracker" or check.worker == TRACKER
        return check.step == "locate_mouthpiece" or (eye and is_run)

    return [check for check in checks if wanted(check) and not (check.bars or check.overruled)]


def _boxes(opened: VisitState) -> list[str]:
    return [name for name in ("scanner", "buttons") if getattr(opened.launch.rig, name).present]


def _failed_workers(opened: VisitState, phase: Outline | None) -> Iterator[Check]:
    devices = {
        PUMPS: [f"line {name}" for name in opened.launch.rig.lines],
        INPUTS: _boxes(opened),
        ENGINE: ["screen"],
        TRACKER: ["tracker"],
        SOUND: ["sound"],
        SIGNALS: [f"signal {name}" for name in opened.launch.rig.signals],
    }
    signals = followed(opened, phase)
    for worker, health in opened.supervisor.health.items():
        if opened.supervisor.working(worker):
            continue
        vital = worker != TRACKER or GAZE in signals  # for other runs it can be overruled
        vital &= worker != SIGNALS or bool(signals - {GAZE})
        vital &= worker != SOUND or bool(phase and phase.plays)
        status: Status = "fail" if vital and health.problem else "warn"
        cause = health.problem or f"The {worker} process is still starting."
        for problem in health.problems or [Problem("", cause, "" if health.problem else "Wait.")]:
            for device in [problem.device] if problem.device else devices.get(worker) or ["rig"]:
                found = finding(device, status, problem, worker)
                yield replace(found, step="retry" if health.problem else "wait", bars=vital)
    if opened.disk_trouble and opened.supervisor.working(JOURNAL):
        yield Check("rig", "fail", opened.disk_trouble, step="free_disk", bars=True)


def _devices(opened: VisitState) -> Iterator[Check]:
    working, screen = opened.supervisor.working, opened.launch.rig.screen
    if opened.host.may_sleep:
        message = "This desktop does not let pavctl keep the computer awake. Sleep would end a run."
        yield Check("rig", "warn", message, "Switch off suspend and screen blanking.")
    for name in opened.lines_in_use & opened.pump_models.keys() if working(PUMPS) else ():
        yield Check(f"line {name}", "pass", f"{opened.pump_models[name]} is set up.")
        yield from (Check(f"line {name}", "warn", *one) for one in opened.pump_cautions[name])
    for name in _boxes(opened) if working(INPUTS) else ():
        listening = getattr(opened.launch.rig, name).has_box
        yield Check(name, "pass", "Listening." if listening else "Its start port is open.")
    if not working(ENGINE) or screen.mock:
        return
    if opened.screen is None:
        yield Check("screen", "warn", "It is being measured.", "Wait.", step="wait", bars=True)
    for check in judge(screen, opened.screen) if opened.screen else ():
        if check.key:
            check = replace(check, step="mend_screen", bars=True)
        yield check if check.status == "pass" else replace(check, worker=ENGINE)


def _tracker(opened: VisitState) -> Iterator[Check]:
    if opened.supervisor.working(TRACKER):
        if (made := opened.tracker_calibration) and made.verdict == "good":
            yield Check("tracker", "pass", made.words)
        else:
            message = made.words if made else "It has not been calibrated for this participant."
            fix = "Calibrate and validate it before a run."
            usable = made and made.verdict in ("fair", "unknown")
            key = None if usable else f"tracker/{message}"
            yield Check("tracker", "warn", message, fix, step="calibrate_tracker", key=key)
        if (drift := _drift_since_calibration(opened)) and drift.good:
            yield Check("tracker", "pass", drift.words)
        elif drift:
            fix = "Calibrate and validate it again."
            key = None if drift.offset_deg is None else f"tracker/{drift.words}"
            yield Check("tracker", "warn", drift.words, fix, step="calibrate_tracker", key=key)
    if edfs := outstanding_edfs(opened.history):
        message = f"Still on the tracker's disk: {', '.join(edfs)}."
        fix = "Fetch them between runs, or after the visit."
        yield Check("tracker", "warn", message, fix, step="fetch_edfs")


def _drift_since_calibration(opened: VisitState) -> DriftChecked | None:
    last = opened.history.eye_check
    return last if isinstance(last, DriftChecked) else None


def _before(opened: VisitState, phase: Outline) -> Iterator[Check]:
    yield from liquid_limit(opened, phase)
    if opened.clock.now() < opened.last_pulse_at + opened.quiet_s(phase):
        message, fix = "Scanner pulses are still arriving.", "Wait for that scan to end."
        yield Check("scanner", "warn", message, fix, step="wait", bars=True)
