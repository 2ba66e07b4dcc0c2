"""A Cedrus Lumina at the level of bytes, after Cedrus's own library and its command page."""

from contextlib import suppress

from devices.clock import NEVER, Clock, RealClock
from devices.errors import PortError
from devices.ports import Port

# The answers to `_d2`, `_d3` and `_d4`: product, model, and the protocol's version.
MODELS = {"lp-400": b"0E1", "3g": b"0A2"}
_QUERIES = (b"_d2", b"_d3", b"_d4")
_BETWEEN_BYTES_S = 0.001


def packet(key: int, pressed: bool, timer_ms: int, port: int = 0) -> bytes:
    info = key % 8 << 5 | pressed << 4 | port
    return b"k" + bytes([info]) + (timer_ms % 2**32).to_bytes(4, "little")


class XidEmulator:
    """The box's end of a port. Writing a key's name to it taps that key.

    An LP-400 loses a byte that follows another too closely. That is left out in real time,
    where a busy computer could bunch up bytes that were sent apart.
    """

    def __init__(
        self, clock: Clock, port: Port, mode: int = 0, model: str = "lp-400", trigger: str = "5"
    ) -> None:
        self._clock, self._port, self.name, self.mode = clock, port, port.name, mode
        self.identity = MODELS[model]
        self._needs_pauses = model == "lp-400" and not isinstance(clock, RealClock)
        self._keys = {str(key): (0, key) for key in range(1, 9)}  # by name: port and key
        if model == "3g":
            self._keys = {name: (0, key) for key, name in enumerate("12346", 1)}
            self._keys |= {name: (1, key) for key, name in enumerate("abcde", 1)}
            self._keys[trigger] = (2, 4)

    def serve(self) -> None:
        heard, last_at = b"", -NEVER
        with suppress(PortError):
            while True:
                for byte in self._port.read(NEVER):
                    gap_s, last_at = self._clock.now() - last_at, self._clock.now()
                    if gap_s >= _BETWEEN_BYTES_S or not self._needs_pauses:
                        heard = self._obey(heard[-2:] + bytes([byte]))

    def write(self, data: bytes) -> None:
        if self.mode:
            self._port.write(data)
        elif place := self._keys.get(data.decode("latin-1")):
            self.tap(*place)

    def tap(self, port: int, key: int) -> None:
        now_ms = round(1000 * self._clock.now())
        self._port.write(packet(key, True, now_ms, port) + packet(key, False, now_ms + 2, port))

    def read(self, deadline: float) -> bytes:
        return self._port.read(deadline)

    def close(self) -> None:
        self._port.close()

    def _obey(self, command: bytes) -> bytes:
        """Carry out a command. Returns the bytes that may still become one."""
        if command == b"_c1":
            self._port.write(b"_xid%d" % self.mode)
        elif command in _QUERIES:
            self._port.write(bytes([self.identity[_QUERIES.index(command)]]))
        elif command in (b"c10", b"c11", b"c12", b"c13"):
            self.mode = int(command[2:])
        else:
            return command
        return b""
