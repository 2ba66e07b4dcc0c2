"""Every button press of every phase, whether or not the plan took it as an answer."""

import bisect

from controller.bus.messages.inputs import Press
from controller.bus.messages.visit import Columns
from controller.journal.attempt import Attempt
from devices.scanner.pulses import Timebase

COLUMNS = {
    "button": "The button's number, from 1",
    "screen": "The event name of the screen that was showing",
    "after_screen_s": "Seconds since that screen appeared",
}


def press_rows(attempt: Attempt, timebase: Timebase) -> list[Columns]:
    """A press before time zero has a negative onset."""
    presses = sorted((e for e in attempt.others if isinstance(e, Press)), key=lambda e: e.t)
    rows: list[Columns] = []
    flips = attempt.first_flips()
    for press in presses:
        shown = bisect.bisect_right(flips, press.t, key=lambda flip: flip.t)
        flip = flips[shown - 1] if shown else None
        rows.append(
            {
                "trial": flip.trial or None if flip else None,
                "onset": round(timebase.to_scanner(press.t), 4),
                "button": press.button,
                "screen": flip.event if flip else None,
                "after_screen_s": round(press.t - flip.t, 4) if flip else None,
            }
        )
    return rows
