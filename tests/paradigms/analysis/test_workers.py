"""However a command ends, its processes end with it, and print nothing."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")

SCRIPT = """
import signal, sys, time
from functools import partial
from paradigms.analysis.workers import open_workers

def task(number, load):
    time.sleep(60 * (number > 1))
    return number

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    with open_workers(2) as workers:
        print("open", flush=True)
        for number in workers.results(partial(task, n, bytes(int(sys.argv[2]))) for n in range(40)):
            print(number, flush=True)
            if number and sys.argv[1] == "error":
                raise LookupError
except (KeyboardInterrupt, LookupError):
    pass
"""


@pytest.mark.parametrize("load", [0, 1_000_000])
@pytest.mark.parametrize("ending", ["error", "Ctrl-C", "early Ctrl-C", "killed"])
def test_no_process_outlasts_the_command(ending, load):
    command = [sys.executable, "-c", SCRIPT, ending, str(load)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        try:
            for _ in range(1 if "early" in ending else 3):
                assert process.stdout.readline()
            time.sleep(0.1)
            if "Ctrl-C" in ending:
                os.killpg(process.pid, signal.SIGINT)
            elif ending == "killed":
                process.kill()
            _, printed = process.communicate(timeout=20)  # its processes hold the pipes too
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert ending == "killed" or (process.returncode, printed) == (0, b"")
