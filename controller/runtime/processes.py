"""The host in real time: every worker is a spawned process, on the ZMQ bus."""

import ctypes
import gc
import multiprocessing
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from multiprocessing.process import BaseProcess
from pathlib import Path

from controller.bus.codec import encode
from controller.bus.messages.base import ENGINE, JOURNAL, ROOM, SESSION, SOUND, TRACKER
from controller.bus.messages.lifecycle import Quit
from controller.bus.node import Node
from controller.bus.wiring import ZmqWiring
from controller.journal.appending import JournalFile
from controller.mocks.hardware import Hardware
from controller.rig.launch import Launch
from controller.runtime.assembly import build_worker
from controller.runtime.host import WorkerIdentity
from controller.runtime.isolated import die_with_parent, ignore_terminal
from controller.runtime.priority import bus_priority, raise_priority
from devices.clock import RealClock, sleep
from devices.outlets import open_outlet
from devices.ports import PortOpener, SerialPort

_DYING_S = 2.0
_ORPHAN_LIMIT_S = 4.0
_OUTLIVE_S = 1.0  # the journal and the emulators stay this long, to record the others' end
_PR_SET_NAME = 15


class RealBackend:
    watched = durable = True

    def __init__(self, worker: str) -> None:
        self.clock = RealClock()
        with bus_priority(worker):
            self.wiring = ZmqWiring(self.clock)

    def port_opener(self, node: Node) -> PortOpener:
        return lambda name, framing: SerialPort(self.clock, node.ports.get(name, name), framing)

    def emulate(self, launch: Launch) -> Hardware:
        rig = launch.rig
        hardware = Hardware(
            self.clock, rig.lines, rig.scanner, rig.buttons, launch.mock, launch.seed,
            lambda name, framing: open_outlet(self.clock), rig.trigger_ports, rig.signals,
        )  # fmt: skip
        for box in hardware.triggers.values():
            self.clock.spawn(box.serve, "trigger box")
        for chain in hardware.chains.values():
            self.clock.spawn(chain.serve, "pump")
        return hardware

    def open_journal(self, path: Path) -> JournalFile:
        return JournalFile(path)


class ProcessHost(RealBackend):
    def __init__(self) -> None:
        super().__init__(SESSION)
        self._processes: dict[str, BaseProcess] = {}
        # Linux takes the *thread* that starts a process for its parent, so that one must last.
        self._parent = ThreadPoolExecutor(1, "parent")
        self._awake = ExitStack()  # entered and left on that thread, as wakepy requires
        self.may_sleep = self._ever_started = False

    def start(self, identity: WorkerIdentity, launch: Launch) -> None:
        if not self._ever_started:
            self._ever_started = True
            self._parent.submit(self._keep_awake).result()
        context = multiprocessing.get_context("spawn")
        process = context.Process(
            target=_live, args=(identity, launch), name=identity.source, daemon=True
        )
        self._parent.submit(process.start).result()
        self._processes[identity.name] = process

    def alive(self, name: str) -> bool:
        return name in self._processes and self._processes[name].is_alive()

    def pid(self, name: str) -> int | None:
        return self._processes[name].pid if self.alive(name) else None

    def kill(self, name: str) -> None:
        if process := self._processes.get(name):
            process.kill()
            give_up = self.clock.now() + _DYING_S
            while process.is_alive() and self.clock.now() < give_up:
                sleep(self.clock, 0.005)
            if self._processes.get(name) is process:
                del self._processes[name]

    def freeze(self, name: str) -> None:
        if sys.platform == "win32":
            if self.alive(name):
                handle = ctypes.c_void_p(self._processes[name].sentinel)
                ctypes.windll.ntdll.NtSuspendProcess(handle)
        elif pid := self.pid(name):
            os.kill(pid, signal.SIGSTOP)

    def close(self) -> None:
        for name in list(self._processes):
            self.kill(name)
        if self._ever_started:
            self._ever_started = False
            self._parent.submit(self._awake.close)
        self._parent.shutdown()
        self.wiring.close()

    def _keep_awake(self) -> None:
        """Hold off sleep, and the screen saver too, which would cover the participant's screen."""
        from wakepy import keep  # no worker needs it

        self.may_sleep = not self._awake.enter_context(keep.presenting(on_fail="pass")).active


def _live(identity: WorkerIdentity, launch: Launch) -> None:
    ignore_terminal(_log(launch.folder))
    if sys.platform == "linux":  # for `top` and `ps`
        ctypes.CDLL(None).prctl(_PR_SET_NAME, f"pavctl-{identity.name}".encode())
    sys.setswitchinterval(0.0005)
    if identity.name != ENGINE:  # before any thread starts; the engine first has much to load
        raise_priority(identity.name)
    backend = RealBackend(identity.name)
    node = Node(identity.name, identity.source, backend.clock, backend.wiring, identity.secret)
    _die_with_controller(node, identity.secret)
    build_worker(node, launch, backend).serve(
        identity.session_address, lambda: _settle(identity.name)
    )
    backend.wiring.close()
    os._exit(0)  # a library's clean-up may hang


def _settle(name: str) -> None:
    gc.freeze()  # a full collection would otherwise walk every imported object, mid-run
    raise_priority(name)


def _log(folder: Path) -> int | None:
    """What libraries print is kept for whoever must find a fault."""
    try:
        return os.open(folder / "workers.log", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
    except OSError:
        return None


def _die_with_controller(node: Node, secret: bytes) -> None:
    if node.name in (ENGINE, TRACKER, SOUND):
        # These can hang in a library that keeps the GIL, where no thread of ours would run.
        die_with_parent()
    tell_self = node.wiring.hotline(node.inbox.address)

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        with node.clock.blocking():
            parent.join()
        if node.name in (JOURNAL, ROOM):
            sleep(node.clock, _OUTLIVE_S)
        tell_self(secret + encode(Quit()))
        sleep(node.clock, _ORPHAN_LIMIT_S)
        os._exit(1)

    node.clock.spawn(watch, "orphan")
