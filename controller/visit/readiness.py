"""Preflight of a rig whose workers are up. It opens nothing: they have told all there is."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from controller.bus.messages.base import ENGINE, INPUTS, JOURNAL, PUMPS, TRACKER
from controller.bus.messages.doses import Connected
from controller.bus.messages.screen import ScreenMeasured
from controller.rig import feasibility
from controller.visit.tracker import last_calibration, outstanding_edfs
from controller.rig.launch import corrections
from controller.preflight import paper
from controller.preflight.findings import Check, Status, finding, in_order
from controller.preflight.screen import judge
from controller.visit.open_visit import OpenVisit

_described: WeakKeyDictionary[OpenVisit, list[Check]] = WeakKeyDictionary()  # it reads files


def review(session: OpenVisit) -> list[Check]:
    rig, launch, phases = session.launch.rig, session.launch, session.visit.phases
    if session not in _described:
        _described[session] = list(paper.described(rig, launch.state_folder, phases))
    left = phases[session.history.finished :]
    needed_ml = feasibility.drawn_ml(left, rig, corrections(launch.calibrations))
    checks = [*_devices(session), *_described[session]]
    if session.disk_trouble:
        checks.append(finding("rig", "fail", session.disk_trouble))
    return in_order([*checks, *paper.ledger(rig, session.gate.state, needed_ml)])


def _devices(session: OpenVisit) -> Iterator[Check]:
    rig, supervisor, events = session.launch.rig, session.supervisor, session.history.others
    boxes = [name for name in ("scanner", "buttons") if getattr(rig, name).present]
    lines = [f"line {name}" for name in rig.lines]
    owned = {
        JOURNAL: ["rig"],
        PUMPS: lines,
        INPUTS: boxes,
        ENGINE: ["screen"],
        TRACKER: ["tracker"],
    }
    for worker, health in supervisor.health.items():
        if not supervisor.working(worker):
            yield from _blame(worker, owned.get(worker, ["rig"]), health.problem)
    if supervisor.working(PUMPS):
        models = {event.line: event.model for event in events if isinstance(event, Connected)}
        for name in rig.lines.keys() & models.keys():
            yield Check(f"line {name}", "pass", f"{models[name]} is set up.")
    if supervisor.working(INPUTS):
        yield from (Check(name, "pass", "Listening.") for name in boxes)
    if supervisor.working(ENGINE) and not rig.screen.mock:
        found = next((e for e in reversed(events) if isinstance(e, ScreenMeasured)), None)
        for check in judge(rig.screen, found) if found else ():
            worker_to_retry = None if check.status == "pass" else ENGINE
            yield Check(check.device, check.status, check.message, check.fix, worker_to_retry)
    if supervisor.working(TRACKER):
        made = last_calibration(session.history)
        if made and made.verdict == "good":
            yield Check("tracker", "pass", made.words)
        else:
            message = made.words if made else "It has not been calibrated for this participant."
            yield Check("tracker", "warn", message, "Calibrate and validate it before a run.")
    if edfs := outstanding_edfs(session.history):
        message = f"Still on the tracker's disk: {', '.join(edfs)}."
        yield Check("tracker", "warn", message, "Fetch them between runs, or after the visit.")


def _blame(worker: str, devices: list[str], problem: str | None) -> Iterator[Check]:
    """A worker's problem has a line for each device at fault, which starts with its name."""
    status: Status = "warn" if worker == TRACKER or not problem else "fail"
    for text in (problem or "It is starting. Wait.").splitlines():
        prefix, _, rest = text.partition(": ")
        named = [
            name for name in devices if name in (prefix.lower(), *prefix.lower().split(" and "))
        ]
        for device in named or devices:
            yield finding(device, status, rest if named else text, worker)
