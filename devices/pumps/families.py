"""The pump families that a rig file can name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from devices.clock import Clock
from devices.ports import Framing, Port
from devices.pumps.chain import PumpEmulator
from devices.pumps.chemyx.driver import Chemyx
from devices.pumps.chemyx.emulator import ChemyxEmulator
from devices.pumps.model22.driver import Model22
from devices.pumps.model22.emulator import Model22Emulator
from devices.pumps.motor import Motor
from devices.pumps.new_era.driver import NewEra
from devices.pumps.new_era.emulator import NewEraEmulator
from devices.pumps.pump import Pump
from devices.pumps.ultra.driver import Ultra
from devices.pumps.ultra.emulator import UltraEmulator


@dataclass(frozen=True)
class Family:
    title: str
    framing: Framing
    addresses: range
    driver: Callable[[Clock, Port, int], Pump]
    emulator: Callable[[int, Motor], PumpEmulator]
    experimental: bool = False
    lone_address: int | None = None  # a pump at this address cannot share its port

    def objection(self, addresses: Sequence[int]) -> str:
        """Why pumps at these addresses cannot be on one port. Empty if they can."""
        first, last = self.addresses[0], self.addresses[-1]
        for address in addresses:
            if address not in self.addresses:
                return f"{self.title} addresses are {first} to {last}, not {address}."
            if addresses.count(address) > 1:
                return f"Address {address} is given twice. Each pump on a port needs its own."
            if address == self.lone_address and len(addresses) > 1:
                return (
                    f"{self.title} pumps cannot be chained: address {address} is a pump with one "
                    "channel. Give each its own port, or use addresses 1 and 2 of a dual pump."
                )
        return ""


FAMILIES = {
    "new-era": Family("New Era", Framing(19200), range(100), NewEra, NewEraEmulator),
    "new-era-basic": Family(
        "New Era, basic mode",
        Framing(19200),
        range(100),
        lambda clock, port, address: NewEra(clock, port, address, safe_mode=False),
        NewEraEmulator,
    ),
    "ultra": Family("Ultra and Legato", Framing(115200), range(100), Ultra, UltraEmulator),
    "model22": Family("Model 22", Framing(9600, stop_bits=2), range(10), Model22, Model22Emulator),
    "chemyx": Family(
        "Chemyx", Framing(9600), range(3), Chemyx, ChemyxEmulator, experimental=True, lone_address=0
    ),
}
