"""Measures pavctl, the usual PsychoPy recipe and bare processes. Linux only; see docs/timing.md."""

import argparse
import os
import platform
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.timing import capacity
from benchmarks.timing.contest import contest
from benchmarks.timing.pressing import press_times
from benchmarks.timing.scores import COLUMNS, TARGETS, score
from benchmarks.timing.stopping import command_times, stop_times
from controller.cli.output import err, out, print_json, table
from devices.pumps.connection import FOLDER_VARIABLE

# Ten times the trials, with syringes and a limit to match.
_SHORT = ("runs=1", "ratings=false", "knowledge_test=false", "fractals=6", "oddball_fraction=0")


def measure(folder: Path, quick: bool, scan_s: float, plot_to: Path | None) -> dict[str, Any]:
    err.print(f"A scan of {scan_s:g} s ...")
    results = contest(folder, scan_s)
    err.print("Presses, STOP, the bus and rehearsals ...")
    for name, times in press_times(folder / "pressing", 5 if quick else 200).items():
        results[name].press_to_dose = times
    for name, times in stop_times(folder, 10 if quick else 100).items():
        results[name].stop = times
    if plot_to:
        from benchmarks.timing.plot import plot

        plot(results, plot_to)
    base, trials = (_SHORT, 6) if quick else ((), 30)
    return {
        **score(results),
        "scan_s": scan_s,
        "cpu_percent": {
            name: round(e.cpu_percent, 1) for name, e in results.items() if e.cpu_percent
        },
        "pump_stop_command": command_times(folder, 1 if quick else 9),
        "bus": capacity.bus_throughput(folder / "bus", 50_000 if quick else 300_000),
        "rehearsal": capacity.rehearsal(folder / "one", *base, f"trials_per_run={trials}"),
        "rehearsal_ten_times": capacity.rehearsal(
            folder / "ten", *base, *capacity.ROOMY, f"trials_per_run={10 * trials}"
        ),
        "machine": f"{platform.platform()}, {os.cpu_count()} cores",
        "python": platform.python_version(),
    }


def show(figures: dict[str, Any]) -> None:
    def cell(value: float | None) -> str:
        return "-" if value is None else f"{value:.3g}"

    columns = (*COLUMNS, "times_better_than_peer", "times_limit")
    rows = [
        (
            name,
            *(cell(figures[name][key]) for key in columns),
            "met" if figures[name]["met"] else "MISSED",
        )
        for name in TARGETS
    ]
    out.print(table(("ms, p99", *COLUMNS, "peer/pavctl", "pavctl/limit", "Target"), rows))
    out.print(f"late frames: {figures['onset']['late_frames']}")
    for name in [name for name in figures if name not in TARGETS]:
        out.print(f"{name}: {figures[name]}")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.timing", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="under a minute, and so less exact")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--seconds", type=float, help="of the scan (default 960, or 10 if quick)")
    parser.add_argument("--plot", type=Path, metavar="PNG", help="also draw the errors")
    options = parser.parse_args()
    if options.seconds is not None and not 10 <= options.seconds <= 1200:
        parser.error("--seconds must be from 10 to 1200")
    if sys.platform != "linux" or not shutil.which("Xvfb"):
        parser.error("this needs Linux with Xvfb. Run scripts/test, which installs it")
    scan_s = options.seconds or (10 if options.quick else 960)
    with tempfile.TemporaryDirectory() as folder:
        os.environ[FOLDER_VARIABLE] = folder  # or its emulators would leave records behind
        figures = measure(Path(folder), options.quick, scan_s, options.plot)
    (print_json if options.json else show)(figures)


if __name__ == "__main__":
    main()
