"""What doses, stimuli and sounds share: each goes to its device ahead of time, with a due time."""

from collections import deque
from collections.abc import Iterable

from controller.engine.schedule import ScheduledStep
from devices.clock import NEVER, Clock
from devices.scanner.pulses import Timebase


class Outputs:
    """A subclass names its `kinds` of step, and takes each in `hand_over`, `notice_s` early."""

    kinds: tuple[type, ...] = ()
    notice_s = 0.0

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._coming: deque[ScheduledStep] = deque()

    @property
    def pending(self) -> bool:
        """Whether something has been handed over and is not done yet. A phase waits for it."""
        return False

    def hand_over(self, scheduled: ScheduledStep, due: float) -> None:
        raise NotImplementedError

    def expect(self, coming: Iterable[ScheduledStep]) -> None:
        self._coming += [one for one in coming if isinstance(one.step, self.kinds)]

    def hurry(self, since: float) -> None:
        """Hand over what directly follows the answer, or the phase's start, that came `since`."""
        while self._coming and self._coming[0].at_once:
            self.hand_over(self._coming.popleft(), since)

    def attend(self, timebase: Timebase, trusted: bool) -> float:
        """Hand over the steps that are near. Returns when to call again.

        `trusted` is False while the scanner's time is in doubt.
        """
        while self._coming:
            due = timebase.to_clock(self._coming[0].planned_s)
            if due - self.notice_s > self._clock.now():
                return due - self.notice_s
            self.hand_over(self._coming.popleft(), due)
        return NEVER
