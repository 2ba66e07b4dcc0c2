"""The one rule for how long a load, a shock level, a sound check or a calibration stays known."""

from datetime import datetime

STALE_AFTER_H = 6.0  # longer than any visit, and shorter than a night
_CLOCK_SLACK_H = 0.25  # a time server may set the clock back a little


def is_stale(known_at: datetime | None, now: datetime, limit_h: float = STALE_AFTER_H) -> bool:
    """Whether what was known at `known_at` must be found out again.

    An unknown time is stale, and so is one in the future, since then one of the clocks was wrong.
    """
    if known_at is None:
        return True
    return not -_CLOCK_SLACK_H <= (now.timestamp() - known_at.timestamp()) / 3600 <= limit_h
