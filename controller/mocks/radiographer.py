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
        self._fired_at: float | None = None  # the computer's start command, until it is acted on
        if hardware.start_input:
            hardware.start_input.on_fire = self._fired
        room.node.on(Armed, self._armed)
        room.node.on(StartScan, lambda _: self._start())
        room.node.on(RunOver, lambda _: self.end_scan())
        room.node.on(PhaseEnd, lambda _: self.end_scan())

    def end_scan(self) -> None:
        self._waiting = self._fired_at = None
        if self._scanner:
            self._scanner.abort()

    def _armed(self, armed: Armed) -> None:
        self._waiting = armed
        if self._scanner and self._scanner.kind.computer_starts:
            if self._fired_at is not None and self._fired_at >= armed.t:  # it overtook this news
                self._start()
            else:
                self._fired_at = None  # or it was an earlier attempt's
        elif not self._mock.start_button:
            self._start()

    def _fired(self) -> None:
        self._fired_at = self._room.clock.now()
        self._start()

    def _start(self) -> None:
        armed, self._waiting = self._waiting, None
        if self._scanner and armed and armed.tr_s and armed.volumes:
            kind, dummy_s = self._scanner.kind, self._mock.dummy_s
            skipped = self._skip_pulses // kind.pulses_per_volume
            if self._fired_at is not None:
                stored_at = self._fired_at + (kind.start_delay_s or 0)
                dummy_s = max(stored_at - skipped * armed.tr_s - self._room.clock.now(), 0)
            scan = functools.partial(
                self._scanner.scan, armed.tr_s, armed.volumes + skipped, dummy_s
            )
            self._room.spawn(scan, "scan")
