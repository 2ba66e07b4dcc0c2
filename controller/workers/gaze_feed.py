"""The gaze as a signal: the tracker's samples on our clock, in screen heights from the centre."""

import math

import numpy as np

from controller.bus.messages.signals import Sample, Sampled
from devices.display.screen import Screen
from devices.sample_file import Samples
from paradigms.plan.conditions import GAZE

_STALE_S = 0.1
_LID_MS = 100  # after the pupil is found again, an opening lid still displaces the gaze


class GazeFeed:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._offset_s: float | None = None
        self._lost_ms = -math.inf  # when the pupil was last missing

    def sync(self, t: float, tracker_ms: float) -> None:
        self._offset_s = t - tracker_ms / 1000

    def skip(self, samples: Samples) -> None:
        """Take note of samples that nobody follows, since a blink in them may outlast them."""
        lost_ms = samples["tracker_ms"][np.isnan(samples["x"])]
        self._lost_ms = float(lost_ms[-1]) if len(lost_ms) else self._lost_ms

    def sampled(self, samples: Samples) -> Sampled | None:
        if self._offset_s is None or not len(samples):
            return None
        width, height = self._screen.width_px, self._screen.height_px
        seen: list[Sample] = []
        for tracker_ms, x, y, _ in samples.tolist():
            self._lost_ms = tracker_ms if math.isnan(x + y) else self._lost_ms
            place = ((x - width / 2) / height, 0.5 - y / height)
            open_eye = not 0 <= tracker_ms - self._lost_ms <= _LID_MS
            seen.append((self._offset_s + tracker_ms / 1000, place if open_eye else None))
        return Sampled(GAZE, _STALE_S, seen)
