"""Trigger boxes at the level of bytes. They record every edge on their eight lines.

`ByteBoxEmulator` follows public code for Brain Products' TriggerBox, and goxpyriment's account of
the manual of Neurospec's MMBT-S. `XidOutputEmulator` follows Cedrus's pyxid2, xid_device_library
and support pages.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from devices.clock import NEVER, Clock
from devices.errors import PortError
from devices.ports import Port

BYTE_MODELS = {"triggerbox": NEVER, "mmbt-s": 0.008}  # how long each holds a byte, in seconds
# The answers to `_d2`, `_d3` and `_d4`: product, model, and the protocol's version.
XID_MODELS = {"c-pod": b"402", "c-pod-egi": b"4o2", "c-pod-analog": b"4V2", "stimtracker": b"S22"}
_XID_LENGTHS = {b"mh": 4, b"mp": 6} | dict.fromkeys((b"_a", b"_c", b"_d", b"_m", b"_v", b"c1"), 3)
_XID_TIMEOUT_S = 0.1
_LIGHT_SENSOR_LINE = 0x80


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
    """Each byte sets the lines. A TriggerBox keeps it until the next.

    An MMBT-S in pulse mode holds each byte for 8 ms, a 0 too, and later bytes wait their turn.
    """

    def __init__(self, clock: Clock, port: Port, model: str = "triggerbox") -> None:
        super().__init__(clock, port)
        self.hold_s = BYTE_MODELS[model]

    def _hear(self, t: float, byte: int) -> None:
        self._put(t := self._clock.now(), byte, self.hold_s)
        if self.hold_s < NEVER:
            self._clock.sleep_until(t + self.hold_s)
            self._put(t + self.hold_s, 0, NEVER)


class XidOutputEmulator(TriggerEmulator):
    """`mh` replaces all lines, and the width from `mp` lowers them again unless it is 0."""

    def __init__(self, clock: Clock, port: Port, model: str = "c-pod") -> None:
        super().__init__(clock, port)
        self.identity, self.mode, self.width_ms = XID_MODELS[model], 0, 0
        self.logic = b"n" if model == "c-pod-egi" else b"p"
        self.analog_mode = 1  # the highest bit alone sets the voltage; with 2, the whole code does
        self.table_runs = False  # a table of pulses that another program started
        self.lines = self._at_rest = 0xFF if self.logic == b"n" else 0
        self._heard, self._heard_since = b"", 0.0

    def see_light(self, duration_s: float) -> None:
        """A StimTracker's m-pod puts light sensor 1 on the line of bit 7. A c-pod has no sensor."""
        if self.identity.startswith(b"S"):
            self._put(self._clock.now(), self.lines | _LIGHT_SENSOR_LINE, duration_s)

    def _put(self, t: float, lines: int, hold_s: float) -> None:
        super()._put(t, lines ^ self._at_rest, hold_s)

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
        elif command == b"_mr":
            self._port.write(command + b"%d" % self.table_runs)
        elif command == b"_al" and self.identity.startswith(b"4") and self.logic:
            self._port.write(command + self.logic)
        elif command == b"_vm" and self.identity.startswith(b"4V"):
            self._port.write(command + bytes([self.analog_mode]))
        elif command == b"_c1":
            self._port.write(b"_xid%d" % self.mode)
        elif command in (b"_d2", b"_d3", b"_d4"):
            self._port.write(bytes([self.identity[int(command[2:]) - 2]]))
        elif command in (b"c10", b"c11", b"c12", b"c13"):
            self.mode = int(command[2:])


def emulate_trigger_box(
    clock: Clock, port: Port, kind: str, model: str | None = None
) -> TriggerEmulator:
    if kind == "xid":
        return XidOutputEmulator(clock, port)
    return ByteBoxEmulator(clock, port, "mmbt-s" if model == "mmbt-s" else "triggerbox")
