"""Measure `physio import` on an hour at 2 kHz with eight channels, as .acq and as text.

python -m benchmarks.physio [FOLDER]

FOLDER keeps the visit and the recordings for the next time. Exits with 1 if an import takes over
1 GB, or is off by more than a sample. It needs Linux or macOS.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from shutil import copytree

import numpy as np
import pandas as pd

from testbed.faces import RIG
from testbed.recorder import Recorder, write_acq, write_text

RECORDER, RUNS, OFFSET_S, EVERY_S = Recorder(2000, 3600, drift_ppm=100), 6, 40, 590
_MOST_MB, _STEP_V = 1000, 10 / 2**15
_PAVCTL = [sys.executable, "-m", "controller"]
_PLAN = f"""
import random
from paradigms.api import *

class Still:
    def __init__(self, traits, rng): pass
    def see(self, scene): return Reaction()

def plan(settings, subject):
    rng = random.Random(0)
    for run in range(1, {RUNS} + 1):
        yield Run("run", run, tr_s=2)
        for trial in range(1, 56):
            yield Trial(trial)
            yield Show(Text("cue"), cue_s := rng.randint(2, 6), event=rng.choice(["a", "b"]))
            yield Show(Cross(), 10 - cue_s, event="rest")

PARADIGM = Paradigm("own", Settings, plan, participant=Still)
"""


def prepare(folder: Path) -> None:
    """Simulate the visit, and record seven noisy channels and its markers, a tenth of them lost."""
    (folder / "own.py").write_text(_PLAN)
    (folder / "own.toml").write_text('paradigm = "own.py"')
    (folder / "rig.toml").write_text(RIG + 'markers = {kind = "byte", port = "box", mock = true}')
    options = ["--subject=01", f"--out={folder / 'visit'}", f"--rig={folder / 'rig.toml'}"]
    command = [*_PAVCTL, "simulate", str(folder / "own.toml"), *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    rng, marks = np.random.default_rng(0), list[tuple[float, float]]()
    for run, path in enumerate(sorted(folder.glob("visit/sub-01/func/*_events.tsv"))):
        kept = pd.read_csv(path, sep="\t").sample(frac=0.9, random_state=rng)
        marks += zip(OFFSET_S + EVERY_S * run + kept["marker_onset"], kept["marker"], strict=True)
    waves = (np.sin(n * RECORDER.times_s) for n in range(1, 8))
    channels = {f"CH{n}": one + rng.normal(0, 0.01, len(one)) for n, one in enumerate(waves, 1)}
    channels["marker"] = RECORDER.line(marks)
    stored = {name: (v, 1 if name == "marker" else _STEP_V, 1) for name, v in channels.items()}
    write_acq(folder / "hour.acq", RECORDER.rate_hz, stored)
    write_text(folder / "hour.txt", {name: one.round(5) for name, one in channels.items()})


def measure(recording: Path, dataset: Path) -> tuple[float, float, float]:
    """The command's CPU seconds and peak MB, export included, and its worst offset in samples."""
    options = [f"--out={dataset}", "--subject=01", "--rate=2000", "--markers=marker", "--json"]
    command = [*_PAVCTL, "physio", "import", str(recording), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        runs = json.loads(process.stdout.read())["runs"]
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    true_s = (OFFSET_S + EVERY_S * np.arange(RUNS)) * (1 + RECORDER.drift_ppm / 1e6)
    off = RECORDER.rate_hz * np.abs([run["offset_s"] for run in runs] - true_s).max()
    peak_mb = used.ru_maxrss / 1e6 * (1 if sys.platform == "darwin" else 1024)
    return used.ru_utime + used.ru_stime, peak_mb, off


def main() -> int:
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(sys.argv[1] if sys.argv[1:] else scratch)).mkdir(exist_ok=True)
        if not (folder / "hour.txt").exists():
            with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts at its parent's
                pool.submit(prepare, folder).result()
        print("| File | MB | CPU s | Peak MB | Worst offset, samples |\n|---|---|---|---|---|")
        for path in (folder / "hour.acq", folder / "hour.txt"):
            dataset = copytree(folder / "visit", Path(scratch, path.suffix[1:]))
            cpu_s, peak_mb, off = measure(path, dataset)
            size_mb = path.stat().st_size / 1e6
            print(f"| {path.suffix} | {size_mb:.0f} | {cpu_s:.1f} | {peak_mb:.0f} | {off:.2f} |")
            failed |= peak_mb > _MOST_MB or off > 1
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
