"""The operator's practice dose."""

from controller.pumping.lines import GatedLine
from controller.rig import feasibility
from controller.rig.launch import corrections
from controller.visit.open_visit import OpenVisit
from controller.visit.readiness import readiness
from labfiles.errors import Refused


def practise(session: OpenVisit, line: GatedLine) -> float:
    """Give the line's usual dose into the mouth, between phases. Returns its millilitres."""
    session.require_idle()
    rig, dose = session.launch.rig, session.usual_dose(line)
    for check in readiness(session):
        if check.step == "weigh" and check.line == line.name and not check.overruled:
            raise Refused(check.message, check.fix)
    applied = corrections(session.launch.calibrations)
    planned_ml = session.gate.total_ml + feasibility.counted_ml(session.upcoming(), rig, applied)
    if planned_ml + dose.volume_ml > rig.limits.total_ml + 1e-9:
        raise Refused(
            "A practice dose would leave too little of limits.total_ml for the rest of the visit.",
            "Go without it.",
        )
    done = session.dose(line.name, dose.volume_ml, dose.rate_ml_min, "practice")
    if done.outcome != "completed":
        raise Refused(f"The practice dose is {done.outcome}. {done.reason}")
    return dose.volume_ml
