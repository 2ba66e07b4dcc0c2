"""Running a test's script where loopback is the only network."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

_ALONE = ["unshare", "--map-root-user", "--net"]


def run_lsl_script(script: str) -> subprocess.CompletedProcess[str]:
    """LSL binds its data port to every interface, so the script gets a network of its own."""
    pytest.importorskip("pylsl")
    if not shutil.which("unshare") or subprocess.run([*_ALONE, "true"]).returncode:
        pytest.skip("This system gives a process no network of its own.")
    env = {key: value for key, value in os.environ.items() if key != "LSLAPICFG"}
    return subprocess.run(
        [*_ALONE, sys.executable, "-c", script],
        cwd=Path(__file__).parents[1], env=env, capture_output=True, text=True, timeout=120,
    )  # fmt: skip
