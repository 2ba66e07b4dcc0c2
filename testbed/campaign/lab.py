"""A scanner room whose hardware outlasts the controller, with a log of what people did in it."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from unittest import mock

from controller.bus.messages.base import Event
from controller.journal.files import JournalFile
from controller.mocks.fault_injector import FaultInjector
from controller.runtime.host import VirtualHost, VirtualRoom
from controller.visit.open_visit import OpenVisit
from devices.cable import Cable
from devices.clock import NEVER, wait_for
from devices.pumps.motor import Stroke
from testbed.campaign.disk import Disk
from testbed.campaign.setups import Setup


@dataclass(frozen=True)
class Deed:
    t: float
    what: str
    detail: str = ""


class _Host(VirtualHost):
    def __init__(self, room: VirtualRoom, disk: Disk) -> None:
        super().__init__(room)
        self._disk = disk

    def open_journal(self, path: Path) -> JournalFile:
        return self._disk.open_journal(path)


class Lab:
    """The controller is a group of tasks too, so that it can die at any wait."""

    def __init__(self, out: Path, setup: Setup, seed: int = 0) -> None:
        self.out, self.setup, self.room = out, setup, VirtualRoom()
        self.clock = self.room.clock
        self.disk = Disk(self.clock, random.Random(f"{seed}/disk"))
        self.launch = setup.visit(out).launch
        self.hardware = self.room.emulate(self.launch)
        self.injector = FaultInjector(self.clock, self.hardware)
        self.deeds: list[Deed] = []
        self.heard: list[Event] = []  # by any launch's session
        self.left_behind: dict[Path, bytes] = {}  # each journal, as its launch left it
        self.news = self.clock.signal()
        self.session: OpenVisit | None = None  # while it is open
        self.group = ""  # of the living controller's tasks
        self._host: _Host | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.crash()
        self._bury()
        self.clock.end()

    def note(self, what: str, detail: str = "") -> None:
        self.deeds.append(Deed(self.clock.now(), what, detail))

    def cable(self, line: str) -> Cable:
        return self.room.cables[self.launch.rig.lines[line].port]

    def strokes(self) -> list[tuple[str, Stroke]]:
        """The motors' own records, in order of time."""
        pumps = self.hardware.pumps.items()
        every = [(line, stroke) for line, pump in pumps for stroke in pump.motor.strokes]
        return sorted(every, key=lambda each: each[1].start)

    def run(self, operate: Callable[[OpenVisit], object], limit_s: float = NEVER) -> bool:
        """One launch, to its end or its crash. False if it was still going after `limit_s`."""
        self._bury()
        host = self._host = _Host(self.room, self.disk)
        visit, group = self.setup.visit(self.out), f"controller/{self.room.launches}"

        def control() -> None:
            session = OpenVisit(visit, host)
            session.supervisor.listeners.append(self._hear)
            try:
                if not session.open():
                    self.session = session
                    operate(session)
            finally:  # when a crashed one is unwound, this gets only as far as freeing the lock
                self.session = None
                session.close()
            self.group = ""
            self.news.notify()

        self.group = group
        self.note("launch")
        self.clock.spawn(control, "controller", group)
        give_up = self.clock.now() + limit_s
        with mock.patch("controller.workers.pumps.save_state", self.disk.save_state):
            ended = wait_for(self.clock, self.news, lambda: not self.group, give_up)
        self.crash()
        self._bury()
        return ended

    def crash(self, power_cut: bool = False) -> None:
        """Every process dies where it stands."""
        if not (self.group and self._host):
            return
        self.note("power-cut" if power_cut else "crash")
        for name in list(self._host.groups):
            self._host.kill(name)
        self.clock.freeze(self.group)
        self.group, self.session = "", None
        if power_cut:
            self.disk.cut_power([j for j in self.disk.journals if j.path not in self.left_behind])
        self.news.notify()

    def _hear(self, event: Event) -> None:
        if self.group:
            self.heard.append(event)
            self.news.notify()

    def _bury(self) -> None:
        if self._host:
            self.clock.end(f"controller/{self.room.launches}")
            self._host.close()
            self._host = None
        for journal in self.disk.journals:
            if journal.path not in self.left_behind:
                journal.close()
                self.left_behind[journal.path] = journal.path.read_bytes()
