"""What a plan is told of the visit so far: which trials were really done."""

from controller.journal.history import History
from paradigms.plan.past import Progress, Tally


def progress(history: History, first_trial: int | None = None) -> Progress:
    """What a replay up to the next phase needs.

    Give `first_trial` if that goes on after a break.
    """
    phase = history.finished
    attempts = [a for a in history.attempts if a.has_trials and not a.set_aside]
    at_start: dict[int, Tally] = {a.start.phase: a.start.done for a in attempts}
    broken = history.account(phase).attempts
    if first_trial is None:
        at_start.pop(phase, None)  # it starts afresh, so it may learn what has happened since
    if first_trial is None or not broken or broken[-1].start.is_run:
        return Progress(_tally(history), at_start)
    return Progress(
        _tally(history),
        at_start,
        len(history.answers.get((phase, first_trial), ())),
        sum(a.dosed_trials.count(first_trial) for a in broken),
    )


def _tally(history: History) -> Tally:
    """An attempt that was set aside is in it, since the participant went through it."""
    done: dict[int, set[int]] = {phase: set() for phase in sorted(history.settled)}
    for attempt in history.attempts:
        if attempt.has_trials and (phase := attempt.start.phase) in done:
            done[phase] = done.pop(phase) | attempt.trials_lived  # the latest goes last
    return [(phase, sorted(trials)) for phase, trials in done.items()]
