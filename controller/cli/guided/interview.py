"""The questions that every part of the guided set-up asks, and the answers so far."""

from collections.abc import Callable
from typing import Any

from serial.tools import list_ports

from controller.cli.prompts import Prompter
from controller.rig.settings import make_rig
from devices.clock import Clock
from devices.errors import DeviceError
from devices.ports import USB_PREFIX, PortOpener
from labfiles.errors import BadInput
from labfiles.numbers import parse_number
from labfiles.settings import merge

Table = dict[str, Any]
_EMPTY_RIG = {
    "scanner": {"source": "none"},
    "buttons": {"source": "none"},
    "tracker": {"kind": "none"},
}


class Interview:
    def __init__(self, clock: Clock, prompter: Prompter, open_port: PortOpener) -> None:
        self.clock, self.prompter, self.open_port = clock, prompter, open_port
        self.tables: Table = {}

    def part(self, title: str, ask: Callable[[], Table]) -> None:
        """Ask for some tables until they fit with the earlier ones."""
        while True:
            self.prompter.say(f"\n{title}", "bold")
            try:
                self.require_fit(tables := ask())
            except (BadInput, DeviceError) as error:
                self.prompter.say(str(error), "yellow")
            else:
                self.tables = merge(self.tables, tables)
                return

    def require_fit(self, tables: Table) -> None:
        """Check the answers as a rig before a port is opened, since another device may have it."""
        make_rig(_EMPTY_RIG | merge(self.tables, tables), "These answers")

    def text(self, question: str, default: str = "") -> str:
        hint = f" [Enter: {default}]" if default else ""
        while not (answer := self.prompter.ask_digits(question + hint) or default):
            self.prompter.say("This needs an answer.")
        return answer

    def number(self, question: str, default: float | None, unit: str = "") -> float:
        while True:
            typed = self.text(question, "" if default is None else f"{default:g}")
            try:
                value = parse_number(typed, unit)
            except BadInput as error:
                self.prompter.say(str(error))
            else:
                return int(value) if value.is_integer() else value

    def port(self, device: str, default: str = "") -> str:
        """Ask for a port's name, or see which adapter appears. No port is opened to find it."""
        question = f"The port of {device} (its name, or 'find')?"
        while (answer := self.text(question, default or "find")).lower() == "find":
            self.prompter.ask(f"Unplug the adapter of {device}, then press Enter.")
            before = _ports()
            self.prompter.ask("Plug it in, wait a few seconds, then press Enter.")
            now = _ports()
            if len(new := [name for place, name in now.items() if place not in before]) == 1:
                self.prompter.say(f"That is {new[0]}.")
                return new[0]
            here = ", ".join(now.values()) or "none"
            self.prompter.say(f"{len(new) or 'No'} new ports appeared. Ports here: {here}.")
        return answer


def _ports() -> dict[str, str]:
    """The lasting name of each port: its adapter's serial number, if no other port shares that."""
    ports = list_ports.comports()
    numbers = [port.serial_number for port in ports]
    return {
        port.device: f"{USB_PREFIX}{number}"
        if number and numbers.count(number) == 1
        else port.device
        for port, number in zip(ports, numbers, strict=True)
    }
