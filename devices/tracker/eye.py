"""A simulated eye: gaze that follows the screen, blinks, and a pupil that responds."""

import math

import numpy as np
from numpy.typing import NDArray

from devices.display.screen import Screen

Series = NDArray[np.float64]
LATENCY_S = 0.25  # nothing moves sooner, so samples can be worked out this far ahead
_PEAK_S, _SHAPE = 0.93, 10.1  # the pupil's impulse response (Hoeks and Levelt 1993)
_LOOKS_KEPT = 64  # more than there can be between two readings of the link
_WAVE_RATES = np.array([[0.11], [0.43], [1.3]])  # of the pupil's own unrest, in radians a second
_RESTING = 4000.0  # the tracker's arbitrary units of diameter


class Eye:
    def __init__(self, screen: Screen, seed: int, noise: float = 1.0) -> None:
        self._screen, self._noise = screen, noise
        self._rng = np.random.default_rng(seed)
        self._looks: list[tuple[float, float, float]] = [(-math.inf, 0.0, 0.0)]
        self._dilations: list[tuple[float, float]] = []
        self._blink = (0.0, 0.0)
        self._phases = self._rng.uniform(0, math.tau, _WAVE_RATES.shape)

    def look(self, t: float, x: float, y: float) -> None:
        """Turn to a place, given in screen heights from the centre."""
        self._looks = [*self._looks[-_LOOKS_KEPT:], (t + LATENCY_S, x, y)]

    def dilate(self, t: float, arousal: float) -> None:
        """Start a pupil response that peaks 0.93 s after `t`, at 5 % per unit of arousal."""
        self._dilations = [*(old for old in self._dilations if old[0] > t - 15), (t, arousal)]

    def sample(self, t: Series) -> tuple[Series, Series, Series]:
        """Gaze in pixels from the top left, and the pupil, which is 0 in a blink."""
        first = float(t[0])
        current = len(self._looks) - 1
        while current and self._looks[current][0] > first:
            current -= 1
        x, y = (np.full(len(t), place, float) for place in self._looks[current][1:])
        for start, to_x, to_y in self._looks[current + 1 :]:
            x[t >= start], y[t >= start] = to_x, to_y
        size = 1 + 0.008 * self._noise * np.sin(_WAVE_RATES * t + self._phases).sum(axis=0)
        for start, arousal in self._dilations:
            if first - start < 5:
                age = np.maximum(t - start, 0) / _PEAK_S
                size += 0.05 * arousal * (age * np.exp(1 - age)) ** _SHAPE
        # The camera sees a pupil that is turned away as a smaller one.
        size *= 1 - 0.2 * ((x - 0.05) ** 2 + (y + 0.15) ** 2)
        scatter = self._rng.standard_normal((3, len(t))) * self._noise
        pupil = np.rint(_RESTING * size + 4 * scatter[2])
        self._close_lid(t, pupil)
        width, height = self._screen.width_px, self._screen.height_px
        return (
            width / 2 + x * height + 2 * scatter[0],
            height / 2 - y * height + 2 * scatter[1],
            pupil,
        )

    def _close_lid(self, t: Series, pupil: Series) -> None:
        while self._noise and self._blink[0] <= t[-1]:
            pupil[(t >= self._blink[0]) & (t < self._blink[1])] = 0
            if self._blink[1] > t[-1]:
                return
            start = max(self._blink[1], t[0]) + 1 + self._rng.exponential(4)
            self._blink = (start, start + self._rng.uniform(0.1, 0.25))
