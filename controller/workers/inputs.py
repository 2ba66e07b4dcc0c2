"""The worker that stamps scanner pulses and button presses, and sends a scan's start command."""

import functools

from controller.bus.messages.base import PUMPS, SESSION
from controller.bus.messages.inputs import HeedEscape, Lift, Press, Pulse, StrayKey
from controller.bus.messages.stop import Stop
from controller.bus.node import Node
from controller.bus.worker import Worker
from controller.workers.scan_starter import ScanStarter
from devices.clock import NEVER
from devices.errors import DeviceError, DevicesFailed, Problem
from devices.ports import PortOpener
from devices.scanner.listener import Heard, Listener, by_box
from devices.scanner.sources import Buttons, Scanner

_STRAYS_PER_S = 20  # a box in a streaming mode sends 800


class Inputs(Worker):
    def __init__(
        self, node: Node, scanner: Scanner, buttons: Buttons, open_port: PortOpener
    ) -> None:
        super().__init__(node)
        self._boxes, self._open_port = by_box(scanner, buttons), open_port
        self._start = scanner.start
        self._starter: ScanStarter | None = None
        self._listeners: list[Listener] = []
        self._heed_escape = True
        self._stray_second = self._strays = 0
        node.on(HeedEscape, lambda order: setattr(self, "_heed_escape", order.heed))

    def open(self) -> None:
        problems = []
        open_port = functools.cache(self._open_port)  # the start command may share a box's port
        for sources in self._boxes:
            try:
                listener = Listener(self.clock, sources, open_port, releases=True)
                self._listeners.append(listener)
            except DeviceError as error:
                names = (type(source).__name__.lower() for source in sources)
                problems += [Problem(name, error.cause, error.remedy) for name in names]
            else:
                self.spawn(functools.partial(self._listen, listener), "box")
        if (start := self._start) and not problems:
            try:
                self._starter = ScanStarter(self.node, start, start.open(self.clock, open_port))
            except DeviceError as error:
                problems.append(Problem("scanner", error.cause, error.remedy))
        if problems:
            raise DevicesFailed(problems)

    def tick(self) -> float:
        if self._starter:
            self._starter.send_if_ordered()
        return NEVER

    def close(self) -> None:
        for listener in self._listeners:
            listener.close()
        if self._starter:
            self._starter.close()

    def _listen(self, listener: Listener) -> None:
        for heard in listener.heard():
            if heard.kind == "pulse":
                self.node.emit(Pulse(), heard.t)
            elif heard.kind == "button":
                self.node.emit(Press(heard.button, listener.releases), heard.t)
            elif heard.kind == "release":
                self.node.emit(Lift(heard.button), heard.t)
            elif heard.kind == "stray":
                self._stray(heard)
            elif self._heed_escape:
                if self._starter:
                    self._starter.stop(heard.t)
                for name in (PUMPS, SESSION):
                    self.node.send(name, Stop("Escape on the keyboard"))

    def _stray(self, heard: Heard) -> None:
        if not self._strays:
            self.node.warn(
                f"A box sent {heard.key!r}, which is no trigger or button in the rig file. "
                "Check the box's mode and baud rate."
            )
        self._strays = self._strays + 1 if int(heard.t) == self._stray_second else 1
        self._stray_second = int(heard.t)
        if self._strays <= _STRAYS_PER_S:
            self.node.emit(StrayKey(heard.key), heard.t)
