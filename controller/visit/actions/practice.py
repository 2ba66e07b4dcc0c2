"""The operator's practice dose."""

from controller.delivery.lines import GatedLine
from controller.rig import feasibility
from controller.rig.launch import corrections
from controller.visit.checks.readiness import readiness
from controller.visit.open_visit import OpenVisit
from labfiles.errors import Refused


def practise(opened: OpenVisit, line: GatedLine) -> float:
    """Give the line's usual dose into the mouth, between phases. Returns its millilitres."""
    opened.require_idle()
    rig, dose = opened.launch.rig, opened.usual_dose(line)
    for check in readiness(opened):
        if check.key and check.line == line.name and not check.overruled:
            raise Refused(check.message, check.fix)
    applied = corrections(opened.launch.calibrations)
    planned_ml = opened.gate.total_ml + feasibility.counted_ml(opened.upcoming(), rig, applied)
    if planned_ml + opened.launch.other_visits_ml + dose.volume_ml > rig.limits.total_ml + 1e-9:
        raise Refused(
            "A practice dose would leave too little of limits.total_ml for the rest of the visit.",
            "Go without it.",
        )
    done = opened.dose(line.name, dose.volume_ml, dose.rate_ml_min, "practice")
    if done.outcome != "completed":
        raise Refused(f"The practice dose is {done.outcome}. {done.reason}")
    return dose.volume_ml
