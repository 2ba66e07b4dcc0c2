"""Where workers run: the interface, and the host of a rehearsal in virtual time."""

import gc
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from controller.bus.node import Node
from controller.bus.wiring import InprocWiring, Wiring
from controller.journal.appending import JournalFile
from controller.mocks.hardware import Hardware
from controller.rig.launch import Launch
from controller.runtime.assembly import build_worker
from devices.cable import Cable
from devices.clock import Clock
from devices.ports import Framing, Port, PortOpener
from devices.virtual_clock import VirtualClock

_COLLECT_AFTER = 50_000  # new objects. With Python's 700, collecting takes a twentieth of the time


@dataclass(frozen=True)
class WorkerIdentity:
    """A worker's identity. A restarted one is a new source, such as `tracker#2`."""

    name: str
    source: str
    session_address: str
    secret: bytes


class Host(Protocol):
    """Serves one launch."""

    @property
    def clock(self) -> Clock: ...
    @property
    def wiring(self) -> Wiring: ...

    @property
    def may_sleep(self) -> bool:
        """Whether the system turned down the request to keep the computer awake."""

    def start(self, identity: WorkerIdentity, launch: Launch) -> None: ...
    def alive(self, name: str) -> bool: ...
    def pid(self, name: str) -> int | None: ...

    def kill(self, name: str) -> None:
        """End the worker at once. On return it holds no port."""

    def freeze(self, name: str) -> None:
        """Make the worker hang until it is killed, for practice."""

    def port_opener(self, node: Node) -> PortOpener: ...

    def close(self) -> None:
        """Kill whatever is left."""


class VirtualRoom:
    """Virtual time and the emulated devices in it. It can outlast a launch, as hardware does."""

    def __init__(self) -> None:
        self.clock = VirtualClock()
        self.cables: dict[str, Cable] = {}
        self.hardware: Hardware | None = None
        self.launches = 0

    def emulate(self, launch: Launch) -> Hardware:
        if self.hardware is None:
            rig = launch.rig
            self.hardware = Hardware(
                self.clock, rig.lines, rig.scanner, rig.buttons, launch.mock, launch.seed,
                self._lay, rig.trigger_ports, rig.signals,
            )  # fmt: skip
            for box in self.hardware.triggers.values():
                self.clock.spawn(box.serve, "trigger box", group="hardware")
            for chain in self.hardware.chains.values():
                self.clock.spawn(chain.serve, "pump", group="hardware")
        return self.hardware

    def _lay(self, name: str, framing: Framing) -> Port:
        self.cables[name] = Cable(self.clock, name, framing.baud)
        return self.cables[name].device


class VirtualHost:
    """Every worker is a group of tasks in this process."""

    may_sleep = False
    durable = False  # a rehearsal can be run again

    def __init__(self, room: VirtualRoom | None = None, *, watched: bool = False) -> None:
        self.watched = watched
        self.room, self._owns_room = room or VirtualRoom(), room is None
        self.room.launches += 1
        self.clock = self.room.clock
        self.wiring = InprocWiring(self.clock)
        self.groups: dict[str, str] = {}  # of the living workers
        self._started: list[str] = []
        self._usual_thresholds = gc.get_threshold()
        gc.set_threshold(_COLLECT_AFTER)

    def start(self, identity: WorkerIdentity, launch: Launch) -> None:
        node = Node(identity.name, identity.source, self.clock, self.wiring, identity.secret)
        worker, group = build_worker(node, launch, self), f"{self.room.launches}/{identity.source}"

        def live() -> None:
            worker.serve(identity.session_address)
            self.kill(identity.name)

        self.groups[identity.name] = group
        self._started.append(group)
        self.clock.spawn(live, identity.name, group)

    def alive(self, name: str) -> bool:
        return name in self.groups

    def pid(self, name: str) -> int | None:
        return None

    def kill(self, name: str) -> None:
        if name in self.groups:
            self.clock.freeze(self.groups.pop(name))

    def freeze(self, name: str) -> None:
        if name in self.groups:
            self.clock.freeze(self.groups[name])

    def port_opener(self, node: Node) -> PortOpener:
        return lambda name, framing: self.room.cables[name].plug()

    def emulate(self, launch: Launch) -> Hardware:
        return self.room.emulate(launch)

    def open_journal(self, path: Path) -> JournalFile:
        return JournalFile(path, self.durable)

    def close(self) -> None:
        for pump in self.room.hardware.pumps.values() if self.room.hardware else ():
            pump.motor.on_stroke = None
        for group in self._started:
            self.clock.end(group)
        if self._owns_room:
            self.clock.end()
        self.groups.clear()
        gc.set_threshold(*self._usual_thresholds)
        self.wiring.close()
