"""Where a phase's time comes from: the scanner's pulses, its start, or the clock alone."""

from controller.bus.messages.base import INPUTS
from controller.bus.messages.inputs import SendStart
from controller.bus.messages.visit import Perform
from controller.bus.node import Node
from devices.clock import NEVER
from devices.scanner.pulses import BOUNCE_S, PulseTrain, Timebase

_START_SENT_S = 3.0
_START_OVERDUE_S = 10.0  # past the time at which the first stored volume was due
_AFTER_ONE_PULSE = (
    ", and that its TR is the protocol's. "
    'If it sends one trigger for the whole scan, set scanner.pulses = "first".'
)


class Interrupted(Exception):
    """The phase cannot go on. The message is for the operator."""


class ClockPace:
    def __init__(self, zero: float) -> None:
        self.timebase = Timebase(zero)

    def check(self, now: float) -> bool:
        """Whether the time is sure enough for liquid. Raises `Interrupted` when it is lost."""
        return True


class _Scan:
    """What every kind of scan shares. Made at arming: an earlier pulse is not part of this scan."""

    def __init__(self, node: Node) -> None:
        self._node, self._armed_at = node, node.clock.now()
        self._sent_by = self._overdue_at = NEVER
        self._delay_s = 0.0

    @property
    def begins_at(self) -> float:
        """The time at which the run may begin, once that is known."""
        raise NotImplementedError

    def start_scan(self, order: Perform) -> None:
        """Have the start command sent, if the computer starts this kind of scan."""
        if order.scan.start_delay_s is not None:
            while self._node.attend(0):  # a disarm or STOP that is waiting ends the phase here
                pass
            self._node.send(INPUTS, SendStart(order.phase, order.arming))
            self._sent_by = self._node.clock.now() + _START_SENT_S
            self._delay_s = order.scan.start_delay_s

    def started(self, t: float) -> None:
        self._sent_by, self._overdue_at = NEVER, t + self._delay_s + _START_OVERDUE_S

    def _check_start(self, now: float) -> None:
        while now > self._sent_by and self._node.attend(0):  # this process may be the late one
            pass
        if now > self._sent_by:
            raise Interrupted(
                "The scan's start command did not go out in time. "
                "Check that the scanner is still waiting, and arm again."
            )
        if now > self._overdue_at and self.begins_at == NEVER:
            self._overdue_at = NEVER
            self._node.warn(
                "The start command was sent, and no scan has begun. "
                "Start it on the scanner, or disarm."
            )


class ScannerPace(_Scan):
    """A scan whose every volume sends a pulse, or several."""

    def __init__(self, node: Node, tr_s: float, skip: int, train: PulseTrain | None = None) -> None:
        super().__init__(node)
        self.train = train or PulseTrain(tr_s, skip)
        self._fault: str | None = None

    @property
    def timebase(self) -> Timebase:
        return self.train.timebase()

    @property
    def begins_at(self) -> float:
        return -NEVER if self.train.volume > 0 else NEVER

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
        self._check_start(now)
        if self._fault:
            raise Interrupted(self._fault)
        if self.train.silent(now):
            raise Interrupted(
                f"The scanner's pulses stopped after volume {self.train.volume}. "
                "Check the scanner and its trigger cable"
                + (_AFTER_ONE_PULSE if self.train.volume <= 1 else ".")
            )
        return self.train.trusted(now)


class StartPace(_Scan):
    """A scan of which only the start is known, by one trigger or by our own command.

    The computer's clock keeps the time from there, so neither drift nor a stop can be seen.
    """

    def __init__(self, node: Node, after_trigger_s: float | None) -> None:
        """`after_trigger_s` leads to the first stored volume. None if no trigger comes."""
        super().__init__(node)
        self._after_trigger_s = after_trigger_s
        self._triggered_at: float | None = None
        self._warned = False
        self.timebase = Timebase(NEVER)

    @property
    def begins_at(self) -> float:
        return self.timebase.zero

    def started(self, t: float) -> None:
        super().started(t)
        if self._after_trigger_s is None:
            self.timebase = Timebase(t + self._delay_s)

    def hear(self, t: float) -> None:
        if t < self._armed_at or self._after_trigger_s is None:
            return
        if self._triggered_at is None:
            self._triggered_at, self.timebase = t, Timebase(t + self._after_trigger_s)
        elif t > self._triggered_at + BOUNCE_S and not self._warned:
            self._warned = True
            self._node.warn(
                f"A second trigger came, {t - self._triggered_at:.1f} s after the one that started "
                "the run. If the scan began only now, press STOP and repeat the run."
            )

    def check(self, now: float) -> bool:
        self._check_start(now)
        return True


ScanPace = ScannerPace | StartPace
Pace = ClockPace | ScanPace


def scan_pace(node: Node, order: Perform, tr_s: float, skip_pulses: int) -> ScanPace:
    if train := order.scan.train(tr_s, skip_pulses):
        return ScannerPace(node, tr_s, skip_pulses, train)
    return StartPace(node, skip_pulses * tr_s if order.scan.pulses == "first" else None)
