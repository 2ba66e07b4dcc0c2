"""Emulated hardware on ptys, which outlives the controller and so can bear witness."""

import functools
import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from controller.journal.files import journals
from controller.mocks.hardware import Hardware
from controller.mocks.settings import Mock
from controller.rig.settings import mock_rig
from devices.clock import RealClock, sleep
from devices.outlets import open_outlet
from devices.pumps.connection import FOLDER_VARIABLE
from devices.scanner.emulator import press

SHORT = {"trials_per_run": 2, "lead_in_s": 0.5, "lead_out_s": 0.5, "fractals": 6}
_BARE: dict[str, Any] = {
    "scanner": {"source": "none"},
    "buttons": {"source": "none"},
    "tracker": {"kind": "none"},
}
_PRESS_S = 0.02
_LOOK_S = 0.005


class Room:
    """During a scan a button is pressed 50 times a second, to show to when the journal is whole."""

    def __init__(self, out: Path, family: str, bare: bool = False, **settings: float) -> None:
        """A `bare` rig has only the pumps and a screen. `settings` change the protocol."""
        self.protocol = SHORT | settings
        self.out, self.folder, self.clock = out, out / "sourcedata" / "sub-01", RealClock()
        line = {"pump": family, "tubing_ml": 1.5}
        lines = {"juice": line | {"address": 1}, "neutral": line | {"address": 2}}
        self.rig = rig = mock_rig(changes={"lines": lines} | (_BARE if bare else {}))
        self.hardware = Hardware(
            self.clock, rig.lines, rig.scanner, rig.buttons, Mock(), "",
            lambda name, framing: open_outlet(self.clock),
        )  # fmt: skip
        for chain in self.hardware.chains.values():
            self.clock.spawn(chain.serve, "pump")
        self.pressed: list[float] = []
        self.armed_at: float | None = None
        self.controller: subprocess.Popen[bytes] | None = None
        self.log = out.with_suffix(".log")
        self._known: list[Path] = []
        self._scanning = False

    def wired_rig(self) -> dict[str, Any]:
        """The rig as the controller knows it: real devices, on our ports."""
        rig = self.rig.model_dump(mode="json")
        for part in (*rig["lines"].values(), rig["scanner"], rig["buttons"]):
            if port := self.hardware.ports.get(part["port"]):
                part["mock"], part["port"] = False, port.name
        return rig

    def launch(self) -> None:
        """Start the controller, in a session of its own by which its processes are known."""
        self._known, self.armed_at, self.pressed = journals(self.folder), None, []
        arguments = [str(self.out), json.dumps(self.wired_rig()), json.dumps(self.protocol)]
        with self.log.open("ab") as log:
            self.controller = subprocess.Popen(
                [sys.executable, "-m", f"{__package__}.victim", *arguments],
                cwd=Path(__file__).parents[2], stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                env={FOLDER_VARIABLE: str(self.out.with_suffix(".user"))} | dict(os.environ),
                start_new_session=True,
            )  # fmt: skip

    def processes(self) -> dict[int, str]:
        """The living processes of the latest launch, with their names."""
        found = {}
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                name, _, rest = stat.read_text().partition("(")[2].rpartition(")")
                state, _, _, session = rest.split()[:4]
                if self.controller and int(session) == self.controller.pid and state != "Z":
                    found[int(stat.parent.name)] = name.removeprefix("pavctl-")
        return found

    def events(self) -> list[dict[str, Any]]:
        """Those of the latest launch, as plain JSON."""
        events = []
        for path in journals(self.folder)[len(self._known) :]:
            for line in path.read_bytes().splitlines():
                with suppress(ValueError):
                    events.append(json.loads(line))
        return events

    def wait(self, condition: Callable[[], object], limit_s: float) -> bool:
        """Meanwhile, start the scanner when the run is armed."""
        give_up, look_at = self.clock.now() + limit_s, 0.0
        while not condition():
            if (now := self.clock.now()) > give_up:
                return False
            if self.armed_at is None and now > look_at:
                look_at = now + 0.2
                for armed in (event for event in self.events() if event["kind"] == "run.armed"):
                    self.armed_at = now
                    self.clock.spawn(functools.partial(self._scan, armed), "scan")
            sleep(self.clock, _LOOK_S)
        return True

    def ended(self) -> bool:
        return self.controller is None or self.controller.poll() is not None

    def end_scan(self) -> None:
        if self.hardware.scanner:
            self.hardware.scanner.abort()
        self.wait(lambda: not self._scanning, 2)

    def close(self) -> None:
        if self.controller:
            for pid in self.processes():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            self.controller.wait()
        self.end_scan()
        for port in self.hardware.ports.values():
            port.close()
        sleep(self.clock, 0.3)  # for the emulators' tasks to end

    def _scan(self, armed: dict[str, Any]) -> None:
        if not self.hardware.scanner:
            return
        self._scanning = True
        self.clock.spawn(self._press, "buttons")
        self.hardware.scanner.scan(armed["tr_s"], armed["volumes"])
        self._scanning = False

    def _press(self) -> None:
        while self._scanning and self.hardware.button_box:
            self.pressed.append(self.clock.now())
            press(self.hardware.button_box, b"1")
            sleep(self.clock, _PRESS_S)
