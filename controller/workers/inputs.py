"""The worker that stamps scanner pulses and button presses. It does nothing else, to be prompt."""

import functools
from collections.abc import Callable

from controller.bus.messages.base import Event
from controller.bus.messages.inputs import Press, Pulse, StrayKey
from controller.bus.node import Node
from controller.bus.worker import Worker
from devices.errors import PortError
from devices.ports import Framing, Port, PortOpener
from devices.scanner.serial_box import read_characters
from devices.scanner.sources import Buttons, Scanner

Meanings = dict[str, Callable[[], Event]]


class Inputs(Worker):
    def __init__(
        self, node: Node, scanner: Scanner, buttons: Buttons, open_port: PortOpener
    ) -> None:
        super().__init__(node)
        self._scanner, self._buttons, self._open_port = scanner, buttons, open_port
        self._ports: list[Port] = []
        self._closing = False

    def open(self) -> None:
        boxes: dict[tuple[str, int], Meanings] = {}  # scanner and buttons often share one
        if self._scanner.present:
            boxes[self._scanner.port, self._scanner.baud] = {self._scanner.key: Pulse}
        if self._buttons.present:
            meanings = boxes.setdefault((self._buttons.port, self._buttons.baud), {})
            for button, key in enumerate(self._buttons.keys, 1):
                meanings[key] = functools.partial(Press, button)
        for (name, baud), meanings in boxes.items():
            self._ports.append(port := self._open_port(name, Framing(baud)))
            self.spawn(functools.partial(self._listen, port, meanings), name)

    def close(self) -> None:
        self._closing = True
        for port in self._ports:
            port.close()

    def _listen(self, port: Port, meanings: Meanings) -> None:
        try:
            for t, key in read_characters(self.clock, port):
                if self._closing:
                    return
                self.node.emit(meanings[key]() if key in meanings else StrayKey(key), t)
        except PortError:
            if not self._closing:
                raise
