"""Where a phase's time comes from: the scanner's pulses, or the clock alone."""

from controller.bus.node import Node
from devices.scanner.pulses import PulseTrain, Timebase


class Interrupted(Exception):
    """The phase cannot go on. The message is for the operator."""


class ClockPace:
    def __init__(self, zero: float) -> None:
        self.timebase = Timebase(zero)

    def check(self, now: float) -> bool:
        """Whether the time is sure enough for liquid. Raises `Interrupted` when it is lost."""
        return True


class ScannerPace:
    """Made at arming: an earlier pulse is not part of this scan."""

    def __init__(self, node: Node, tr_s: float, skip: int) -> None:
        self._node, self._armed_at = node, node.clock.now()
        self.train = PulseTrain(tr_s, skip)
        self._fault: str | None = None

    @property
    def timebase(self) -> Timebase:
        return self.train.timebase()

    def hear(self, t: float) -> None:
        if t < self._armed_at:
            return
        known = len(self.train.missed)
        self.train.add(t)
        self._fault = self._fault or self.train.fault()
        if (missed := self.train.missed[known:]) and self.train.trusted(t):
            self._node.warn(
                f"No pulse came for volume {', '.join(map(str, missed))}. Timing is unaffected."
            )

    def check(self, now: float) -> bool:
        if self._fault:
            raise Interrupted(self._fault)
        if self.train.silent(now):
            raise Interrupted(
                f"The scanner's pulses stopped after volume {self.train.volume}. "
                "Check the scanner and its trigger cable"
                + (", and that its TR is the protocol's." if self.train.volume <= 1 else ".")
            )
        return self.train.trusted(now)


Pace = ClockPace | ScannerPace
