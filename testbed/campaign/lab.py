"""A scanner room whose hardware outlasts the controller, with a log of what people did in it."""

import functools
import random
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self
from unittest import mock

from controller.bus.messages.base import Event
from controller.bus.messages.doses import Intent
from controller.journal.appending import JournalFile
from controller.journal.folders import VisitFolder
from controller.mocks.fault_injector import FaultInjector
from controller.runtime.host import VirtualHost, VirtualRoom
from controller.visit.open_visit import OpenVisit
from controller.visit.opening.former_holder import set_aside
from controller.visit.opening.setup import Visit
from controller.visit.state import Choice
from devices.cable import Cable
from devices.clock import NEVER, sleep, wait_for
from devices.pumps.motor import Stroke
from testbed.campaign.bookings import Booking
from testbed.campaign.disk import Disk
from testbed.campaign.log import Log, LogEntry
from testbed.campaign.senses import Senses
from testbed.campaign.setups import Setup
from testbed.campaign.tubes import Tubes

_FIRST_MORNING = datetime(2025, 1, 2, 9, tzinfo=UTC)
_SET_ASIDE = "sourcedata/replaced/*/holder-*/*"


class _Host(VirtualHost):
    def __init__(self, room: VirtualRoom, disk: Disk) -> None:
        super().__init__(room)
        self._disk = disk

    def open_journal(self, path: Path) -> JournalFile:
        return self._disk.open_journal(path)


