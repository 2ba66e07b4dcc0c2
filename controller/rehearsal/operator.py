"""The operator of a rehearsal, who works down the readiness list with the usual actions."""

from contextlib import suppress

from controller.bus.messages.base import SIGNALS, TRACKER
from controller.bus.messages.findings import Check
from controller.visit.actions.base import Action
from controller.visit.actions.lines import Dispense, Prime, Refill, Weigh
from controller.visit.actions.rig import Overrule, Reset, Retry
from controller.visit.actions.stimulators import TryLevel
from controller.visit.actions.table import mending
from controller.visit.actions.tracker import calibrate_tracker
from controller.visit.actions.work_up import choose_level
from controller.visit.checks.steps import wrap_up_steps
from controller.visit.open_visit import OpenVisit
from controller.visit.state import Choice
from devices.clock import sleep
from labfiles.errors import Refused
from paradigms.plan.steps import Run
from paradigms.walking.walk import Outline

_MOST_STEPS = 80  # enough for eight barred lines
_OVERRULED: dict[str | None, str] = {
    "mend_screen": "A rehearsal may use any screen.",
    "confirm_labels": "A rehearsal may use any ID and session.",
}


class SimulatedOperator:
    """Clears up after the previous launch, keeps the syringes full, and always goes on.

    It calibrates the tracker once. It fills the tubes by hand, so a rehearsal's pumps give
    nothing but the plan's doses.
    """

    def choose(self, opened: OpenVisit) -> Choice:
        return "keep" if opened.keepable else "continue"

    def prepare(self, opened: OpenVisit, phase: Outline) -> None:
        lost = opened.launch.rig.tracker.present and not opened.supervisor.working(TRACKER)
        if lost and isinstance(phase.phase, Run):
            with suppress(Refused):  # the run then goes on without it
                opened.retry(TRACKER)
        uncalibrated = opened.supervisor.working(TRACKER) and not opened.tracker_calibration
        if uncalibrated and isinstance(phase.phase, Run):
            with suppress(Refused):
                calibrate_tracker(opened)
        for _ in range(_MOST_STEPS):
            if not ((blockers := opened.blockers(phase)) and self._mend(opened, blockers[0])):
                return

    def review(self, opened: OpenVisit) -> None:
        """Nobody is there to tell."""

    def finish(self, opened: OpenVisit) -> None:
        for step in wrap_up_steps(opened):
            if step.bars:
                self._mend(opened, step)

    def _mend(self, opened: OpenVisit, finding: Check) -> bool:
        """Take the usual offer. False for what it cannot put right, which `begin` then refuses."""
        if finding.step == "wait":
            sleep(opened.clock, 0.5)
            return True
        offers = [offer for offer in mending(opened, finding) if offer.word or offer.usual]
        if finding.step in _OVERRULED:
            offers = [offer for offer in offers if isinstance(offer.action, Overrule)]
        mock_stimulators = all(one.mock for one in opened.launch.rig.stimulators.values())
        if not offers or (finding.stimulator and not mock_stimulators):  # never a real one
            return False
        match max(offers, key=lambda offer: (offer.enabled, offer.usual)).action:
            case Overrule(key) if finding.step in _OVERRULED:
                opened.overrule(key, _OVERRULED[finding.step])
            case Reset() if not opened.stopped_in_this_launch:  # a new STOP ends the launch
                opened.reset(opened.started_at)
            case Retry(worker) if worker == SIGNALS:  # an emulated sensor comes back by itself
                opened.retry(worker)
            case Reset() | Retry() | Overrule() | Dispense() | Weigh():
                return False
            case Refill(name, _, liquid):
                opened.line(name).refill(opened.line(name).capacity_ml or 60, liquid)
            case Prime(name):
                opened.line(name).set_primed(True)
            case TryLevel(name):
                choose_level(opened, name, "simulated", "A rehearsal needs no work-up.")
            case Action() as action:
                action.carry_out(opened)
        return True
