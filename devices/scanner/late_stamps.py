"""Numbering pulses that a program stamped only when it next looked at its keyboard.

Such stamps are late by any amount, and those that waited together form a bunch. They are still in
order, and the last of each bunch is less than one TR late, unless the scan has ended.
"""

import itertools
import statistics
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from devices.scanner.early_edge import USB_SLACK_S
from devices.scanner.pulses import BOUNCE_S, fit_timebase

_PHASES = 32  # places within a TR at which the scanner's grid is tried
_TRIED_ON = 2000  # stamps
_MOST_BUNCHES_MOVED, _MOST_STAMPS_MOVED = 5, 100
_BLOCKS = 10


class LateStamps(NamedTuple):
    numbered: dict[int, float]  # each stamp by its place from 0
    delays_s: list[float]  # at least; measured from the promptest stamp
    bunched: bool  # after the scan's start, pulses of different volumes share a stamp

    @property
    def interval_s(self) -> float | None:
        """The median interval between the promptest stamps of each part of the scan."""
        stamps = list(zip(self.delays_s, self.numbered.items(), strict=True))
        size = max(len(stamps) // _BLOCKS, 6)
        best = [min(stamps[at : at + size])[1] for at in range(0, len(stamps) - size + 1, size)]
        pairs = itertools.combinations(best, 2)
        intervals = [(t1 - t0) / (slot1 - slot0) for (slot0, t0), (slot1, t1) in pairs]
        return statistics.median(intervals) if intervals else None


def on_grid(numbered: Mapping[int, float], period_s: float) -> set[float]:
    """The stamps that lie on the scanner's grid, if it is sharp. Such a stamp was not late."""
    places_s = [slot * period_s for slot in sorted(numbered)]
    times = sorted(numbered.values())
    fit = fit_timebase(places_s, times)
    off_s = [abs(t - fit.to_clock(place_s)) for place_s, t in zip(places_s, times, strict=True)]
    if (usual_s := statistics.median(off_s)) > USB_SLACK_S / 2:
        return set()
    limit_s = min(0.001 + 6 * usual_s, USB_SLACK_S)
    return {t for t, off in zip(times, off_s, strict=True) if off <= limit_s}


def number_late_stamps(
    times: Sequence[float], tr_s: float, prompt: Collection[float] = ()
) -> LateStamps:
    """The numbering that leaves the fewest gaps and spare stamps, and then the least delay.

    No stamp moves back into a gap if it is `prompt`, or a bounce away from one that is.
    """
    fixed = set(prompt)
    fixed |= {a for a, b in itertools.pairwise(times) if b in fixed and b - a <= BOUNCE_S}

    def cost(zero: float) -> tuple[int, float]:
        slots = _number(times[:_TRIED_ON], zero, tr_s, fixed)
        gaps = max(slots) - min(slots) + 1 - len(slots)
        return gaps - len(slots), sum(t - zero - slot * tr_s for slot, t in slots.items())

    phases = (times[0] - tr_s * step / _PHASES for step in range(_PHASES))
    zero = min(fixed) - USB_SLACK_S if fixed else min(phases, key=cost)
    slots = _number(times, zero, tr_s, fixed)
    first = min(slots)
    numbered = {slot - first: t for slot, t in slots.items()}
    offsets = [t - slot * tr_s for slot, t in numbered.items()]
    promptest = min(offsets)
    pairs = itertools.pairwise(numbered.values())
    bunched = any(b - a <= BOUNCE_S < a - times[0] for a, b in pairs)
    return LateStamps(numbered, [offset - promptest for offset in offsets], bunched)


def _number(
    times: Sequence[float], zero: float, tr_s: float, fixed: set[float]
) -> dict[int, float]:
    """Each stamp takes the latest place before it. If that is taken, those just before it move
    back into a gap; and if there is none, the stamp is left out."""
    slots: list[int] = []
    kept: list[float] = []
    for t in times:
        slot = round((t - zero) / tr_s) if t in fixed else int((t - zero) // tr_s)
        if slots and times[-1] - t <= BOUNCE_S:  # the last look may come long after the scan
            slot = min(slot, slots[-1] + 1)
        if (moved := _in_the_way(slots, kept, slot, fixed)) is not None:
            slots[len(slots) - moved :] = range(slot - moved, slot + 1)
            kept.append(t)
    return dict(zip(slots, kept, strict=True))


def _in_the_way(slots: list[int], times: list[float], slot: int, fixed: set[float]) -> int | None:
    """How many of the latest stamps must move back to free `slot`. None if no gap is near."""
    bunches = 0
    for moved, at in enumerate(range(len(slots) - 1, -1, -1)):
        if slots[at] < slot - moved:
            return moved
        bunches += times[at] - times[at - 1] > BOUNCE_S
        if times[at] in fixed or bunches > _MOST_BUNCHES_MOVED or moved > _MOST_STAMPS_MOVED:
            break
    return None if slots else 0
