"""An attempt, and a visit, in the figures that an operator wants at once."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from controller.bus.messages.visit import Columns
from controller.journal.attempt import Attempt
from controller.journal.history import History
from controller.journal.scan_start import start_doubts
from devices.scanner.kind_audits import audit_volumes


@dataclass(frozen=True)
class RunSummary:
    title: str
    attempt: int
    problem: str | None
    trials: int
    volumes_expected: int | None
    volumes_received: int | None
    volumes_missed: list[int]
    extra_pulses: int
    time_zero_certain: bool | None  # None if the run was cut short and not kept
    drift_ppm: float | None
    doses: dict[str, int]  # by outcome
    late_frames: int
    worst_onset_error_ms: float | None
    pupil_coverage: float | None
    status: str = ""  # as in the attempts table
    name: str = ""  # with the attempt as the operator counts it
    stimuli: dict[str, int] = field(default_factory=dict)  # by outcome


def summarise(attempt: Attempt) -> RunSummary:
    start, train = attempt.start, attempt.train
    timebase, errors_s = attempt.timebase(), attempt.onset_errors_s()
    return RunSummary(
        title=attempt.title,
        attempt=start.attempt,
        problem=attempt.problem,
        trials=max(attempt.trial - start.first_trial + 1, 0),
        volumes_expected=start.volumes,
        volumes_received=train.received if train else None,
        volumes_missed=train.missed if train else [],
        extra_pulses=train.extra if train else 0,
        time_zero_certain=train.volume >= start.volumes
        if train and start.volumes and attempt.is_whole
        else (False if start_doubts(attempt) else None),
        drift_ppm=round(timebase.drift_ppm, 1) if train and timebase else None,
        doses=dict(Counter(dose.outcome for dose in attempt.doses)),
        late_frames=sum(flip.late for flip in attempt.flips),
        worst_onset_error_ms=round(1000 * max(map(abs, errors_s)), 2) if errors_s else None,
        pupil_coverage=pupil_coverage(attempt),
        status=attempt.status,
        name=attempt.name,
        stimuli=dict(Counter(train.outcome for train in attempt.trains)),
    )


def pupil_coverage(attempt: Attempt) -> float | None:
    """The share of the run, from time zero, with a pupil. A lost tracker counts against it."""
    if not (attempt.recording and attempt.began):
        return None
    counts = [(attempt.recording.t, 0, 0)]
    counts += [(e.t, e.samples, e.with_pupil) for e in (*attempt.syncs, attempt.recording_end) if e]
    times, samples, seen = np.array(counts).T
    span = attempt.began.t, attempt.last_heard
    due = (span[1] - span[0]) * attempt.recording.rate_hz
    if not (samples[-1] and due > 0):
        return None
    got, with_pupil = (np.ptp(np.interp(span, times, so_far)) for so_far in (samples, seen))
    return round(float(with_pupil / max(got, due)), 3)


def pulse_problems(attempt: Attempt) -> list[str]:
    """What was off with the pulses of a run that came to its end, or was kept."""
    start, armed = attempt.start, attempt.armed
    if not (start.tr_s and armed and attempt.is_whole):
        return []
    if not attempt.train:
        return start_doubts(attempt)
    times = sorted(t for t in attempt.pulses if t >= armed.t)
    each = start.scan.pulses_per_volume
    found = audit_volumes(times, start.tr_s, start.volumes, start.skip_pulses, each)
    return found.problems + found.notes  # these stamps set the run's onsets, so late ones matter


def summarise_runs(history: History) -> list[RunSummary]:
    return [summarise(attempt) for attempt in history.attempts if attempt.start.is_run]


def payment(history: History) -> str | None:
    """What to pay, with its currency: the latest `bonus_usd`, or `payout` and `currency`."""
    return payment_in(_counting_rows(history))


def _counting_rows(history: History) -> Iterator[Columns]:
    """The rows that count, in the plan's order.

    A running total grows in that order, even if a run was redone later.
    """
    for phase in sorted({attempt.start.phase for attempt in history.attempts}):
        for attempt in history.account(phase).attempts:
            yield from attempt.records.values()


def payment_in(rows: Iterable[Columns]) -> str | None:
    for row in reversed(list(rows)):
        for name, currency in (("bonus_usd", "$"), ("payout", row.get("currency") or "")):
            if isinstance(amount := row.get(name), int | float) and math.isfinite(amount):
                return f"{currency}{amount:.2f}"
    return None


def bonus_usd(history: History) -> float | None:
    """The latest `bonus_usd` that the plan recorded: what the participant is to be paid."""
    rows = _counting_rows(history)
    amounts = [amount for row in rows if isinstance(amount := row.get("bonus_usd"), int | float)]
    return float(amounts[-1]) if amounts else None
