"""A display without a window. It keeps a monitor's frame grid, and paints only when asked."""

import math
from pathlib import Path

from PIL import Image

from devices.clock import NEVER, Clock
from devices.display.painter import Painter
from devices.display.scene import Scene
from devices.display.screen import Screen


class HeadlessDisplay:
    poll_s = NEVER

    def __init__(self, clock: Clock, screen: Screen, stimuli: Path) -> None:
        self._clock, self._frame_s = clock, screen.frame_s
        self._painter = Painter(screen, stimuli)
        self._drawn = self._shown = Scene()
        self._frame = 0
        self.lead_s = screen.frame_s / 2

    def preload(self, scene: Scene) -> None:
        """Nothing is slow here."""

    def draw(self, scene: Scene) -> None:
        self._drawn = scene

    def flip(self) -> float:
        self._frame = max(math.ceil(self._clock.now() / self._frame_s), self._frame + 1)
        self._clock.sleep_until(self._frame * self._frame_s, precise=True)
        self._shown = self._drawn
        return self._clock.now()

    def stop_pressed(self) -> bool:
        return False

    def show_pointer(self, at: tuple[float, float] | None) -> None:
        """There is no mouse. A simulated participant's clicks come over the bus."""

    def clicks(self) -> list[tuple[float, float]]:
        return []

    def screenshot(self) -> Image.Image:
        return self._painter.paint(self._shown)

    def close(self) -> None:
        """Nothing was opened."""
