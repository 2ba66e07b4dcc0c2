"""Balances at the level of bytes, over one model of a pan."""

import math
import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from devices.clock import NEVER, Clock
from devices.errors import PortError
from devices.ports import Port


@dataclass
class Pan:
    """A load shows only gradually, and is marked unsettled meanwhile."""

    load_g: float = 12.345  # a cup
    capacity_g: float = 220.0
    settle_s: float = 1.2
    decimals: int = 3
    draught: bool = False  # it never settles
    tare_g: float = 0.0
    _added_g: float = 0.0
    _added_at: float = -math.inf
    _random: random.Random = field(default_factory=lambda: random.Random(0))

    def add(self, mass_g: float, now: float) -> None:
        self.load_g += mass_g
        self._added_g, self._added_at = mass_g, now

    @property
    def overloaded(self) -> bool:
        return self.load_g > self.capacity_g

    def stable(self, now: float) -> bool:
        return not self.draught and now >= self._added_at + self.settle_s

    def net_g(self, now: float) -> float:
        unseen = max(0.0, 1 - (now - self._added_at) / self.settle_s) ** 2
        sway_g = self._random.gauss(0, 0.02) if self.draught else 0.0
        return round(self.load_g - self.tare_g - unseen * self._added_g + sway_g, self.decimals)

    def tare(self) -> None:
        self.tare_g = self.load_g


def _mt_sics(pan: Pan, command: str, now: float) -> str | None:
    def value(mass_g: float) -> str:
        return f"{mass_g:10.{pan.decimals}f} g"

    if command in ("@", "I4"):
        return 'I4 A "0000000001"'
    if command not in ("S", "SI", "T", "Z"):
        return "ES"
    if pan.overloaded:
        return f"{command[0]} +"
    if command == "SI":
        return f"S {'S' if pan.stable(now) else 'D'} {value(pan.net_g(now))}"
    if not pan.stable(now):
        return f"{command} I"
    if command == "S":
        return f"S S {value(pan.net_g(now))}"
    pan.tare()
    return "Z A" if command == "Z" else f"T S {value(pan.tare_g)}"


def _sbi(pan: Pan, command: str, now: float) -> str | None:
    if command in ("\x1bT", "\x1bU", "\x1bV"):
        pan.tare()
    if command != "\x1bP":
        return None
    if pan.overloaded:
        return "High".center(14)
    mass_g, unit = pan.net_g(now), "g" if pan.stable(now) else ""
    return f"{'-' if mass_g < 0 else '+'}{abs(mass_g):9.{pan.decimals}f} {unit:3}"


def _ohaus(pan: Pan, command: str, now: float) -> str | None:
    if command in ("T", "Z"):
        pan.tare()
    if command != "IP":
        return "OK!" if command in ("T", "Z", "1U", "1M", "0FMT") else "ES"
    if pan.overloaded:
        return "Err 8.3"
    moving, net = " " if pan.stable(now) else "?", "N" if pan.tare_g else ""
    return f"{pan.net_g(now):11.{pan.decimals}f} {'g':>5} {moving} {net:>2}"


def _scout_pro(pan: Pan, command: str, now: float) -> str | None:
    """A Scout Pro has no `IP`, confirms nothing, and ignores what it does not know."""
    if command == "T":
        pan.tare()
    if command != "P":
        return None
    if pan.overloaded:
        return "Err 2"
    return f"{pan.net_g(now):12.{pan.decimals}f} {'g':5} {' ' if pan.stable(now) else '?'} {'':10}"


_FIRMWARE: dict[str, Callable[[Pan, str, float], str | None]] = {
    "mt-sics": _mt_sics,
    "sartorius": _sbi,
    "sartorius-cp": _sbi,
    "ohaus": _ohaus,
    "ohaus-scout-pro": _scout_pro,
}


class BalanceEmulator:
    """`tamper` may change or drop what is sent back."""

    def __init__(self, clock: Clock, port: Port, dialect: str, pan: Pan | None = None) -> None:
        self._clock, self._port, self._answer = clock, port, _FIRMWARE[dialect]
        self.pan = pan or Pan()
        self.tamper: Callable[[bytes], bytes] = lambda reply: reply

    def serve(self) -> None:
        pending = b""
        with suppress(PortError):
            while True:
                *commands, pending = (pending + self._port.read(NEVER))[-4096:].split(b"\r")
                for command in commands:
                    text = command.decode("latin-1").strip("\n ")
                    reply = self._answer(self.pan, text, self._clock.now())
                    if reply and (data := self.tamper(reply.encode() + b"\r\n")):
                        self._port.write(data)
