"""Buffer swaps: how a graphics driver times them, and how to tell when a picture appeared.

A driver with a queue returns from a lone swap at once, up to a frame before its picture appears.
A swap waits only when the queue is full, and then returns as the oldest picture appears. So with a
queue of n, showing the same picture n more times ends at the very moment that it first appeared.
"""

import statistics
from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from devices.clock import Clock

LONGEST_QUEUE = 3
_STEADY_SWAPS = 30
_SAME_RATE = 0.05
_AGREEING, _TRIALS = 3, 9
# In frames: how far into a refresh a trial starts, and how far off its times may be.
_PHASE, _SLACK = 0.25, 0.15


class Swaps:
    """`swap` shows the drawn picture, and `redraw` draws it again.

    Until `measure` is called, a swap is trusted to wait for its picture.
    """

    def __init__(
        self, clock: Clock, frame_s: float, swap: Callable[[], object], redraw: Callable[[], object]
    ) -> None:
        self._clock, self._swap, self._redraw = clock, swap, redraw
        self._nominal_s = self.frame_s = frame_s
        self.vsync = True
        self.queue: int | None = 0  # swaps that return early; None if that cannot be told
        self._repeats = 0  # the latest queue that could be told

    @property
    def lead_s(self) -> float:
        """How early to ask for a flip: half a frame with vsync, or else the time that it takes."""
        return self._nominal_s / 2 if self.vsync else min(self.frame_s, self._nominal_s / 2)

    def flip(self) -> float:
        """Show the drawn picture, and return when it appeared. A queue prolongs the briefest."""
        self._swap()
        for _ in range(self._repeats):
            self._again()
        return self._clock.now()

    def swap(self) -> float:
        """Swap once, and return when that ended."""
        self._swap()
        return self._clock.now()

    def measure(self) -> None:
        """Find the rate, then the queue. It takes about a second, and the picture stays."""
        returns = [self._again() for _ in range(_STEADY_SWAPS + 1)]
        self.frame_s = statistics.median(later - earlier for earlier, later in pairwise(returns))
        self.vsync = abs(self.frame_s / self._nominal_s - 1) < _SAME_RATE
        self.measure_queue()

    def measure_queue(self) -> None:
        """Find the queue alone, in about 20 frames. Most trials must agree."""
        self.queue = None
        if not self.vsync:
            return
        for _ in range(LONGEST_QUEUE + 2):  # the last of these waits, so it ends at a refresh
            refresh = self._again()
        found: Counter[int | None] = Counter()
        for _ in range(_TRIALS):
            queue, refresh = self._trial(refresh)
            found[queue] += 1
            if queue is not None and found[queue] >= max(_AGREEING, found.total() / 2):
                self.queue = self._repeats = queue
                return

    def _trial(self, refresh: float) -> tuple[int | None, float]:
        """Let the queue empty, then count the swaps that return before the next refresh.

        Also gives the time of a later refresh. The count is None if no swap ended at the next, as
        when the computer is busy or the refresh rate is variable.
        """
        due = refresh + (LONGEST_QUEUE + _PHASE) * self.frame_s
        self._redraw()
        self._clock.sleep_until(due, precise=True)
        on_time = self._clock.now() - due < _SLACK * self.frame_s
        self._swap()
        for early in range(LONGEST_QUEUE + 1):
            now = self._again() if early else self._clock.now()
            if (frames_off := (now - due) / self.frame_s - (1 - _PHASE)) > -_SLACK:
                # If that swap waited, and was not merely slow, the next waits for a whole frame.
                following = self._again()
                waited = abs((following - now) / self.frame_s - 1) < _SLACK
                if on_time and frames_off < _SLACK and waited:
                    return early, following
                break
        for _ in range(LONGEST_QUEUE + 1):
            now = self._again()
        return None, now

    def _again(self) -> float:
        self._redraw()
        return self.swap()
