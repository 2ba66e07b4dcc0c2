"""How long each everyday command and Python call takes, as a whole process, small and large.

python -m benchmarks.wide [small] [large] [--people N] [--keep FOLDER]

The image analyses, physiology and the console have benchmarks of their own.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from devices.pumps.connection import FOLDER_VARIABLE


class Size(NamedTuple):
    people: int
    runs: int
    trials_per_run: int
    list_rows: int


SIZES = {"small": Size(4, 2, 10, 24), "large": Size(25, 4, 30, 2000)}
COMMANDS = """
pavctl --help
python -c "import pavctl"
pavctl init lab
pavctl plan protocol.toml
pavctl plan protocol.toml --subjects 1-{people}
pavctl plan protocol.toml --sheet sheet.png
pavctl plan protocol.toml --learning {people}
pavctl plan list.toml
pavctl plan threat --subjects 1-{people}
pavctl plan transfer --subjects 1-{people}
pavctl plan preconditioning --subjects 1-{people}
pavctl plan rulememory --subjects 1-{people}
pavctl simulate protocol.toml --subjects 1-{people} --out study
pavctl status study
pavctl export study
pavctl series study --subject 01 "run 1=7"
pavctl pair study --subject 01
pavctl exclude study --subject 02 --reason asleep
pavctl rename study --subject 03 --to 99
pavctl analyze behaviour study
pavctl analyze pupil study
pavctl analyze learning study
pavctl regressors study --format fsl --out design --modulate csd:value
pavctl analyze learning study --pupil
pavctl share study public
python -c "import pavctl; pavctl.load('study').events"
python -c "import pavctl; pavctl.simulate('protocol.toml', '98', 'study')"
"""


def write_inputs(folder: Path, size: Size) -> None:
    rows = (f"{1 + n // 100},fractal {1 + n % 2},4,6\n" for n in range(size.list_rows))
    files = {
        "protocol.toml": f'paradigm = "sequential"\nexpectancy = true\nruns = {size.runs}\n'
        f"trials_per_run = {size.trials_per_run}\n",
        "list.toml": 'paradigm = "trials"\ntrials = "list.csv"\n',
        "list.csv": "run,cue,cue_s,iti_s\n" + "".join(rows),
    }
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")


def measure(folder: Path, size: Size) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    write_inputs(folder, size)
    programs = {"pavctl": [sys.executable, "-m", "controller"], "python": [sys.executable]}
    for line in COMMANDS.format(people=size.people).strip().splitlines():
        program, *arguments = shlex.split(line)
        began, before = time.perf_counter(), os.times()
        done = subprocess.run(
            [*programs[program], *arguments], cwd=folder, capture_output=True, text=True,
            env=os.environ | {FOLDER_VARIABLE: str(folder / "pumps")},
        )  # fmt: skip
        took_s, cpu_s = time.perf_counter() - began, sum(os.times()[2:4]) - sum(before[2:4])
        failure = f"\nFAILED: {done.stderr[-400:]}" if done.returncode else ""
        print(f"{took_s:7.2f} {cpu_s:7.2f}  {line}{failure}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", help=", ".join(SIZES))
    parser.add_argument("--people", type=int, help="4 or more, in place of the size's number")
    parser.add_argument("--keep", type=Path, help="keep what it writes, under the size's name")
    given = parser.parse_args()
    if unknown := set(given.sizes) - SIZES.keys():
        parser.error(f"there is no size {', '.join(sorted(unknown))}")
    with TemporaryDirectory() as scratch:
        for name in given.sizes or SIZES:
            size = SIZES[name]._replace(people=given.people or SIZES[name].people)
            print(f"{name}: {size}\n wall s   CPU s")
            measure((given.keep or Path(scratch)).absolute() / name, size)


if __name__ == "__main__":
    main()