class Lab:
    """The controller is a group of tasks too, so that it can die at any wait.

    With a `rig_folder`, the rig's state passes from one participant to the next.
    """

    def __init__(
        self, out: Path, setup: Setup, seed: int = 0, rig_folder: Path | None = None
    ) -> None:
        self.out, self.setup, self.room = out, setup, VirtualRoom()
        self.clock = self.room.clock
        self.disk = Disk(self.clock, random.Random(f"{seed}/disk"))
        self.log, self.senses = Log(), Senses(self.clock)
        self.booking, self.rig_folder = setup.bookings[0], rig_folder
        self.folders: dict[str, Path] = {}  # of each visit in the dataset, by its name
        self.people: dict[str, str] = {}  # who came last for each of them
        self.set_aside: dict[str, Path] = {}  # the same for those whose ID passed to another person
        self._holders: dict[str, str] = {}  # who came last with each ID
        self._unused: Visit | None = self.prepare(rig_folder)  # setting one up is slow
        self.launch = self._unused.launch
        self.hardware = self.room.emulate(self.launch)
        self.injector = FaultInjector(self.clock, self.hardware)
        if box := self.hardware.button_box:
            self.senses.watch_buttons(box, self.launch.rig.buttons.keys)
        self.heard: list[Event] = []  # by any launch
        self.intents: list[Intent] = []  # among those
        self.new_intent = self.clock.signal()
        self.left_behind: dict[Path, bytes] = {}  # each journal, as its launch left it
        self.damaged: dict[Path, bytes] = {}  # what accidents have made of some of them
        self.calm_until = 0.0  # no fault strikes before then
        self._ended = self.clock.signal()
        self.opened: OpenVisit | None = None  # while it is open
        self.group = ""  # of the living controller's tasks
        self._host: _Host | None = None
        self._log_scans()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.crash()
        self._bury()
        self.clock.end()

    def note(self, what: str, detail: str = "", line: str = "", amount: float = 0) -> None:
        self.log.append(LogEntry(self.clock.now(), what, detail, line, amount))

    def admit(self, booking: Booking) -> None:
        """The next launch is for this booking."""
        if booking.person != self.booking.person or booking.after_s:
            self.send_home(booking.after_s)
        self.booking, self._unused = booking, None

    def send_home(self, for_s: float) -> None:
        """The participant leaves the room, whatever pavctl has been told, and time passes."""
        self.note("mouthpiece-out")
        self.note("electrodes-off")
        sleep(self.clock, 1)
        self.note("time-passes", amount=for_s)
        sleep(self.clock, 1)

    def date_at(self, t: float) -> datetime:
        return _FIRST_MORNING + timedelta(seconds=self.log.real_s(t))

    def prepare(self, rig_folder: Path | None) -> Visit:
        """The booked visit, new or resumed. The operator says truly if it is the same person."""
        person = self.booking.person
        newcomer = self._holders.get(self.booking.subject, person) != person
        with self._calendar():
            return self.setup.visit(self.out, self.booking, rig_folder, newcomer)

    def spare_folder(self, name: str) -> Path:
        """The state folder of another rig file."""
        assert self.rig_folder
        return self.rig_folder.with_name(name)

    def tubes(self) -> Tubes:
        """What is really in the syringes and tubes now."""
        tubing_ml = {name: line.tubing_ml for name, line in self.launch.rig.lines.items()}
        return Tubes(tubing_ml, self.log, self.strokes(), self.setup.flush_approved)

    def cable(self, line: str) -> Cable:
        return self.room.cables[self.launch.rig.lines[line].port]

    def as_written(self, journal: Path) -> bytes:
        return self.left_behind[journal] if journal in self.left_behind else journal.read_bytes()

    def strokes(self) -> list[tuple[str, Stroke]]:
        """The motors' own records, in order of time."""
        pumps = self.hardware.pumps.items()
        every = [(line, stroke) for line, pump in pumps for stroke in pump.motor.strokes]
        return sorted(every, key=lambda each: each[1].start)

    def edges(self) -> list[tuple[str, float]]:
        """When each stimulator's line rose, by its trigger box's own record."""
        wired = self.launch.rig.stimulators.items()
        boxes = self.hardware.triggers
        return [(name, t) for name, one in wired for t in boxes[one.port].rises(one.bit)]

    def run(self, operate: Callable[[OpenVisit], object], limit_s: float = NEVER) -> bool:
        """One launch, to its end or its crash. False if it was still going after `limit_s`."""
        self._bury()
        host = self._host = _Host(self.room, self.disk)
        visit, self._unused = self._unused or self.prepare(self.rig_folder), None
        self.launch, group = visit.launch, f"controller/{self.room.launches}"
        name = "_".join(visit.launch.folder.relative_to(self.out.resolve() / "sourcedata").parts)
        self.folders[name], self.people[name] = visit.launch.folder, self.booking.person
        self._holders[self.booking.subject] = self.booking.person

        def control() -> None:
            opened = OpenVisit(visit, host)
            opened.supervisor.listeners.append(self._hear)
            self._log_repeats(opened)
            try:
                if not opened.open():
                    self.opened = opened
                    operate(opened)
            finally:  # when a crashed one is unwound, this gets only as far as freeing the lock
                self.opened = None
                self.note("quit")
                opened.close()
            self.group = ""
            self._ended.notify()

        self.group = group
        former = f"{name} until launch {self.room.launches}"
        if visit.replaces:
            self.log.rename_visit(name, former)
        self.note("launch", name)
        self.note("person", self.booking.person)
        self.clock.spawn(control, "controller", group)
        give_up = self.clock.now() + limit_s
        with ExitStack() as patches:
            patches.enter_context(self.senses.watching())
            patches.enter_context(self._calendar())
            for target, stand_in in (
                ("controller.workers.gate.save_state", self.disk.save_state),
                ("controller.visit.open_visit.set_aside", functools.partial(self._follow, former)),
                ("controller.journal.appending._RESERVE_BYTES", 1000),  # the disk is emulated
            ):
                patches.enter_context(mock.patch(target, stand_in))
            ended = wait_for(self.clock, self._ended, lambda: not self.group, give_up)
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
        self.group, self.opened = "", None
        if power_cut:
            self.disk.cut_power([j for j in self.disk.journals if j.path not in self.left_behind])
        self._ended.notify()

    def _follow(self, name: str, out: Path, visit: VisitFolder) -> None:
        """Let pavctl set a former holder's files aside, and find where the journals went."""
        before = set(out.glob(_SET_ASIDE))
        set_aside(out, visit)
        (folder,) = set(out.glob(_SET_ASIDE)) - before
        self.set_aside[name] = folder
        for journal in (one for one in self.disk.journals if one.path.parent == visit.path):
            old, journal.path = journal.path, folder / journal.path.name
            for contents in (self.left_behind, self.damaged):
                if old in contents:
                    contents[journal.path] = contents.pop(old)

    def _calendar(self) -> AbstractContextManager[object]:
        """The computer's date follows virtual time, in UTC whatever this computer's zone is."""
        now = SimpleNamespace(astimezone=lambda: self.date_at(self.clock.now()))
        return mock.patch("devices.clock.datetime", SimpleNamespace(now=lambda: now))

    def _log_repeats(self, opened: OpenVisit) -> None:
        """Only the operator's own decision lets a trial be dosed again."""
        begin = opened.begin

        def logged(choice: Choice = "continue", *more: Any, **named: Any) -> None:
            if choice == "repeat":
                self.note("repeat", amount=opened.history.finished)
            begin(choice, *more, **named)

        opened.begin = logged  # type: ignore[method-assign]

    def _log_scans(self) -> None:
        if not (scanner := self.hardware.scanner):
            return
        scan = scanner.scan

        def logged(tr_s: float, volumes: int, dummy_s: float = 0, *more: Any, **named: Any) -> None:
            self.note("scan", "with a fault in wait" if scanner.tamper else "", amount=dummy_s)
            scan(tr_s, volumes, dummy_s, *more, **named)

        scanner.scan = logged  # type: ignore[method-assign]

    def _hear(self, event: Event) -> None:
        if self.group:
            self.heard.append(event)
            if isinstance(event, Intent):
                self.intents.append(event)
                self.new_intent.notify()

    def _bury(self) -> None:
        if self._host:
            self.clock.end(f"controller/{self.room.launches}")
            self._host.close()
            self._host = None
        for journal in self.disk.journals:
            if journal.path not in self.left_behind:
                journal.close()
                gone = not journal.path.exists()
                self.left_behind[journal.path] = b"" if gone else journal.path.read_bytes()
