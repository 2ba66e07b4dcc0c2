"""A Cedrus box in XID mode, such as the Lumina: its packets and its driver.

A packet is `k`, a byte of key (bits 5-7), pressed (4) and port (0-3), and a 32-bit time in ms.
"""

import re
import struct
from collections.abc import Callable, Collection, Iterator

from devices.clock import NEVER, Clock, sleep
from devices.errors import DeviceError
from devices.ports import Port
from devices.scanner.box import Stroke
from devices.scanner.xid_emulator import XidEmulator, packet

__all__ = ["Parser", "XidBox", "XidEmulator", "packet"]

_PACKET = struct.Struct("<cBI")
_PRESSED, _UNUSED_PORTS = 0x10, 0x0C
_ASK_MODE, _SET_XID_MODE = b"_c1", b"c10"
_ASK_PRODUCT, _ASK_VERSION = b"_d2", b"_d4"
_LUMINA, _RESPONSE_PADS = b"0", (b"2", b"5")  # the pads: the RB series and the Riponda
_BETWEEN_BYTES_S = 0.002  # an XID 1 box needs about 1 ms, and USB sends once a millisecond
_REPLY_S = 0.4
_TORN_S = 0.05  # the rest of a packet comes sooner, even through a USB adapter

KeyNames = Callable[[int, int], str | None]  # from port and key; None for what is no button


def _may_start_packet(data: bytes) -> bool:
    return data[:1] == b"k" and not (data[1:] and data[1] & _UNUSED_PORTS)


def _numbered(port: int, key: int) -> str | None:
    """An LP-400's keys, of which 5 is the trigger, or a response pad's. Other ports are sensors."""
    return str(key) if port == 0 else None


def _lumina_3g(trigger: str, keys: Collection[str]) -> KeyNames:
    """Ports 0 and 1 are the pads, which count as one unless `keys` has a letter. Port 2 has the
    light sensor and the trigger. A pad's fifth button is 6, since 5 is a pulse on every rig."""
    second_pad = "abcde" if any(map(str.isalpha, keys)) else "12346"

    def name(port: int, key: int) -> str | None:
        if port > 1:
            return trigger if (port, key) == (2, 4) else None
        button = (second_pad if port else "12346")[key - 1 : key]
        return button if button and button != trigger else "?"

    return name


class Parser:
    """Finds the presses in a stream that may be split anywhere, or noisy."""

    def __init__(self, name: KeyNames = _numbered, releases: bool = False) -> None:
        self._name, self._releases = name, releases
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
                info = data[at + 1]
                up, key = not info & _PRESSED, self._name(info & 0x0F, info >> 5 or 8)
                if key and (self._releases or not up):
                    strokes.append(Stroke(self._held_since if at < old else t, key, up=up))
                at += _PACKET.size
        self._held, self._held_since = data[at:], self._held_since if at < old else t
        return strokes


class XidBox:
    """Asks the box what it is. `trigger` and `keys` are the rig's names for what it sends."""

    def __init__(
        self,
        clock: Clock,
        port: Port,
        trigger: str = "5",
        keys: Collection[str] = (),
        releases: bool = False,
    ) -> None:
        self._clock, self._port, self._releases = clock, port, releases
        if (mode := self._mode() or self._mode()) is None:
            raise DeviceError(
                f"Port {port.name} is silent: no Cedrus box answers.",
                "Switch the box on, and set baud to the box's own speed.",
            )
        if mode != b"0":
            self._send(_SET_XID_MODE)
            sleep(clock, 0.1)
            if self._mode() != b"0":
                raise DeviceError(
                    f"The Cedrus box on {port.name} stays out of XID mode.", "Set that on the box."
                )
        product, version = self._digit(_ASK_PRODUCT), self._digit(_ASK_VERSION)
        if product not in (_LUMINA, *_RESPONSE_PADS) or version not in (b"1", b"2"):
            raise DeviceError(
                f"The Cedrus device on {port.name} is neither a Lumina nor a response pad, as "
                "far as its answers tell.",
                'Set it to send characters, and write source = "serial".',
            )
        is_3g = (product, version) == (_LUMINA, b"2")
        self._name = _lumina_3g(trigger, keys) if is_3g else _numbered

    def strokes(self) -> Iterator[Stroke]:
        parser = Parser(self._name, self._releases)
        while True:
            data = self._port.read(NEVER)
            yield from parser.feed(data, self._clock.now())

    def close(self) -> None:
        self._port.close()

    def _mode(self) -> bytes | None:
        return self._ask(_ASK_MODE, rb"_xid(\d)")

    def _digit(self, query: bytes) -> bytes | None:
        """An answer of one byte, which must come twice, since part of a packet can look like it."""
        before = None
        for _ in range(4):
            answer = self._ask(query, rb"^(?:k.{5})*([^k])")
            if answer and answer == before:
                return answer
            before = answer
        return None

    def _ask(self, query: bytes, answer: bytes) -> bytes | None:
        self._port.read(0)
        self._send(query)
        reply, deadline = b"", self._clock.now() + _REPLY_S
        while self._clock.now() < deadline:
            reply += self._port.read(deadline)
            if found := re.search(answer, reply, re.DOTALL):
                return found[1]
        return None

    def _send(self, command: bytes) -> None:
        for byte in command:
            sleep(self._clock, _BETWEEN_BYTES_S)
            self._port.write(bytes([byte]))
