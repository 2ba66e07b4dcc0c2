"""The columns of an `Until`'s or a `Measure`'s row in the events table."""

from controller.bus.messages.visit import Columns, Flip
from controller.journal.attempt import Attempt

MEANINGS = {
    "condition_met": "The number of the condition that ended the screen, from 1",
    "signal_peak": "The signal's highest value during the screen, in its own units",
    "signal_mean": "The signal's mean during the screen, in its own units",
    "signal_lost": "1: the signal was missing for too long to tell what the participant did",
}


def reading_columns(attempt: Attempt, flip: Flip) -> Columns:
    """The columns of a screen that watched a signal. Empty for another, or if it was cut short."""
    if not flip.watches:
        return {}
    answer = next((one for one in attempt.answers if one.reading and one.t > flip.t), None)
    if not (answer and answer.reading):
        return {}
    peak, mean, lost = answer.reading
    columns: Columns = {"condition_met": answer.key} if flip.conditions else {}
    columns |= {} if peak is None else {"signal_peak": peak, "signal_mean": mean}
    return columns | {"signal_lost": int(lost)}
