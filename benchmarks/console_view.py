"""The share of a core that the console's controller uses between phases, as a visit grows.

python -m benchmarks.console_view [TRIALS_PER_RUN...] [--keep FOLDER] [--seconds S]

A `sequential` visit breaks off early in its last run, and is opened on the training rig. The figure
includes that rig's emulators. Only commands are used, so to measure another release, run this
file by its path from that release's folder.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryDirectory
from typing import Any
from urllib.request import ProxyHandler, build_opener

import psutil

PAVCTL = (sys.executable, "-m", "controller")
ROOMY = ("limits.total_ml=1000", "lines.juice.capacity_ml=140", "lines.neutral.capacity_ml=140")
_PATIENCE_S = 300


def ask(address: str, command: dict[str, str] | None = None) -> Any:
    body = json.dumps(command).encode() if command else None
    with build_opener(ProxyHandler({})).open(address, body, _PATIENCE_S) as response:
        return json.load(response)


def wait_for_state(address: str, *states: str) -> None:
    give_up = time.monotonic() + _PATIENCE_S
    while (view := ask(f"{address}view"))["busy"] or view["state"] not in states:
        if time.monotonic() > give_up:
            sys.exit(f"The console stays at {view['state']}: {view['headline']}")
        time.sleep(0.5)


def share_of_a_core(out: Path, trials: int, seconds: float) -> float:
    settings = [f"trials_per_run={trials}", *(f"rig.{one}" for one in ROOMY)]
    common = ["sequential", "--out", str(out), *(f"--set={one}" for one in settings)]
    if not out.exists():
        simulate = [*PAVCTL, "simulate", *common, "--subject", "01", "--fault", "crash@4:30"]
        done = subprocess.run(simulate, capture_output=True, text=True, check=False)
        if done.returncode != 1:
            sys.exit(f"The visit did not break off as planned. {done.stderr}")
    command = [*PAVCTL, "console", *common, "--simulate", "--no-browser"]
    with subprocess.Popen(command, stdout=PIPE, stderr=DEVNULL, text=True) as console:
        try:
            assert console.stdout
            wait_for_state(address := console.stdout.readline().strip(), "NO VISIT")
            resume = {"do": "resume", "subject": "01"}
            if refusal := ask(f"{address}command", resume)["refusal"]:
                sys.exit(refusal)
            wait_for_state(address, "WAITING", "STOPPED")
            time.sleep(3)
            controller = psutil.Process(console.pid)
            controller.cpu_percent()
            time.sleep(seconds)
            return float(controller.cpu_percent())
        finally:
            console.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", type=int, nargs="*", default=[30, 300])
    parser.add_argument("--keep", type=Path, help="keep the visits here, for the next time")
    parser.add_argument("--seconds", type=float, default=30)
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for trials in given.trials:
            out = (given.keep or Path(scratch)).absolute() / f"{trials}-trials"
            used = share_of_a_core(out, trials, given.seconds)
            print(f"{trials} trials a run: {used:.1f} % of a core", flush=True)


if __name__ == "__main__":
    main()
