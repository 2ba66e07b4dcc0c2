"""How long the everyday commands take, as whole processes, and how many events the bus carries.

python -m benchmarks.commands [rehearsal] [limit] [people] [long] [stop] [bus]

Without a name it measures all of them. It needs Linux, and `pavctl` on the path.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.timing import capacity
from benchmarks.timing.stopping import command_times
from devices.pumps.connection import FOLDER_VARIABLE


def cost(*arguments: object) -> dict[str, float]:
    command = [sys.executable, "-m", "controller", *map(str, arguments)]
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"pavctl {arguments[0]} failed.")
    return {"took_s": round(time.perf_counter() - began, 1), "peak_mb": used.ru_maxrss // 1024}


def long_visit(folder: Path) -> dict[str, Any]:
    """Ten times the usual trials."""
    return {
        "rehearsal": capacity.rehearsal(folder, *capacity.ROOMY, "trials_per_run=300"),
        "export": cost("export", folder),
        "analyze_pupil": cost("analyze", "pupil", folder),
    }


def stop_command(folder: Path) -> dict[str, float]:
    folder.mkdir()
    return command_times(folder, 9)


MEASURES: dict[str, Callable[[Path], object]] = {
    "rehearsal": capacity.rehearsal,
    "limit": capacity.rehearsal_beside_limit,
    "people": lambda folder: cost("simulate", "--subjects", "1-25", "--out", folder),
    "long": long_visit,
    "stop": stop_command,
    "bus": lambda folder: capacity.bus_throughput(folder, 300_000),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(MEASURES))
    names = parser.parse_args().names or list(MEASURES)
    if unknown := set(names) - MEASURES.keys():
        parser.error(f"there is no measure {', '.join(sorted(unknown))}")
    for name in names:
        with TemporaryDirectory() as folder:
            os.environ[FOLDER_VARIABLE] = folder  # or its emulators would leave records behind
            print(name, json.dumps(MEASURES[name](Path(folder, name))), flush=True)


if __name__ == "__main__":
    main()
