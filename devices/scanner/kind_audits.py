"""Accounting for the pulses of a scanner that sends one trigger, or several pulses per volume."""

from collections.abc import Sequence
from dataclasses import replace

from devices.scanner.audit import Audit, audit
from devices.scanner.pulses import BOUNCE_S
from devices.scanner.slices import SliceTrain


def audit_trigger(times: Sequence[float]) -> Audit:
    """One trigger cannot bear out time zero, but a second one puts it in doubt."""
    if not times:
        return audit(times, 1)
    later = [t - times[0] for t in times if t > times[0] + BOUNCE_S]
    if not later:
        return Audit(1, [], len(times) - 1, None, None, None, [])
    problem = (
        f"Time zero is uncertain: a second trigger came {later[0]:.2f} s after the first, of "
        f"{len(later) + 1} in all. If the first was a stray one, time zero is that much too early. "
        'If the scanner sends one per volume, set scanner.pulses = "every".'
    )
    return Audit(1, [], len(times) - 1, None, None, False, [problem])


def audit_volumes(
    times: Sequence[float], tr_s: float, volumes: int | None, skip_pulses: int, per_volume: int
) -> Audit:
    """Audit the first pulse of each volume."""
    if per_volume == 1:
        return audit(times, tr_s, volumes, skip_pulses)
    train = SliceTrain(tr_s, per_volume, skip_pulses, times)
    found = audit(train.times, tr_s, volumes, skip_pulses // per_volume)
    short = shortfall(len(times), volumes, skip_pulses, per_volume) if times else []
    fault = train.fault()
    problems = [fault] if fault else found.problems + short
    return replace(found, extra=found.extra + train.extra, problems=problems)


def shortfall(heard: int, volumes: int | None, skip_pulses: int, per_volume: int) -> list[str]:
    if not volumes or heard >= (due := volumes * per_volume + skip_pulses):
        return []
    return [
        f"{heard:,} of {due:,} pulses came, at {per_volume} per volume. If the very first was "
        "lost, time zero is late by the time between two pulses."
    ]
