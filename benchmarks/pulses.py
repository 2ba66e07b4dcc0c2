"""How often late stamps end a good scan, and how soon a wrong TR is caught.

Run with `python -m benchmarks.pulses`. The stamps are drawn from seeded models and fed to the
class that judges a real run, so the figures do not depend on the computer.
"""

import argparse
import random
import statistics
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--volumes", type=int, default=60)
    parser.add_argument("--tr", type=float, default=0.6)
    options = parser.parse_args()
    runs, tr_s, volumes = options.runs, options.tr, options.volumes
    print(f"{runs} good runs of {volumes} volumes at a TR of {tr_s:g} s; {runs // 5} at ±3 %\n")
    print("| Delay | Ended | Liquid held (most pulses) | 3 % off: caught at (median, last) |")
    print("|---|---|---|---|")
    for name, delay in DELAYS.items():
        good = [scan(seed, delay, tr_s, volumes) for seed in range(runs)]
        wrong = [scan(n, delay, tr_s, volumes, 0.03 * (-1) ** n) for n in range(runs // 5)]
        caught = [run.ended_at or float("inf") for run in wrong]
        print(
            f"| {name} | {sum(run.ended_at is not None for run in good)} "
            f"| {sum(run.held > 0 for run in good)} ({max(run.held for run in good)}) "
            f"| {statistics.median(caught):g}, {max(caught):g} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
