"""A Cedrus box in XID mode, such as the Lumina: its packets, its driver and its emulator.

A packet is `k`, a byte of key (bits 5-7), pressed (4) and port (0-3), and a 32-bit time in ms.
"""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress

from devices.clock import NEVER, Clock, sleep
from devices.errors import DeviceError, PortError
from devices.ports import Port
from devices.scanner.box import Stroke

_PACKET = struct.Struct("<cBI")
_PRESSED, _UNUSED_PORTS = 0x10, 0x0C
_ASK_MODE, _SET_XID_MODE = b"_c1", b"c10"
_REPLY_S = 0.4
_TORN_S = 0.05  # the rest of a packet comes sooner, even through a USB adapter


def packet(key: int, pressed: bool, timer_ms: int, port: int = 0) -> bytes:
    return _PACKET.pack(b"k", key % 8 << 5 | pressed * _PRESSED | port, timer_ms % 2**32)


def _may_start_packet(data: bytes) -> bool:
    return data[:1] == b"k" and not (data[1:] and data[1] & _UNUSED_PORTS)


class Parser:
    """Finds the presses in a stream that may be split anywhere, or noisy."""

    def __init__(self) -> None:
        self._held, self._held_since = b"", 0.0

    def feed(self, data: bytes, t: float) -> list[Stroke]:
        if t - self._held_since > _TORN_S and _may_start_packet(data):
            self._held = b""
        old, data, strokes = len(self._held), self._held + data, []
        at = 0
        while at < len(data):
            if not _may_start_packet(data[at : at + 2]):
                at += 1
            elif len(data) - at < _PACKET.size:
                break
            else:
                if (info := data[at + 1]) & _PRESSED:
                    strokes.append(Stroke(self._held_since if at < old else t, str(info >> 5 or 8)))
                at += _PACKET.size
        self._held, self._held_since = data[at:], self._held_since if at < old else t
        return strokes


class XidBox:
    def __init__(self, clock: Clock, port: Port) -> None:
        self._clock, self._port = clock, port
        if (mode := self._mode() or self._mode()) is None:
            raise DeviceError(
                f"Port {port.name} is silent: no Cedrus box answers.",
                "Switch the box on, and set baud to the box's own speed.",
            )
        if mode != b"0":
            port.write(_SET_XID_MODE)
            sleep(clock, 0.1)
            if self._mode() != b"0":
                raise DeviceError(
                    f"The Cedrus box on {port.name} stays out of XID mode.", "Set that on the box."
                )

    def strokes(self) -> Iterator[Stroke]:
        parser = Parser()
        while True:
            data = self._port.read(NEVER)
            yield from parser.feed(data, self._clock.now())

    def close(self) -> None:
        self._port.close()

    def _mode(self) -> bytes | None:
        self._port.read(0)
        self._port.write(_ASK_MODE)
        reply, deadline = b"", self._clock.now() + _REPLY_S
        while self._clock.now() < deadline:
            reply += self._port.read(deadline)
            if found := re.search(rb"_xid(\d)", reply):
                return found[1]
        return None


class XidEmulator:
    """The box's end of a port. Writing a digit to it taps that key."""

    def __init__(self, clock: Clock, port: Port, mode: int = 0) -> None:
        self._clock, self._port, self.name, self.mode = clock, port, port.name, mode

    def serve(self) -> None:
        heard = b""
        with suppress(PortError):
            while True:
                heard = heard[-2:] + self._port.read(NEVER)
                for command in re.findall(rb"_c1|c1[0-3]", heard):
                    if command == _ASK_MODE:
                        self._port.write(b"_xid%d" % self.mode)
                    else:
                        self.mode = int(command[2:])
                    heard = b""

    def write(self, data: bytes) -> None:
        key, now_ms = int(data), round(1000 * self._clock.now())
        tap = packet(key, True, now_ms) + packet(key, False, now_ms + 2)
        self._port.write(data if self.mode else tap)

    def read(self, deadline: float) -> bytes:
        return self._port.read(deadline)

    def close(self) -> None:
        self._port.close()
