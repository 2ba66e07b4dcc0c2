"""How long `pavctl status` and `pavctl.load` take, as whole processes, as a study grows.

python -m benchmarks.study [PEOPLE...] [--keep FOLDER] [--dataset DIR]

Each person has two days of the whole `sequential` protocol. Two people are simulated, and the
others are copies of them under other IDs. The larger files are hard links, to spare the disk.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pavctl

ORIGINALS, DAYS, REPEATS = ("001", "002"), ("1", "2"), 3


def copy_person(originals: Path, original: str, out: Path, copy: str) -> None:
    """Their journals, their export, and what tells that the export is up to date."""
    old, new = f"sub-{original}", f"sub-{copy}"
    for place in ("", "sourcedata", "derivatives/pavctl", ".pavctl"):
        for path in (originals / place).glob(f"{old}*"):
            for source in filter(Path.is_file, [path, *path.rglob("*")]):
                target = out / source.relative_to(originals).as_posix().replace(old, new)
                target.parent.mkdir(parents=True, exist_ok=True)
                if source.name.endswith("_summary.json"):
                    text = source.read_text("utf-8").replace(old, new)
                    target.write_text(text.replace(f'"{original}"', f'"{copy}"'), "utf-8")
                elif source.suffix == ".tsv":
                    shutil.copy(source, target)
                else:
                    os.link(source, target)


def study_of(people: int, folder: Path) -> Path:
    """It is made once in each folder."""
    originals, out = folder / "originals", folder / f"{people}-people"
    if not out.exists():
        for subject in ORIGINALS:
            for day in DAYS:
                pavctl.simulate("sequential", subject, originals, session=day)
        for number in range(people):
            copy_person(originals, ORIGINALS[number % 2], out, f"{number + 1:03d}")
    return out


def timed(arguments: list[str]) -> tuple[float, float, str]:
    """The median seconds of the wall clock and of CPU, and what it printed."""
    wall_s, cpu_s = [], []
    for _ in range(REPEATS):
        start, before = time.perf_counter(), os.times()
        done = subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
        wall_s.append(time.perf_counter() - start)
        cpu_s.append(sum(os.times()[2:4]) - sum(before[2:4]))  # Windows does not count it
    return statistics.median(wall_s), statistics.median(cpu_s), done.stdout.decode()


def measure(out: Path) -> None:
    load = "import pavctl, sys; print(len(pavctl.load(sys.argv[1]).events))"
    status_s, status_cpu_s, printed = timed(["-m", "controller", "status", str(out), "--json"])
    visits = json.loads(printed)["visits"]
    if {one["state"] for one in visits} != {"exported"}:
        raise SystemExit(f"{out} is not wholly exported.")
    load_s, load_cpu_s, events = timed(["-c", load, str(out)])
    print(
        f"{len({one['subject'] for one in visits}):6}  {len(visits):6}  {int(events):7}  "
        f"{status_s:8.2f} ({status_cpu_s:.2f})  {load_s:6.2f} ({load_cpu_s:.2f})",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", type=int, nargs="*", default=[25, 100, 250])
    parser.add_argument("--keep", type=Path, help="keep the studies here, for the next time")
    parser.add_argument("--dataset", type=Path, help="measure this one instead")
    given = parser.parse_args()
    print("people  visits   events  status, s (CPU)  load, s (CPU)")
    if given.dataset:
        measure(given.dataset)
        return
    with TemporaryDirectory() as scratch:
        for people in given.people:
            measure(study_of(people, given.keep or Path(scratch)))


if __name__ == "__main__":
    main()
