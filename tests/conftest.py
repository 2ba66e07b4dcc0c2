import os
import shutil
import subprocess
from dataclasses import dataclass

import pytest
from hypothesis import settings

from controller.cli.main import main
from devices.virtual_clock import VirtualClock

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def clock():
    clock = VirtualClock()
    yield clock
    clock.end()


@dataclass
class Result:
    code: int
    out: str
    err: str


@pytest.fixture
def pavctl(capsys):
    """Runs the command in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Result(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def start_xvfb():
    """Gives the name of a fresh X display, with an X screen of each size."""
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb is not installed")
    servers = []

    def start(*sizes):
        ours, theirs = os.pipe()
        command = ["Xvfb", "-displayfd", str(theirs), "-noreset", "-nolisten", "tcp"]
        for number, size in enumerate(sizes):
            command += ["-screen", str(number), f"{size}x24"]
        servers.append(subprocess.Popen(command, pass_fds=[theirs]))
        os.close(theirs)
        with os.fdopen(ours) as pipe:
            return ":" + pipe.readline().strip()

    yield start
    for server in servers:
        server.terminate()
        server.wait()


@pytest.fixture(scope="session")
def xvfb(start_xvfb):
    """The name of a fresh X display."""
    return start_xvfb("1280x720")
