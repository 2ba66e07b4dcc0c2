"""Trigger boxes at the level of bytes. They record every edge on their eight lines.

`ByteBoxEmulator` follows public code for Brain Products' TriggerBox and Neurospec's MMBT-S.
`XidOutputEmulator` follows Cedrus's pyxid2 and its command pages.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from devices.clock import NEVER, Clock
from devices.errors import PortError
from devices.ports import Port

BYTE_MODELS = {"triggerbox": NEVER, "mmbt-s": 0.008}  # how long each holds a byte, in seconds
XID_MODELS = {"c-pod": b"402", "stimtracker": b"SC0"}  # the answers to `_d2`, `_d3` and `_d4`
_XID_LENGTHS = {b"mh": 4, b"mp": 6, b"_c": 3, b"_d": 3, b"_m": 3, b"c1": 3}
_XID_TIMEOUT_S = 0.1


@dataclass(frozen=True)
class Edge:
    t: float
    bit: int
    rising: bool


class TriggerEmulator:
    """The box's end of a port, and the lines that a recorder or a stimulator would see."""

    def __init__(self, clock: Clock, port: Port) -> None:
        self._clock, self._port = clock, port
        self.lines = 0
        self.edges: list[Edge] = []
        self.levels: list[tuple[float, int]] = []  # when the lines changed, and to what
        self.on_change: Callable[[float, int], object] | None = None
        self._lower_at = NEVER

    def rises(self, bit: int) -> list[float]:
        return [edge.t for edge in self.edges if edge.rising and edge.bit == bit]

    def serve(self) -> None:
        with suppress(PortError):
            while True:
                data, now = self._port.read(self._lower_at), self._clock.now()
                if now >= self._lower_at:
                    self._put(self._lower_at, 0, NEVER)
                for byte in data:
                    self._hear(now, byte)

    def _hear(self, t: float, byte: int) -> None:
        raise NotImplementedError

    def _put(self, t: float, lines: int, hold_s: float) -> None:
        changed, self.lines = self.lines ^ lines, lines
        self._lower_at = t + hold_s if lines else NEVER
        self.edges += [
            Edge(t, bit, bool(lines >> bit & 1)) for bit in range(8) if changed >> bit & 1
        ]
        if changed:
            self.levels.append((t, lines))
            if self.on_change:
                self.on_change(t, lines)


class ByteBoxEmulator(TriggerEmulator):
    """Each byte sets the lines. A TriggerBox holds it; an MMBT-S in pulse mode, for 8 ms."""

    def __init__(self, clock: Clock, port: Port, model: str = "triggerbox") -> None:
        super().__init__(clock, port)
        self.hold_s = BYTE_MODELS[model]

    def _hear(self, t: float, byte: int) -> None:
        self._put(t, byte, self.hold_s)


class XidOutputEmulator(TriggerEmulator):
    """`mh` replaces all lines, and the width from `mp` lowers them again unless it is 0."""

    def __init__(self, clock: Clock, port: Port, model: str = "c-pod") -> None:
        super().__init__(clock, port)
        self.identity, self.mode, self.width_ms = XID_MODELS[model], 0, 0
        self._heard, self._heard_since = b"", 0.0

    def _hear(self, t: float, byte: int) -> None:
        if not self._heard or t - self._heard_since > _XID_TIMEOUT_S:
            self._heard, self._heard_since = b"", t
        self._heard = heard = self._heard + bytes([byte])
        if len(heard) == 2 and heard not in _XID_LENGTHS:
            self._heard = heard[1:]
        elif len(heard) == _XID_LENGTHS.get(heard[:2]):
            self._heard = b""
            self._obey(t, heard)

    def _obey(self, t: float, command: bytes) -> None:
        if command.startswith(b"mh"):
            self._put(t, command[2], self.width_ms / 1000 or NEVER)
        elif command.startswith(b"mp"):
            self.width_ms = int.from_bytes(command[2:], "little")
        elif command == b"_mp":
            self._port.write(command + self.width_ms.to_bytes(4, "little"))
        elif command == b"_c1":
            self._port.write(b"_xid%d" % self.mode)
        elif command in (b"_d2", b"_d3", b"_d4"):
            self._port.write(bytes([self.identity[int(command[2:]) - 2]]))
        elif command in (b"c10", b"c11", b"c12", b"c13"):
            self.mode = int(command[2:])


def emulate_trigger_box(clock: Clock, port: Port, kind: str) -> TriggerEmulator:
    return XidOutputEmulator(clock, port) if kind == "xid" else ByteBoxEmulator(clock, port)
