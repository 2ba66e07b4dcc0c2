"""The pump families that a rig file can name."""

from collections.abc import Callable
from dataclasses import dataclass

from devices.clock import Clock
from devices.ports import Framing, Port
from devices.pumps.chain import PumpEmulator
from devices.pumps.motor import Motor
from devices.pumps.new_era.driver import NewEra
from devices.pumps.new_era.emulator import NewEraEmulator
from devices.pumps.pump import Pump


@dataclass(frozen=True)
class Family:
    title: str
    framing: Framing
    addresses: range
    driver: Callable[[Clock, Port, int], Pump]
    emulator: Callable[[int, Motor], PumpEmulator]
    experimental: bool = False


FAMILIES = {
    "new-era": Family("New Era", Framing(19200), range(100), NewEra, NewEraEmulator),
    "new-era-basic": Family(
        "New Era, basic mode",
        Framing(19200),
        range(100),
        lambda clock, port, address: NewEra(clock, port, address, safe_mode=False),
        NewEraEmulator,
    ),
}
