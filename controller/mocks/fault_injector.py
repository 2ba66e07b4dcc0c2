"""Makes the emulated hardware fail, below the drivers."""

import functools
from collections.abc import Callable

from controller.mocks.hardware import Hardware
from devices.cable import CableEnd
from devices.clock import Clock, sleep
from devices.ports import Port
from devices.pumps.chain import Chain, PumpEmulator

MENDED_AFTER_S = 10.0  # someone plugs the cable in again, or frees some disk space
_PART_WAY = 0.4  # of a dose
_BOUNCE_S = 0.003


class FaultInjector:
    """A pump fault lies in wait for the next dose, on whichever line that is."""

    def __init__(self, clock: Clock, hardware: Hardware) -> None:
        self._clock, self._hardware = clock, hardware
        self._waiting: set[str] = set()
        self._starts: dict[PumpEmulator, int] = {}

    def strike(self, name: str) -> None:
        """A fault that is not the hardware's is passed over."""
        scanner = self._hardware.scanner
        if name.startswith(("pump-", "port-")):
            self._lie_in_wait(name)
        elif name == "signal-lost":
            for sensor in self._hardware.sensors:
                sensor.silent_until = self._clock.now() + MENDED_AFTER_S
        elif scanner and name == "scanner-stops":
            scanner.abort()
        elif scanner and name in ("pulse-missed", "pulse-doubled"):

            def once(due: float) -> tuple[float, ...]:
                scanner.tamper = None
                return () if name == "pulse-missed" else (0.0, _BOUNCE_S)

            scanner.tamper = once

    def _lie_in_wait(self, name: str) -> None:
        self._waiting.add(name)
        for chain in self._hardware.chains.values():
            chain.tamper = functools.partial(self._watch, chain)
            for pump in chain.pumps:
                self._starts[pump] = pump.motor.starts
                if name == "pump-stall":
                    pump.motor.stall_after = _PART_WAY

    def _watch(self, chain: Chain, reply: bytes) -> bytes:
        """Sees every reply. The one to the run command comes just as a motor has started."""
        pump = next((p for p in chain.pumps if p.motor.starts > self._starts[p]), None)
        if pump is None:
            return reply
        faults, self._waiting = self._waiting, set()
        for other in self._hardware.pumps.values():
            other.motor.stall_after, self._starts[other] = None, other.motor.starts
        now = self._clock.now()
        midway = now + _PART_WAY * min(pump.motor.ends_at - now, 10)
        if "pump-power-cut" in faults:
            self._at(midway, lambda: pump.power_cycle(self._clock.now()))
        if "port-unplugged" in faults:
            self._unplug(chain, midway)
        return b"" if "pump-reply-lost" in faults else reply

    def _unplug(self, chain: Chain, when: float) -> None:
        if isinstance(chain.port, CableEnd):
            self._at(when, chain.port.cable.unplug)
            self._at(when + MENDED_AFTER_S, chain.port.cable.mend)
        else:  # a pty that is closed cannot come back under its name
            chain.port = _LooseWire(self._clock, chain.port, when)

    def _at(self, when: float, action: Callable[[], object]) -> None:
        def wait_and_act() -> None:
            sleep(self._clock, when - self._clock.now())
            action()

        self._clock.spawn(wait_and_act, "fault")


class _LooseWire:
    """Carries nothing either way, for a while."""

    def __init__(self, clock: Clock, port: Port, since: float) -> None:
        self._clock, self._port, self._since, self.name = clock, port, since, port.name

    def read(self, deadline: float) -> bytes:
        data = self._port.read(deadline)
        return b"" if self._is_out() else data

    def write(self, data: bytes) -> None:
        if not self._is_out():
            self._port.write(data)

    def close(self) -> None:
        self._port.close()

    def _is_out(self) -> bool:
        return 0 <= self._clock.now() - self._since < MENDED_AFTER_S
