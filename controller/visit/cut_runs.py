"""Whether a run that was cut short had all its trials, so that the operator may keep it."""

from collections.abc import Iterator
from itertools import dropwhile, takewhile

from controller.journal.attempt import Attempt
from controller.journal.history import History
from controller.journal.progress import progress
from paradigms.plan.steps import Phase, Plan, Question, Screen, Step, Trial, is_gated
from paradigms.walking.cursor import Cursor
from paradigms.walking.walk import resume


def has_every_trial(attempt: Attempt, plan: Plan, history: History) -> bool:
    """True if only screens without a name, such as the lead-out, were still to come,
    and the scan covered all the others.

    A run without trials, such as a resting scan, must have shown every screen in full.
    """
    if attempt.unscanned_trials():
        return False
    last = attempt.trial
    steps = list(_from_trial(plan, history, attempt.start.phase, last))
    if any(step is None or (isinstance(step, Trial) and step.number > last) for step in steps):
        return False
    needed = list(dropwhile(lambda step: last and not _matters(step), reversed(steps)))
    screens = sum(isinstance(step, Screen) for step in needed)
    flips = (flip for flip in attempt.flips if not flip.feedback)
    shown = list(dropwhile(lambda flip: flip.trial != last, flips))
    given = sum(one.outcome == "completed" and one.trial == last for one in attempt.gated_outputs)
    # A screen is over only once the next one is up.
    return len(shown) > screens and given == sum(map(is_gated, needed))


def _matters(step: Step | None) -> bool:
    return isinstance(step, Question) or is_gated(step) or bool(getattr(step, "event", None))


def _from_trial(plan: Plan, history: History, phase: int, trial: int) -> Iterator[Step | None]:
    """The phase's steps from that trial on, ending with None at a question that got no answer."""
    first = max(trial, 1)
    steps = resume(plan, history.answers, phase, first, progress(history, first))
    cursor = Cursor(steps, first_phase=phase)
    for step in takewhile(lambda _: cursor.phase == phase, cursor):
        if (cursor.trial or not trial) and not isinstance(step, Phase):
            yield step
        cursor.answer = cursor.answer_in(history.answers)
        if cursor.options and cursor.answer is None:
            yield None
            return
