"""Taking a visit from where it stands to its end, with an operator who is asked at each turn."""

from typing import Protocol

from controller.visit.open_visit import Choice, OpenVisit
from paradigms.steps import Run
from paradigms.walk import Outline


class VisitOperator(Protocol):
    def choose(self, session: OpenVisit) -> Choice:
        """What to do about an interrupted run."""

    def prepare(self, session: OpenVisit, phase: Outline) -> None:
        """Return once the phase may begin: for a run, that is the order to arm it."""

    def review(self, session: OpenVisit) -> None:
        """An attempt has ended, well or not."""

    def finish(self, session: OpenVisit) -> None:
        """The visit is complete."""


def conduct(session: OpenVisit, operator: VisitOperator) -> bool:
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
