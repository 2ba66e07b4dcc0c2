"""The contestants' processes."""

import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.timing.wires import Wires, serve

Child = subprocess.Popen[str]
_START_S = 120


@contextmanager
def child(module: str, *arguments: object, **env: str) -> Iterator[Child]:
    """Runs a module of this package. It and all that it started are killed at the end."""
    with subprocess.Popen(
        [sys.executable, "-m", f"benchmarks.timing.{module}", *map(str, arguments)],
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
        env=os.environ | env, cwd=Path(__file__).parents[2], start_new_session=True,
    ) as process:  # fmt: skip
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def first_line(process: Child, wires: list[Wires]) -> str:
    """What the process prints when it is ready. The pumps are answered meanwhile."""
    output = process.stdout
    assert output
    spoke = serve(
        wires, time.perf_counter() + _START_S, lambda: select.select([output], [], [], 0)[0]
    )
    if not (spoke and (line := output.readline().strip())):
        raise RuntimeError(f"{process.args!r} did not start.")
    return str(line)


def cpu_s(process: Child) -> float:
    """Used so far by the process and all that it started."""
    ticks = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = stat.read_text().rpartition(")")[2].split()
            ticks += int(fields[11]) + int(fields[12]) if int(fields[3]) == process.pid else 0
    return ticks / os.sysconf("SC_CLK_TCK")


@contextmanager
def above_all() -> Iterator[None]:
    """The observer must not wait for those whom it times."""
    with suppress(OSError):
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(90))
    try:
        yield
    finally:
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
