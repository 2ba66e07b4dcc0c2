import os
import shutil
import subprocess
import sys
import uuid
from dataclasses import dataclass

import pytest
from hypothesis import settings

from controller.cli.main import main
from devices.virtual_clock import VirtualClock

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def records_of_wider_fixtures(tmp_path_factory):
    """No test, and no process that one starts, may reach the user's own records of pumps."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PAVCTL_STATE_DIR", str(tmp_path_factory.mktemp("user-state")))
        patch.setenv("WAKEPY_FAKE_SUCCESS", "1")  # nor the user's desktop
        yield


@pytest.fixture(autouse=True)
def own_pump_records(monkeypatch, records_of_wider_fixtures):
    monkeypatch.setenv("PAVCTL_STATE_DIR", f"{os.environ['PAVCTL_STATE_DIR']}/{uuid.uuid4().hex}")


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


class Emulator:
    def __init__(self, *arguments):
        command = [sys.executable, "-m", "controller", "emulate", *arguments]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, text=True, **pipes)
        self.port = self.process.stdout.readline().strip()

    def press_enter(self):
        os.write(self.process.stdin.fileno(), b"\n")

    def end(self):
        """All that it printed."""
        self.process.terminate()
        with self.process:
            return self.process.stdout.read()


@pytest.fixture
def emulate():
    """Starts `pavctl emulate` as a process of its own."""
    started = []
    yield lambda *arguments: started.append(Emulator(*arguments)) or started[-1]
    for emulator in started:
        if emulator.process.returncode is None:
            emulator.end()


@pytest.fixture(scope="session")
def xvfb(start_xvfb):
    """The name of a fresh X display."""
    return start_xvfb("1280x720")
