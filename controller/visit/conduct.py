"""Taking a visit from where it stands to its end, with an operator who is asked at each turn."""

from contextlib import suppress
from typing import Protocol

from controller.bus.messages.base import TRACKER
from controller.rig import feasibility
from controller.rig.launch import corrections
from controller.visit.open_visit import Choice, OpenVisit
from devices.pumps.gate import latch_message
from labfiles.errors import Refused
from paradigms.steps import Run
from paradigms.walk import Outline


class Operator(Protocol):
    def choose(self, session: OpenVisit) -> Choice:
        """What to do about an interrupted run."""

    def prepare(self, session: OpenVisit, phase: Outline) -> None:
        """Return once the phase may begin: for a run, that is the order to arm it."""

    def review(self, session: OpenVisit) -> None:
        """An attempt has ended, well or not."""

    def finish(self, session: OpenVisit) -> None:
        """The visit is complete."""


def conduct(session: OpenVisit, operator: Operator) -> bool:
    """True if the visit is complete; False if a fault or STOP ended a phase."""
    while phases := session.upcoming():
        choice: Choice = "continue"
        if session.interrupted and isinstance(phases[0].phase, Run):
            choice = operator.choose(session)
        phase, attempts = session.upcoming(choice)[0], len(session.history.attempts)
        if choice != "skip" and (phase.trials or not session.interrupted):
            operator.prepare(session, phase)
        session.begin(choice)
        session.await_end()
        if len(session.history.attempts) > attempts:
            operator.review(session)
            if not session.history.attempts[-1].completed:
                return False
    operator.finish(session)
    return True


class SimulatedOperator:
    """Clears up after the previous launch, keeps the syringes full, and always goes on."""

    def __init__(self) -> None:
        self._first = True

    def choose(self, session: OpenVisit) -> Choice:
        return "continue"

    def prepare(self, session: OpenVisit, phase: Outline) -> None:
        # Only an earlier launch's STOP is lifted. A new one is meant, and ends this launch.
        if self._first and latch_message(session.inherited):
            session.set_mouthpiece(False)
            session.reset()
        self._first = False
        rig = session.launch.rig
        if (
            isinstance(phase.phase, Run)
            and rig.tracker.present
            and not session.supervisor.working(TRACKER)
        ):
            with suppress(Refused):  # the run then goes on without it
                session.retry(TRACKER)
        drawn = feasibility.drawn_ml([phase], rig, corrections(session.launch.calibrations))
        for line, needed_ml in drawn.items():
            ledger = session.gate.state.lines[line]
            short = ledger.left_ml is None or ledger.left_ml < needed_ml
            if short or not ledger.primed:
                session.set_mouthpiece(False)
                if short:
                    session.refill(line, rig.lines[line].holds_ml or 60)
                session.set_primed(line, True)
        if phase.doses and not session.gate.state.mouthpiece_in:
            session.set_mouthpiece(True)

    def review(self, session: OpenVisit) -> None:
        """Nobody is there to tell."""

    def finish(self, session: OpenVisit) -> None:
        if session.gate.state.mouthpiece_in:
            session.set_mouthpiece(False)
