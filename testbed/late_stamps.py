"""Scans whose pulses are stamped late, by seeded models of a busy computer."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from devices.scanner.pulses import PulseTrain

Delay = Callable[[random.Random, int], float]  # of the pulse with this index, in seconds
FIRST_DOSE_S = 4.0  # liquid is counted as held back from here on


def _ftdi_with_stalls(rng: random.Random, index: int) -> float:
    return rng.uniform(0, 0.016) + (rng.uniform(0, 0.1) if rng.random() < 0.05 else 0)


DELAYS: dict[str, Delay] = {
    "exponential, mean 0.5 ms": lambda rng, _: rng.expovariate(1 / 0.0005),
    "exponential, mean 10 ms": lambda rng, _: rng.expovariate(1 / 0.01),
    "exponential, mean 20 ms": lambda rng, _: rng.expovariate(1 / 0.02),
    "16 ms adapter, 5 % stalls to 100 ms": _ftdi_with_stalls,
    "mean 40 ms for 8 pulses, then 2 ms": lambda rng, n: rng.expovariate(25 if n < 8 else 500),
    "mean 2 ms for 8 pulses, then 40 ms": lambda rng, n: rng.expovariate(500 if n < 8 else 25),
}


@dataclass(frozen=True)
class Outcome:
    ended_at: int | None  # the number of pulses when the run was ended
    held: int  # pulses after `FIRST_DOSE_S` at which liquid was held back
    last_trusted: int  # the last pulse at which liquid was allowed


def scan(seed: int, delay: Delay, tr_s: float, volumes: int, error: float = 0.0) -> Outcome:
    """One run, on a scanner whose TR is too long by the fraction `error`."""
    rng, train = random.Random(seed), PulseTrain(tr_s)
    t, held, last_trusted = 0.0, 0, 0
    for index in range(volumes):
        t = max(t, index * tr_s * (1 + error) + delay(rng, index))
        train.add(t)
        if train.fault():
            return Outcome(index + 1, held, last_trusted)
        if train.trusted(t):
            last_trusted = index + 1
        elif t > FIRST_DOSE_S:
            held += 1
    return Outcome(None, held, last_trusted)
