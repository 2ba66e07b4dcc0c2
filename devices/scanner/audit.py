"""Accounting for a whole scan's pulses, with the benefit of having them all."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from devices.scanner.early_edge import PROVEN, USB_SLACK_S, WRONG_TR, fit_edge
from devices.scanner.late_stamps import LateStamps, number_late_stamps, on_grid
from devices.scanner.pulses import BOUNCE_S, OFF_GRID, fit_timebase

Times = NDArray[np.float64]
_ANCHORS = 5
_MOST_NAMED = 12
_MOST_VOLUMES = 1_000_000


@dataclass(frozen=True)
class Audit:
    """Every pulse is either `received` or `extra`."""

    received: int
    missed: list[int]  # volumes, from 1, that lie between two pulses and have none
    extra: int
    tr_measured: float | None  # the interval that the pulses keep, in the computer's seconds
    drift_ppm: float | None  # None unless that interval is the TR
    time_zero_certain: bool | None  # None if the number of volumes is not known
    problems: list[str]
    notes: list[str] = field(default_factory=list)  # about the stamps, and no fault of the scan


def audit(times: Sequence[float], tr_s: float, volumes: int | None = None, skip: int = 0) -> Audit:
    """`times` are in order, from any origin. The first `skip` pulses store no volume."""
    if not len(times):
        return Audit(0, [], 0, None, None, False, ["No pulse came. Check the trigger cable."])
    heard = _without_bounces(np.asarray(times, dtype=np.float64) - times[0])
    period_s, per_slice_s = _period(heard, tr_s, volumes)
    numbered = _number(heard, period_s, from_first=per_slice_s is not None)
    slots = sorted(numbered)
    measured_s = None
    if len(slots) > 1:
        fit = fit_timebase([slot * period_s for slot in slots], [numbered[s] for s in slots])
        measured_s = period_s * fit.stretch
    slip_s = abs((measured_s or tr_s) - tr_s) * slots[-1]
    delay_s = fit_edge(slots, [numbered[slot] for slot in slots], period_s).delay_s
    wrong_tr = slip_s > USB_SLACK_S + 3 * delay_s + WRONG_TR / 2 * slots[-1] * tr_s
    if late := _as_late_stamps(times, tr_s, numbered, period_s):
        numbered, slots, per_slice_s = late.numbered, list(late.numbered), None
        measured_s = late.interval_s
        wrong_tr = fit_edge(slots, list(numbered.values()), tr_s).against_tr.meets(PROVEN)
    last = slots[-1] + 1 - skip
    stored = range(1, min(last, volumes or _MOST_VOLUMES) + 1)
    missed = [volume for volume in stored if volume - 1 + skip not in numbered]
    received = len(stored) - len(missed)
    extra = len(times) - received - sum(slot < skip for slot in slots)
    surplus = sum(slot - skip >= volumes for slot in slots) if volumes else 0

    problems, notes = [], []
    if per_slice_s:
        problems.append(
            f"Pulses come every {per_slice_s:.3f} s, about {len(heard) / len(slots):.0f} to a "
            f"volume of {tr_s:g} s. Set the sequence to one pulse per volume, not per slice. Or "
            "give their number: scanner.pulses_per_volume, or --pulses-per-volume for a file."
        )
    elif wrong_tr:
        problems.append(
            f"Pulses come every {measured_s:.4g} s, and the TR should be {tr_s:g} s. "
            "Set the scanner to that TR, with one pulse per volume."
        )
    if late:
        notes.append(
            f"Pulses were stamped late{', in bunches' * late.bunched}, by up to "
            f"{max(late.delays_s):.2g} s, as by a program that reads its keys only now and then. "
            "They can be counted, but do not take onsets or drift from these times."
        )
    if missed:
        problems.append(f"No pulse came for {_listed(missed)}. Later volumes keep their numbers.")
    if extra > surplus and not per_slice_s:
        problems.append(f"Doubled or stray pulses: {extra - surplus}. They were left out.")
    if volumes and last < volumes:
        problems.append(
            f"Time zero is uncertain: pulses and gaps make {max(last, 0)} of {volumes} volumes. "
            "The others may be missing from the start or from the end. Count the stored images."
        )
    elif volumes and last > volumes:
        problems.append(
            f"Time zero is uncertain: the pulses span {last} volumes, not {volumes}. Either the "
            "scan ran on, or it sends pulses before its first stored volume (skip_pulses)."
        )
    regular = not (per_slice_s or wrong_tr or late)
    interval_s = per_slice_s or measured_s
    return Audit(
        received, missed, extra,
        tr_measured=round(interval_s, 7) if interval_s else None,
        drift_ppm=round((measured_s / tr_s - 1) * 1e6, 1) + 0 if measured_s and regular else None,
        time_zero_certain=(last == volumes and not per_slice_s) if volumes else None,
        problems=problems, notes=notes,
    )  # fmt: skip


def _flaws(times: Sequence[float], numbered: dict[int, float]) -> int:
    """Gaps, and pulses without a place."""
    return (max(numbered) + 1 - len(numbered)) + (len(times) - len(numbered))


def _as_late_stamps(
    times: Sequence[float], tr_s: float, numbered: dict[int, float], period_s: float
) -> LateStamps | None:
    """The pulses as stamped late, if that explains them with fewer gaps and extra pulses."""
    flaws = _flaws(times, numbered)
    if not flaws or len(times) > 1.2 * (times[-1] - times[0]) / tr_s + 2:
        return None
    times = [t - times[0] for t in times]  # as in `numbered`
    prompt = on_grid(numbered, period_s)  # a few may lie on it by chance
    late = number_late_stamps(times, tr_s, prompt if len(prompt) > len(times) / 2 else ())
    left = _flaws(times, late.numbered)
    # A few late ones are better taken for strays that fell into gaps, and a steady rise for
    # another TR. So without bunches, most delays must differ from the trend around them.
    jumps_s = np.abs(np.diff(late.delays_s, n=2))
    uneven = late.bunched or (len(jumps_s) > 5 and np.median(jumps_s) > 2 * BOUNCE_S)
    return late if uneven and left < min(flaws, len(times) / 5) else None


def _without_bounces(times: Times) -> Times:
    kept = [times[0]]
    for t in times[1:].tolist():
        if t - kept[-1] > BOUNCE_S:
            kept.append(t)
    return np.array(kept)


def _slack_s(period_s: float) -> float:
    return min(USB_SLACK_S + 0.02 * period_s, OFF_GRID * period_s)


def _to_successor(times: Times, period_s: float) -> Times:
    """How far each pulse's nearest successor is from coming one period after it."""
    due = times + period_s
    after = np.searchsorted(times, due).clip(1, len(times) - 1)
    early, late = times[after - 1] - due, times[after] - due
    return np.asarray(np.where(np.abs(early) < np.abs(late), early, late))


