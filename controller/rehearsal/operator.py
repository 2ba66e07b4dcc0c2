"""The operator of a rehearsal, who works down the readiness list with the usual actions."""

from contextlib import suppress

from controller.bus.messages.base import TRACKER
from controller.bus.messages.findings import Check
from controller.delivery.lines import GatedLine
from controller.visit.actions.tracker import calibrate_tracker
from controller.visit.actions.work_up import choose_level
from controller.visit.open_visit import OpenVisit
from controller.visit.sound_level import confirm_level, play_sound
from controller.visit.state import Choice
from devices.clock import sleep
from devices.pumps.ledger import WATER
from labfiles.errors import Refused
from paradigms.plan.steps import Run
from paradigms.walking.walk import Outline

_MOST_STEPS = 60  # enough for eight barred lines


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
        if opened.gate.state.mouthpiece_in:
            opened.set_mouthpiece(False)
        for name in sorted(opened.electrodes_maybe_on):
            opened.set_electrodes(name, False)

    def _mend(self, opened: OpenVisit, blocker: Check) -> bool:
        """False for what it cannot put right, which `begin` then refuses."""
        name, stimulators = blocker.stimulator or "", opened.launch.rig.stimulators
        mock_stimulator = all(one.mock for one in stimulators.values())  # never a real one
        match blocker.step, blocker.line and opened.line(blocker.line):
            case "locate_mouthpiece" | "mouthpiece_out" | "mouthpiece_in", _:
                opened.set_mouthpiece(blocker.step == "mouthpiece_in")
            case "reset", _ if not opened.stopped_in_this_launch:  # a new STOP ends the launch
                opened.reset(opened.started_at)
            case "mend_screen", _ if blocker.key:
                opened.overrule(blocker.key, "A rehearsal may use any screen.")
            case "new_tube", GatedLine() as line:
                line.replace_tube()
            case "confirm_labels", _ if blocker.key:
                opened.overrule(blocker.key, "A rehearsal may use any ID and session.")
            case "flush", GatedLine() as line:
                line.refill(line.capacity_ml or 60, WATER)
                line.flush()
            case "load", GatedLine() as line:
                line.refill(line.capacity_ml or 60, line.liquid)
            case "prime", GatedLine() as line:
                line.set_primed(True)
            case "name_tip", GatedLine() as line:
                line.name_tip(line.liquid)
            case "locate_electrodes" | "electrodes_on" | "electrodes_off", _ if mock_stimulator:
                opened.set_electrodes(name, blocker.step != "electrodes_off")
            case "work_up", _ if mock_stimulator:
                choose_level(opened, name, "simulated", "A rehearsal needs no work-up.")
            case "check_level", _:
                play_sound(opened)
                confirm_level(opened)
            case "wait", _:
                sleep(opened.clock, 0.5)
            case _:
                return False
        return True
