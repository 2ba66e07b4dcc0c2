"""A scanner and a button box, as the characters that they put on a serial line."""

import random
from collections.abc import Callable
from contextlib import suppress

from devices.clock import NEVER, Clock
from devices.errors import PortError
from devices.ports import Port
from devices.scanner.kinds import ScanKind


class ScannerEmulator:
    """An emulated trigger box. With a positive drift, its seconds are longer than ours."""

    def __init__(
        self,
        clock: Clock,
        port: Port,
        rng: random.Random,
        key: str = "5",
        jitter_s: float = 0.0002,
        drift_ppm: float = 0.0,
        kind: ScanKind | None = None,
    ) -> None:
        self.kind = kind or ScanKind()
        self._clock, self._port, self._rng, self._key = clock, port, rng, key.encode()
        self._jitter_s, self._stretch = jitter_s, 1 + drift_ppm / 1e6
        self._scan = 0
        self.sent: list[float] = []  # when each pulse of the latest scan went out
        # Given a pulse's due time, the delays at which to send it: () loses it.
        self.tamper: Callable[[float], tuple[float, ...]] | None = None

    def scan(self, tr_s: float, volumes: int, dummy_s: float = 0.0) -> None:
        """Silent dummy scans, then its kind's pulses. Returns at the end, or after `abort`."""
        self.abort()
        scan, start = self._scan, self._clock.now() + dummy_s
        self.sent = []
        each = self.kind.pulses_per_volume
        pulses = {"every": volumes * each, "first": 1, "none": 0}[self.kind.pulses]
        for number in range(volumes * each):
            due = start + number / each * tr_s * self._stretch + self._rng.gauss(0, self._jitter_s)
            self._clock.sleep_until(due, precise=True)
            if scan != self._scan:
                return
            if number >= pulses:
                continue
            for delay_s in self.tamper(due) if self.tamper else (0.0,):
                if delay_s:
                    self._clock.sleep_until(due + delay_s)
                self.sent.append(self._clock.now())
                press(self._port, self._key)

    def abort(self) -> None:
        self._scan += 1


class StartInput:
    """A scanner's external trigger input, behind a box that fires it on hearing `command`."""

    def __init__(self, clock: Clock, port: Port, command: bytes) -> None:
        self._clock, self._port, self._command = clock, port, command
        self.fired: list[float] = []
        self.on_fire: Callable[[], object] = lambda: None

    def serve(self) -> None:
        heard = b""
        with suppress(PortError):
            while True:
                for byte in self._port.read(NEVER):
                    heard = (heard + bytes([byte]))[-len(self._command) :]
                    if heard == self._command:
                        heard = b""
                        self.fired.append(self._clock.now())
                        self.on_fire()


def press(port: Port, key: bytes) -> None:
    with suppress(PortError):  # a box does not notice that nobody listens
        port.write(key)
