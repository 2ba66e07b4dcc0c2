"""A Windows lab: pavctl in a terminal of its own, and emulators at the far end of COM ports."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from controller.mocks.hardware import Hardware
from controller.mocks.settings import Mock
from controller.rig.folder_lock import state_folder
from controller.rig.settings import load_rig
from devices.clock import RealClock, sleep
from devices.ports import SerialPort
from devices.pumps.state import load_state

collect_ignore_glob = [] if sys.platform == "win32" else ["test_*.py"]

PATIENCE_S = 240  # for a loaded machine
RIG = """
limits = {{rate_ml_min = {rate_ml_min}, spacing_s = 1}}
lines.juice = {{pump = "new-era", syringe = "BD 60 ml", tubing_ml = 2, port = "{pump}"}}
scanner = {scanner}
buttons.source = "none"
screen.mock = true
tracker.kind = "none"
"""
PLAN = """
from paradigms.api import Cross, Deliver, Paradigm, Run, Settings, Show, Trial

def plan(settings, subject):
    yield Run("run", 1, tr_s={tr_s})
    yield Trial(1)
    yield Show(Cross(), 3 * {tr_s}, event="cue")
    yield Deliver("juice", 0.05, rate_ml_min=1, event="us")
    yield Show(Cross(), 5)

PARADIGM = Paradigm("one", Settings, plan)
"""


class Lab:
    """At the default rate a step of a flush takes a minute, so only STOP can end it soon."""

    def __init__(self, folder, cables, rate_ml_min=1, scanner=None, tr_s=2):
        self.folder, self.clock, self.cables = folder, RealClock(), cables
        self.pump_port, self.scanner_port = cables
        self.rig_file, self.out = folder / "rig.toml", folder / "data"
        scanner = scanner or f'{{source = "serial", port = "{self.scanner_port}"}}'
        self.rig_file.write_text(
            RIG.format(rate_ml_min=rate_ml_min, pump=self.pump_port, scanner=scanner)
        )
        (folder / "plan.py").write_text(PLAN.format(tr_s=tr_s))
        rig, mocked = load_rig(self.rig_file), {"mock": True}
        self.hardware = Hardware(
            self.clock,
            {name: line.model_copy(update=mocked) for name, line in rig.lines.items()},
            rig.scanner.model_copy(update={"mock": rig.scanner.source == "serial"}),
            rig.buttons, Mock(), "",
            lambda name, framing: SerialPort(self.clock, cables[name], framing),
        )  # fmt: skip
        self.clock.spawn(self.hardware.chains[self.pump_port].serve, "pump")
        self.motor = self.hardware.pumps["juice"].motor
        self.process, self._seen, self._log = None, set(), folder / "terminal.log"
        self._turn = ExitStack()
        self._turn.enter_context(self.clock.blocking())  # so a slow test holds up no emulator

    def start(self, *arguments, typed=""):
        """With `typed` as its input. If that is None, it reads its terminal's keyboard."""
        (answers := self.folder / "typed.txt").write_text(typed or "")
        launch = "import sys; sys.stdin = open('CONIN$'); " if typed is None else ""
        launch += "from controller.cli.main import main; main()"
        with self._log.open("wb") as log, answers.open("rb") as stdin:
            self.process = subprocess.Popen(
                [sys.executable, "-c", launch, *arguments, "--rig", self.rig_file],
                cwd=self.folder, stdin=stdin, stdout=log, stderr=log,
                creationflags=subprocess.CREATE_NO_WINDOW,  # a terminal that is not shown
            )  # fmt: skip

    def start_visit(self, subject="01", typed="\n" * 30):
        self.start("run", "plan.py", "--subject", subject, "--out", self.out, typed=typed)

    def said(self):
        return self._log.read_text(errors="replace") if self._log.exists() else ""

    def wait(self, look):
        give_up = time.monotonic() + PATIENCE_S
        while not look():
            assert time.monotonic() < give_up, f"It never came about. pavctl said:\n{self.said()}"
            time.sleep(0.2)

    def wait_for_pavctl(self, look):
        """Fails at once if pavctl ends first."""
        self.wait(lambda: look() or self.process.poll() is not None)
        assert look(), self.said()

    def wait_to_read(self, words):
        self.wait_for_pavctl(lambda: words in self.said())

    def exit_status(self):
        self.wait(lambda: self.process.poll() is not None)
        return self.process.returncode

    def run(self, *command):
        return subprocess.run(
            [sys.executable, *map(str, command)], stdin=subprocess.DEVNULL, text=True,
            capture_output=True, timeout=PATIENCE_S,
        )  # fmt: skip

    def at_terminal(self, *action):
        done = self.run(Path(__file__).with_name("terminal.py"), self.process.pid, *action)
        assert done.returncode == 0, done.stderr

    def workers(self):
        """The living processes that pavctl has started, even once it has ended itself."""
        import psutil

        with suppress(psutil.Error):
            self._seen |= set(psutil.Process(self.process.pid).children(recursive=True))
        return [worker for worker in self._seen if worker.is_running()]

    def stop_reason(self):
        return load_state(state_folder(self.rig_file)).stopped

    def events(self, kind):
        paths = sorted(self.folder.rglob("journal-*.jsonl"))
        lines = (line for path in paths for line in path.read_bytes().split(b"\n")[:-1])
        return [event for event in map(json.loads, lines) if event["kind"] == kind]

    def close(self):
        if self.process:
            for process in [*self.workers(), self.process]:
                with suppress(Exception):
                    process.kill()
            self.process.wait()
        self._turn.close()
        if self.hardware.scanner:
            self.hardware.scanner.abort()
        for port in self.hardware.ports.values():
            port.close()
        sleep(self.clock, 0.3)  # for the emulators' tasks to end


@pytest.fixture
def cables():
    """Two null-modem cables: the port that pavctl opens, and the one at its other end."""
    first = 2 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    pairs = os.environ.get("PAVCTL_NULL_MODEMS", "").split()[first : first + 2]
    if len(pairs) < 2:
        pytest.skip("PAVCTL_NULL_MODEMS must name two cables a process: 'COM5:COM6 COM7:COM8'")
    return dict(pair.split(":") for pair in pairs)


@pytest.fixture
def open_lab(tmp_path, cables):
    labs = []
    (folder := tmp_path / "Labor für Düfte").mkdir()
    yield lambda **settings: labs.append(Lab(folder, cables, **settings)) or labs[-1]
    for lab in labs:
        lab.close()


@pytest.fixture
def lab(open_lab):
    return open_lab()
