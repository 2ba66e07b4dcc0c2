"""Taking a visit from where it stands to its end, with an operator who is asked at each turn."""

from typing import Protocol

from controller.visit.open_visit import OpenVisit
from controller.visit.state import Choice
from paradigms.plan.steps import Run
from paradigms.walking.walk import Outline


class VisitOperator(Protocol):
    def choose(self, opened: OpenVisit) -> Choice:
        """What to do about an interrupted run."""

    def prepare(self, opened: OpenVisit, phase: Outline) -> None:
        """Return once the phase may begin: for a run, that is the order to arm it.

        Return too after a decision that changes what comes next.
        """

    def review(self, opened: OpenVisit) -> None:
        """An attempt has ended, well or not."""

    def finish(self, opened: OpenVisit) -> None:
        """The visit is complete."""


def conduct(opened: OpenVisit, operator: VisitOperator) -> bool:
    """Take the visit to its end. Returns False if a fault or STOP ended a phase."""
    while phases := opened.upcoming():
        choice: Choice = "continue"
        turn = opened.turn
        if opened.interrupted and isinstance(phases[0].phase, Run):
            choice = operator.choose(opened)
        phase, attempts = opened.upcoming(choice)[0], len(opened.history.attempts)
        if choice not in ("skip", "keep") and (phase.trials or opened.first_trial(choice) == 1):
            operator.prepare(opened, phase)
        if opened.turn != turn:
            continue
        opened.begin(choice)
        opened.await_end()
        if len(opened.history.attempts) > attempts:
            attempt = opened.history.attempts[-1]
            operator.review(opened)
            if not (attempt.ran_to_end or attempt.paused):
                return False
    operator.finish(opened)
    return True
