"""What a visit's journal says of each scan: its place in time, and how long its image may be."""

import math
from datetime import timedelta

from controller.export.images.pairing import Key, Scan
from controller.export.source import Source
from controller.journal.attempt import Attempt
from devices.scanner.pulses import SILENT_TRS

_ONE_DAY = timedelta(hours=12)


def scanned(source: Source) -> dict[Key, Attempt]:
    """The attempts that can have an image, in the order of doing."""
    return {(a.start.phase, a.start.arming): a for a in source.attempts if a.start.tr_s and a.began}


def scans_of(source: Source) -> list[Scan]:
    return [_scan(source, key, attempt) for key, attempt in scanned(source).items()]


def is_one_day(source: Source) -> bool:
    starts = [attempt.start for attempt in scanned(source).values()]
    began = [source.log[source.index_of(start)][1].wall_time(start.t) for start in starts]
    return not began or max(began) - min(began) < _ONE_DAY


def _scan(source: Source, key: Key, attempt: Attempt) -> Scan:
    assert attempt.start.tr_s and attempt.began
    place = source.log[source.index_of(attempt.start)][1]
    return Scan(
        source.name_of(attempt),
        attempt.start.tr_s,
        *_volumes(attempt, attempt.start.tr_s),
        attempt.completed,
        attempt.series,
        next(n for n, launch in enumerate(source.launches) if place.is_in(launch)),
        attempt.began.t,
        key,
    )


def _volumes(attempt: Attempt, tr_s: float) -> tuple[int, int | None]:
    """The fewest and the most that its image can have."""
    train, fixed = attempt.train, attempt.start.volumes  # None where answers decide the length
    planned = fixed or (attempt.armed and attempt.armed.volumes) or 1
    if not (train and train.times):  # only the scan's start is known
        shown_s = attempt.flips[-1].planned_s if attempt.ran_to_end and attempt.flips else 0
        return max(min(int(shown_s / tr_s), planned), 1), planned
    heard = train.volume
    if not attempt.ran_to_end:  # the scanner may have run on, or lost what it was acquiring
        return max(heard - 2, 1), max(planned, heard + 1)
    if heard == planned:
        return heard, heard
    if attempt.end and not train.silent(attempt.end.t):
        return heard - 1, None
    # It was stopped by hand within a volume, or its last pulses were lost.
    return heard - 1, min(heard + math.floor(SILENT_TRS), max(fixed or 0, heard + 1))
