"""Whether a run that was cut short had all its trials, so that the operator may keep it."""

from collections.abc import Iterator
from itertools import dropwhile

from controller.journal.attempt import Attempt
from controller.journal.history import History
from controller.journal.progress import progress
from paradigms.plan.steps import Deliver, Phase, Plan, Question, Screen, Step, Stimulate, Trial
from paradigms.walking.walk import advance, resume


def has_every_trial(attempt: Attempt, plan: Plan, history: History) -> bool:
    """True if only screens without a name, such as the lead-out, were still to come.

    A run without trials, such as a resting scan, must have shown every screen in full.
    """
    last = attempt.trial
    steps = list(_from_trial(plan, history, attempt.start.phase, last))
    if any(step is None or (isinstance(step, Trial) and step.number > last) for step in steps):
        return False
    needed = list(dropwhile(lambda step: last and not _matters(step), reversed(steps)))
    screens = sum(isinstance(step, Screen) for step in needed)
    shown = list(dropwhile(lambda flip: flip.trial != last, attempt.flips))
    doses = [dose.outcome for dose in attempt.doses if dose.intent and dose.intent.trial == last]
    doses += [train.outcome for train in attempt.trains if train.trial == last]
    # A screen is over only once the next one is up.
    return len(shown) > screens and doses.count("completed") == sum(
        isinstance(step, Deliver | Stimulate) for step in needed
    )


def _matters(step: Step | None) -> bool:
    return isinstance(step, Question) or bool(
        isinstance(step, Deliver | Stimulate) or getattr(step, "event", None)
    )


def _from_trial(plan: Plan, history: History, phase: int, trial: int) -> Iterator[Step | None]:
    """The phase's steps from that trial on, ending with None at a question that got no answer."""
    first = max(trial, 1)
    steps = resume(plan, history.answers, phase, first, progress(history, first))
    reached, answer = not trial, None
    given = iter(history.answers.get((phase, 0), ()))
    advance(steps)  # the phase's own mark
    while (step := advance(steps, answer)) is not None and not isinstance(step, Phase):
        if isinstance(step, Trial):
            reached, given = True, iter(history.answers.get((phase, step.number), ()))
        if reached:
            yield step
        answer = next(given, None) if isinstance(step, Question) else None
        if isinstance(step, Question) and answer is None:
            yield None
            return
