"""One command and its reply, on a line that may lose, delay, split or garble replies."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from devices.clock import Clock
from devices.ports import Port
from devices.pumps.pump import NoReply

TRIES = 3
_QUIET_S = 0.05  # longer than a USB adapter's 16 ms latency timer and one slice of a read


@dataclass(frozen=True)
class Reply:
    address: int
    status: str  # the family's status letter, alarm or prompt
    data: str
    checked: bool = False  # it came with the family's seal: a correct CRC, or an XON
    padded: bool = field(default=False, compare=False)  # with more line ends than the protocol has


class Parser(Protocol):
    def feed(self, data: bytes) -> list[Reply]:
        """The replies that `data` completes. Empty data says that the line has gone quiet."""


class Link:
    """One pump's use of a port. Chained pumps have a link each, and take turns."""

    def __init__(
        self,
        clock: Clock,
        port: Port,
        parser: Callable[[], Parser],
        pump_name: str,
        timeout_s: float = 0.25,
        advice: str = "",  # what else to try when the pump is silent
    ) -> None:
        self._clock, self._port, self._parser = clock, port, parser
        self._pump_name, self._timeout_s = pump_name, timeout_s
        self._advice = advice
        self._owed = False  # an earlier reply may still be on its way

    def ask(
        self,
        packet: bytes,
        fits: Callable[[Reply], object],
        misheard: Callable[[Reply], object],
        tries: int = TRIES,
        extra_s: float = 0.0,  # for a long reply
    ) -> Reply:
        """Send a command and return its reply.

        Only one that is harmless to repeat may have more than one try.

        A reply that says the pump `misheard` is returned only if the last try gets it too.
        """
        reply = None
        for _ in range(tries):
            self._port.read(0)  # whatever is here already does not answer this command
            self._port.write(packet)
            reply = self._await(fits, self._timeout_s + extra_s)
            self._owed = reply is None
            if reply and not misheard(reply):
                break
        if reply is None:
            raise NoReply(
                f"No reply from {self._pump_name} on {self._port.name}.",
                f"Check its power, cable, baud rate and address. {self._advice}".strip(),
            )
        return reply

    def _await(self, fits: Callable[[Reply], object], timeout_s: float) -> Reply | None:
        parser, found, data = self._parser(), None, b""
        now = self._clock.now()
        deadline = now + timeout_s
        while now < deadline:
            data = self._port.read(now + _QUIET_S if data else deadline)
            for reply in parser.feed(data):
                if fits(reply):
                    found = reply
            # A pump answers in order, so behind a late reply it is the last one that counts.
            if found and not (self._owed and data):
                break
            now = self._clock.now()
        return found
