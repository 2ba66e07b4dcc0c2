"""The operator of a rehearsal, who works down the readiness list with the usual actions."""

from contextlib import suppress

from controller.bus.messages.base import TRACKER
from controller.preflight.findings import Check
from controller.pumping.lines import GatedLine
from controller.visit.open_visit import Choice, OpenVisit
from controller.visit.sound_level import confirm_level, play_sound
from controller.visit.tracker import calibrate_tracker
from controller.visit.work_up import choose_level
from devices.clock import sleep
from devices.pumps.ledger import WATER
from labfiles.errors import Refused
from paradigms.steps import Run
from paradigms.walk import Outline

_MOST_STEPS = 60  # enough for eight barred lines


class SimulatedOperator:
    """Clears up after the previous launch, keeps the syringes full, and always goes on.

    It calibrates the tracker once. It fills the tubes by hand, so a rehearsal's pumps give
    nothing but the plan's doses.
    """

    def choose(self, session: OpenVisit) -> Choice:
        return "keep" if session.keepable else "continue"

    def prepare(self, session: OpenVisit, phase: Outline) -> None:
        lost = session.launch.rig.tracker.present and not session.supervisor.working(TRACKER)
        if lost and isinstance(phase.phase, Run):
            with suppress(Refused):  # the run then goes on without it
                session.retry(TRACKER)
        uncalibrated = session.supervisor.working(TRACKER) and not session.tracker_calibration
        if uncalibrated and isinstance(phase.phase, Run):
            with suppress(Refused):
                calibrate_tracker(session)
        for _ in range(_MOST_STEPS):
            if not ((blockers := session.blockers(phase)) and self._mend(session, blockers[0])):
                return

    def review(self, session: OpenVisit) -> None:
        """Nobody is there to tell."""

    def finish(self, session: OpenVisit) -> None:
        if session.gate.state.mouthpiece_in:
            session.set_mouthpiece(False)
        for name in sorted(session.electrodes_maybe_on):
            session.set_electrodes(name, False)

    def _mend(self, session: OpenVisit, blocker: Check) -> bool:
        """False for what it cannot put right, which `begin` then refuses."""
        name = blocker.stimulator or ""
        mock_stimulator = name and session.launch.rig.stimulators[name].mock  # never a real one
        match blocker.step, blocker.line and session.line(blocker.line):
            case "locate_mouthpiece" | "mouthpiece_out" | "mouthpiece_in", _:
                session.set_mouthpiece(blocker.step == "mouthpiece_in")
            case "reset", _ if not session.stopped_in_this_launch:  # a new STOP ends the launch
                session.reset(session.started_at)
            case "mend_screen", _ if blocker.key:
                session.overrule(blocker.key, "A rehearsal may use any screen.")
            case "flush", GatedLine() as line:
                line.refill(line.capacity_ml or 60, WATER)
                line.flush()
            case "load", GatedLine() as line:
                line.refill(line.capacity_ml or 60, line.liquid)
            case "prime", GatedLine() as line:
                line.set_primed(True)
            case "name_tip", GatedLine() as line:
                line.name_tip(line.liquid)
            case "electrodes_on" | "electrodes_off", _ if mock_stimulator:
                session.set_electrodes(name, blocker.step == "electrodes_on")
            case "work_up", _ if mock_stimulator:
                choose_level(session, name, "simulated")
            case "check_level", _:
                play_sound(session)
                confirm_level(session)
            case "wait", _:
                sleep(session.clock, 0.5)
            case _:
                return False
        return True
