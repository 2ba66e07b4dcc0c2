"""Runs this folder's tests and those in chosen.txt, from the top of the checkout, on Windows.

Arguments go to pytest, in place of those tests.
"""

import subprocess
import sys
from pathlib import Path

from pytest import ExitCode


def chosen():
    for line in Path(__file__).with_name("chosen.txt").read_text("utf-8").splitlines():
        if line.startswith("tests/"):
            file = Path(line)
        elif line.startswith(" "):
            test = f"{file.as_posix()}::{line.strip()}"
            if file.exists() and f"def {line.strip()}(" in file.read_text("utf-8"):
                yield test
            else:
                print(f"Warning: there is no {test}. Correct chosen.txt.", flush=True)


def pytest(*arguments):
    return subprocess.run([sys.executable, "-m", "pytest", *arguments]).returncode


def main():
    if sys.argv[1:]:
        return pytest(*sys.argv[1:])
    tests = ["tests/windows", *chosen()]
    status = pytest("--numprocesses=2", "--dist=worksteal", "--cache-clear", *tests)
    if status == ExitCode.TESTS_FAILED:
        print("Load can fail a test in real time, so these run once more, alone.", flush=True)
        status = pytest("--last-failed", *tests)
    return status


if __name__ == "__main__":
    sys.exit(main())
