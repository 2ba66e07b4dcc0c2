"""The places in a recording at which one run may lie, by its markers or by its pulses."""

from dataclasses import dataclass, replace

import numpy as np

from controller.export.tsv import Array
from controller.study.recorder.marks import Integers, Marks
from devices.scanner.pulses import Timebase, fit_timebase

FEWEST = 4  # marks that must be found, and at least this share of the run's:
_LEAST_SHARE = 1 / 3
# Marks that the run did not send: one is forgiven once so many are found, and one more for each:
_FIRST_STRAY_AT, _FURTHER_STRAY_AT = 20, 50
_JITTER_S = 0.01  # between our stamp of a mark and its edge on the wire
_MOST_DRIFT = 1e-3
_FIRST_REACH_S = 8.0
_MOST_TRIED = 64
_MOST_PAIRS = 2_000_000
_CODE_STEP_S = 1e6  # sets the codes apart on one time axis
_END_PULSES = 4  # at each end of a run, of which one must be at the end of a burst
_QUIET_TRS, _OVERRUN_TRS = 5, 10


@dataclass(frozen=True)
class Sent:
    """The marks that a run should have left, in order, in scanner time."""

    times_s: Array
    codes: Integers


@dataclass(frozen=True)
class Place:
    fit: Timebase  # its clock is the recorder's
    found: Integers  # which of the sent marks
    residuals_s: Array
    first_s: float  # the first and last found, in the recording
    last_s: float
    strays: int
    score: float  # about how many of the run's marks it accounts for
    needs_proof: bool = False  # it cannot stand without another run's support


