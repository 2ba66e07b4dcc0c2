"""How often late stamps end a good scan, and how soon a wrong TR is caught.

Run with `python -m benchmarks.pulses`. The stamps are drawn from seeded models and fed to the
class that judges a real run, so the figures do not depend on the computer.
"""

import argparse
import statistics

from testbed.late_stamps import DELAYS, scan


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
