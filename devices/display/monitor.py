"""A simulated monitor and graphics driver, as seen at the buffer swap."""

import math

from devices.clock import Clock


class SimulatedMonitor:
    """Shows one swapped picture at each refresh.

    With `queue` 0 a swap returns when its picture appears. Otherwise, as under triple buffering or
    a compositor, it returns as soon as no more than `queue` pictures are waiting (Psychtoolbox
    forum, threads 4176 and 5091).
    """

    def __init__(self, clock: Clock, frame_s: float, queue: int = 0) -> None:
        self._clock, self._frame_s, self._queue = clock, frame_s, queue
        self._frames = [0] * (queue + 1)  # of the latest swaps, oldest first

    @property
    def shown_at(self) -> float:
        """The time at which the latest swap's picture really appears."""
        return self._frames[-1] * self._frame_s

    def swap(self) -> None:
        frame = max(math.ceil(self._clock.now() / self._frame_s), self._frames[-1] + 1)
        self._frames = [*self._frames[1:], frame]
        self._clock.sleep_until(self._frames[0] * self._frame_s, precise=True)