def _period(times: Times, tr_s: float, volumes: int | None) -> tuple[float, float | None]:
    """The interval to number by and, if many pulses come to a volume, the one between those."""
    if len(times) < 2:
        return tr_s, None
    gaps = np.diff(times)
    usual_s = float(np.quantile(gaps, 0.5, method="higher"))
    alike = np.abs(gaps - usual_s) < 0.002 + 0.15 * usual_s
    misses = _to_successor(times, tr_s)
    on_time = np.abs(misses) < _slack_s(tr_s)
    in_step = on_time.sum() >= max(len(gaps) / 4, 1)
    if alike.mean() > 0.6 and usual_s < 0.6 * tr_s and len(gaps) > 2:
        usual_s = float(gaps[alike].mean())
        if len(times) > 1.5 * volumes if volumes else usual_s < 0.2 * tr_s:
            return tr_s + (float(np.median(misses[on_time])) if in_step else 0), usual_s
        return usual_s, None
    if in_step:
        return tr_s + float(np.median(misses[on_time])), None
    in_trs = gaps / tr_s
    with_gaps = np.abs(in_trs - np.rint(in_trs).clip(1)).max() < 0.05 and not alike.all()
    return tr_s if with_gaps and alike.mean() < 0.8 else float(np.median(gaps[alike])), None


def _number(times: Times, period_s: float, from_first: bool) -> dict[int, float]:
    """Each pulse that marks a volume, by its place from 0. Works outward from a sound one.

    Two strays can make one look sound, so a few are tried, and the fullest numbering wins.
    """
    anchors = [0]
    if len(times) > 1 and not from_first:
        after_quiet = np.diff(times, prepend=-math.inf) > period_s / 2
        followed = np.abs(_to_successor(times, period_s)) < _slack_s(period_s)
        sound = np.flatnonzero(after_quiet & followed).tolist()
        anchors = sound[:: len(sound) // _ANCHORS + 1] or anchors
    return max((_number_from(anchor, times, period_s) for anchor in anchors), key=len)


def _number_from(anchor: int, times: Times, period_s: float) -> dict[int, float]:
    numbered = {0: float(times[anchor])}
    _follow(numbered, times[anchor + 1 :].tolist(), period_s)
    _follow(numbered, times[:anchor][::-1].tolist(), period_s)
    first = min(numbered)
    return {slot - first: t for slot, t in numbered.items()}


def _follow(numbered: dict[int, float], times: Iterable[float], period_s: float) -> None:
    slack_s, zeros, latest = _slack_s(period_s), [numbered[0]], 0
    for t in times:
        zero = sorted(zeros[-5:])[(len(zeros[-5:]) - 1) // 2]
        slot = round((t - zero) / period_s)
        late_s = t - zero - slot * period_s
        # A stamp can be late, but never early. After a gap, a late one is more likely a stray.
        latest_s = OFF_GRID * period_s if abs(slot - latest) <= 1 else slack_s
        if not -slack_s <= late_s <= latest_s:
            continue
        if slot not in numbered:
            numbered[slot], latest = t, slot
            zeros.append(t - slot * period_s)
        elif slot and abs(late_s) < abs(numbered[slot] - zero - slot * period_s):
            numbered[slot], zeros[-1] = t, t - slot * period_s


def _listed(volumes: list[int]) -> str:
    more = f" and {len(volumes) - _MOST_NAMED} more" if len(volumes) > _MOST_NAMED else ""
    return f"volume{'s' * (len(volumes) > 1)} {', '.join(map(str, volumes[:_MOST_NAMED]))}{more}"
