"""An emulated sensor, such as a grip, and the two ways in which it sends its samples.

The lines follow Arduino's reference for `Serial.println`: two decimals, then CR LF.
"""

import math
import random
from collections.abc import Callable, Sequence
from typing import Any

from devices.clock import Clock
from devices.ports import Port

RATE_HZ = 100
Send = Callable[[Sequence[float]], object]
_MOVE_S = 0.3  # for a hand to reach another force
_TREMOR = 0.01  # of the force


class Effort:
    """A level that rests at 0, and moves evenly to each new target."""

    def __init__(self, move_s: float = _MOVE_S) -> None:
        self._move_s = move_s
        self._moves = [(-math.inf, 0.0, 0.0)]  # each with its time, its start and its target

    def move(self, t: float, target: float) -> None:
        """`t` may lie ahead. Moves that were planned for later are called off."""
        self._moves = [move for move in self._moves if move[0] <= t][-4:] or self._moves[:1]
        if target != self._moves[-1][2]:
            self._moves.append((t, self.at(t), target))

    def at(self, t: float) -> float:
        begun = (move for move in reversed(self._moves) if move[0] <= t)
        since, start, target = next(begun, self._moves[0])
        return start + min(max((t - since) / self._move_s, 0), 1) * (target - start)


class SensorEmulator:
    def __init__(
        self, clock: Clock, send: Send, channels: int, rng: random.Random, rate_hz: float = RATE_HZ
    ) -> None:
        self._clock, self._send, self._rng, self._rate_hz = clock, send, rng, rate_hz
        self.efforts = [Effort() for _ in range(channels)]
        self.silent_until = -math.inf

    def serve(self) -> None:
        due = self._clock.now()
        while True:
            self._clock.sleep_until(due := due + 1 / self._rate_hz)
            if due >= self.silent_until:
                levels = (effort.at(due) for effort in self.efforts)
                self._send([one and one * self._rng.gauss(1, _TREMOR) for one in levels])


def as_lines(port: Port) -> Send:
    return lambda values: port.write(",".join(f"{v:.2f}" for v in values).encode() + b"\r\n")


def as_stream(lsl: Any, name: str, channels: int, rate_hz: float) -> Send:
    """`lsl` is the pylsl module. The stream lasts as long as the result is kept."""
    outlet = lsl.StreamOutlet(lsl.StreamInfo(name, "Force", channels, rate_hz, "float32", name))
    return lambda values: outlet.push_sample(list(values))
