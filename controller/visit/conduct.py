"""Taking a visit from where it stands to its end, with an operator who is asked at each turn."""

from typing import Protocol

from controller.visit.open_visit import Choice, OpenVisit
from paradigms.steps import Run
from paradigms.walk import Outline


class VisitOperator(Protocol):
    def choose(self, session: OpenVisit) -> Choice:
        """What to do about an interrupted run."""

    def prepare(self, session: OpenVisit, phase: Outline) -> None:
        """Return once the phase may begin: for a run, that is the order to arm it.

        Return too after a decision that changes what comes next.
        """

    def review(self, session: OpenVisit) -> None:
        """An attempt has ended, well or not."""

    def finish(self, session: OpenVisit) -> None:
        """The visit is complete."""


def conduct(session: OpenVisit, operator: VisitOperator) -> bool:
    """True if the visit is complete; False if a fault or STOP ended a phase."""
    while phases := session.upcoming():
        choice: Choice = "continue"
        turn = session.turn
        if session.interrupted and isinstance(phases[0].phase, Run):
            choice = operator.choose(session)
        phase, attempts = session.upcoming(choice)[0], len(session.history.attempts)
        if choice not in ("skip", "keep") and (phase.trials or session.first_trial(choice) == 1):
            operator.prepare(session, phase)
        if session.turn != turn:
            continue
        session.begin(choice)
        session.await_end()
        if len(session.history.attempts) > attempts:
            attempt = session.history.attempts[-1]
            operator.review(session)
            if not (attempt.ran_to_end or attempt.paused):
                return False
    operator.finish(session)
    return True
