"""Starts and stops the emulated scanner."""

import functools

from controller.bus.messages.faults import StartScan
from controller.bus.messages.visit import Armed, PhaseEnd, RunOver
from controller.bus.worker import Worker
from controller.mocks.hardware import Hardware
from controller.mocks.settings import Mock


class Radiographer:
    def __init__(self, room: Worker, hardware: Hardware, skip_pulses: int, mock: Mock) -> None:
        self._room, self._scanner = room, hardware.scanner
        self._skip_pulses, self._mock = skip_pulses, mock
        self._waiting: Armed | None = None
        room.node.on(Armed, self._armed)
        room.node.on(StartScan, lambda _: self._start())
        room.node.on(RunOver, lambda _: self.end_scan())
        room.node.on(PhaseEnd, lambda _: self.end_scan())

    def end_scan(self) -> None:
        self._waiting = None
        if self._scanner:
            self._scanner.abort()

    def _armed(self, armed: Armed) -> None:
        self._waiting = armed
        if not self._mock.start_button:
            self._start()

    def _start(self) -> None:
        armed, self._waiting = self._waiting, None
        if self._scanner and armed and armed.tr_s and armed.volumes:
            pulses = armed.volumes + self._skip_pulses
            scan = functools.partial(self._scanner.scan, armed.tr_s, pulses, self._mock.dummy_s)
            self._room.spawn(scan, "scan")
