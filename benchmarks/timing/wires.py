"""The far end of every wire: emulated pumps and scanners on ptys, stamped by one thread."""

import os
import pty
import select
import time
import tty
from collections.abc import Callable

from devices.pumps.new_era.emulator import NewEraEmulator

_SPIN_S = 0.0005


def open_pty() -> tuple[int, str]:
    ours, theirs = pty.openpty()  # theirs stays open, so that a client can reopen it
    tty.setraw(theirs)
    return ours, os.ttyname(theirs)


class Wires:
    """One contestant's scanner line and chain of two pumps, with the times of what crossed them."""

    def __init__(self) -> None:
        self._scanner, self.scanner_port = open_pty()
        self.pump_fd, self.pump_port = open_pty()
        self.pumps = [NewEraEmulator(address) for address in (0, 1)]
        self.pulses: list[float] = []
        self.runs: list[float] = []
        self.stops: list[float] = []

    def pulse(self) -> None:
        self.pulses.append(time.perf_counter())
        os.write(self._scanner, b"5")

    def press(self) -> float:
        """Button 1, for a contestant that has a button box on its scanner's line."""
        pressed = time.perf_counter()
        os.write(self._scanner, b"1")
        return pressed

    def answer(self, arrived: float) -> None:
        data = os.read(self.pump_fd, 4096)
        for word, times in ((b"RUN", self.runs), (b"STP", self.stops)):
            if word in data:
                times.append(arrived)
        os.write(self.pump_fd, b"".join(pump.exchange(data, arrived) for pump in self.pumps))


def serve(wires: list[Wires], until: float, done: Callable[[], object] = lambda: False) -> bool:
    """Answer the pumps until that very moment; True if `done` came first."""
    by_fd = {wire.pump_fd: wire for wire in wires}
    while (left_s := until - time.perf_counter()) > 0:
        ready = select.select(list(by_fd), [], [], min(max(left_s - _SPIN_S, 0), 0.05))[0]
        arrived = time.perf_counter()
        for fd in ready:
            by_fd[fd].answer(arrived)
        if done():
            return True
    return False