class Finder:
    def __init__(self, marks: Marks, length_s: float) -> None:
        self.marks, self._length_s = marks, length_s
        self.tolerance_s = _JITTER_S + 1.5 * marks.period_s
        keys = marks.times_s + _CODE_STEP_S * marks.codes
        self._order = np.argsort(keys)
        self._keys = keys[self._order]

    def by_markers(self, sent: Sent) -> list[Place]:
        """Where the same codes come at the same intervals. A lost marker is no evidence against a
        place, and one that the run did not send is."""
        places = (self._grow(sent, *pair) for pair in self._likely_pairs(sent))
        distinct = _distinct([one for one in places if one], self.tolerance_s)
        return [one for one in distinct if not self._overhangs(one, sent)]

    def _overhangs(self, place: Place, sent: Sent) -> bool:
        """Whether the run lacks markers at one end, while the recording's go on past the other.
        That is how regular trials fit when they are shifted."""
        start_s, end_s = (place.fit.to_clock(t) for t in sent.times_s[[0, -1]])
        gap_s = np.diff(sent.times_s).max() + self.tolerance_s
        before = self._count(start_s - gap_s, start_s - self.tolerance_s)
        after = self._count(end_s + self.tolerance_s, end_s + gap_s)
        lacks_first, lacks_last = place.found[0], len(sent.codes) - 1 - place.found[-1]
        return bool((before and lacks_last > 1) or (after and lacks_first > 1))

    def by_pulses(self, sent: Sent, tr_s: float) -> list[Place]:
        """Where a burst of pulses at the run's pace begins or ends as the run does."""
        times_s, count = self.marks.times_s, len(sent.times_s)
        if min(count, len(times_s)) < FEWEST:
            return []
        breaks = np.flatnonzero(np.diff(times_s) > _QUIET_TRS * tr_s)
        bursts = zip([0, *breaks + 1], [*breaks, len(times_s) - 1], strict=True)
        places = []
        for first, last in ((a, b) for a, b in bursts if b - a + 1 >= FEWEST):
            for lost in range(_END_PULSES):
                places += [self._grow(sent, lost, first), self._grow(sent, count - 1 - lost, last)]
        judged = (self._as_scan(one, sent, tr_s) for one in places if one)
        return _distinct([one for one in judged if one], self.tolerance_s)

    def _as_scan(self, place: Place, sent: Sent, tr_s: float) -> Place | None:
        """A run begins with its scan's first pulse, but the scanner may go on after its last."""
        start_s, end_s = (place.fit.to_clock(t) for t in sent.times_s[[0, -1]])
        if self._count(start_s - _QUIET_TRS * tr_s, start_s - self.tolerance_s) > 1 or self._count(
            start_s - tr_s - self.tolerance_s, start_s - tr_s + self.tolerance_s
        ):
            return None
        later_s = end_s + _OVERRUN_TRS * tr_s
        goes_on = self._is_unbroken(end_s, later_s, tr_s)
        score = place.score / 2 if goes_on else place.score  # more likely a longer scan
        return replace(place, score=score, needs_proof=bool(place.found[0]))

    def _is_unbroken(self, start_s: float, end_s: float, tr_s: float) -> bool:
        low, high = np.searchsorted(self.marks.times_s, [start_s, end_s])
        return bool(np.diff([start_s, *self.marks.times_s[low:high], end_s]).max() < 2.5 * tr_s)

    def _count(self, start_s: float, end_s: float) -> int:
        low, high = np.searchsorted(self.marks.times_s, [start_s, end_s])
        return int(high - low)

    def _likely_pairs(self, sent: Sent) -> list[tuple[int, int]]:
        """Each pair of a sent and a recorded mark with one code votes for its offset. This gives
        a pair from the middle of each offset that has many votes."""
        if min(len(sent.times_s), len(self._keys)) < FEWEST:
            return []
        step = 1 + len(sent.times_s) * len(self._keys) // _MOST_PAIRS
        voters = np.arange(0, len(sent.times_s), step)
        ours, theirs = np.nonzero(sent.codes[voters, None] == self.marks.codes)
        offsets_s = self.marks.times_s[theirs] - sent.times_s[ours := voters[ours]]
        offsets_s = offsets_s[order := np.argsort(offsets_s)]
        pairs = []
        # Narrow windows are sharper, and the wide one allows for the most drift.
        for drift in (_MOST_DRIFT / 8, _MOST_DRIFT):
            width_s = self.tolerance_s + drift * np.ptp(sent.times_s)
            ends = np.searchsorted(offsets_s, offsets_s + width_s)
            votes = ends - np.arange(len(ends))
            for _ in range(_MOST_TRIED if len(votes) else 0):
                if votes[best := votes.argmax()] < _LEAST_SHARE * len(voters):
                    break
                for at in order[best + votes[best] * np.array([1, 2, 3]) // 4]:
                    pairs.append((int(ours[at]), int(theirs[at])))
                low, high = np.searchsorted(offsets_s, offsets_s[best] + [-width_s, width_s])
                votes[low:high] = 0
        return list(dict.fromkeys(pairs))

    def _grow(self, sent: Sent, ours: int, theirs: int) -> Place | None:
        """Fit a line through one pair, taking in marks ever further from it as the drift shows."""
        fit = Timebase(self.marks.times_s[theirs] - sent.times_s[ours])
        away_s, reach_s = np.abs(sent.times_s - sent.times_s[ours]), _FIRST_REACH_S
        fitted_s, rounds_left = 0.0, 2
        while rounds_left:
            nearest, misses_s = self._nearest(sent, fit)
            slack_s = _MOST_DRIFT * np.maximum(away_s - fitted_s, 0)
            found = np.flatnonzero((misses_s < self.tolerance_s + slack_s) & (away_s <= reach_s))
            if not len(found):
                return None
            times_s = self.marks.times_s[nearest[found]]
            fit = fit_timebase(sent.times_s[found], times_s)
            fitted_s = np.inf if reach_s >= away_s.max() else away_s[found].max()
            rounds_left -= fitted_s == np.inf
            reach_s *= 3
        due_s = fit.zero + fit.stretch * sent.times_s
        low, high = np.searchsorted(self.marks.times_s, due_s[[0, -1]])
        unexplained = np.setdiff1d(np.arange(low, high), nearest[found])
        strays = int(self.marks.from_rest[unexplained].sum())
        if (
            len(found) < max(FEWEST, _LEAST_SHARE * len(sent.times_s))
            or strays > 1 + (len(found) - _FIRST_STRAY_AT) // _FURTHER_STRAY_AT
            or abs(fit.stretch - 1) > _MOST_DRIFT
        ):
            return None
        outside = np.sum((due_s < -self.tolerance_s) | (due_s > self._length_s))
        # Marks lost in between do not count, or chance would choose between two runs alike.
        score = found[-1] - found[0] + 1 + outside / 2 - strays
        residuals_s = times_s - due_s[found]
        return Place(fit, found, residuals_s, times_s[0], times_s[-1], strays, float(score))

    def _nearest(self, sent: Sent, fit: Timebase) -> tuple[Integers, Array]:
        """The nearest recorded mark with each sent mark's code, and how far off it is."""
        keys = fit.zero + fit.stretch * sent.times_s + _CODE_STEP_S * sent.codes
        after = np.searchsorted(self._keys, keys).clip(1, len(self._keys) - 1)
        at = after - (keys - self._keys[after - 1] < self._keys[after] - keys)
        return self._order[at], np.abs(self._keys[at] - keys)


def _distinct(places: list[Place], tolerance_s: float) -> list[Place]:
    """The best of those that are one place, found from several pairs."""
    kept: list[Place] = []
    for place in sorted(places, key=lambda one: -len(one.found)):
        if all(abs(place.fit.zero - one.fit.zero) > 2 * tolerance_s for one in kept):
            kept.append(place)
    return kept
