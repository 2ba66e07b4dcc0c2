"""A display without a window. It keeps a monitor's frame grid, and paints only when asked."""

from pathlib import Path

from PIL import Image

from devices.clock import NEVER, Clock
from devices.display.monitor import SimulatedMonitor
from devices.display.painter import Painter
from devices.display.scene import Box, Item, Picture, Scene
from devices.display.screen import Findings, Screen
from devices.display.swaps import Swaps


class HeadlessDisplay:
    poll_s = NEVER
    findings: Findings | None = None

    def __init__(self, clock: Clock, screen: Screen, stimuli: Path, queued_swaps: int = 0) -> None:
        self._painter = Painter(screen, stimuli)
        self._stimuli, self._loaded = stimuli, set[str]()
        self._drawn = self._shown = Scene()
        self.levels: dict[str, float] = {}
        self.monitor = SimulatedMonitor(clock, screen.frame_s, queued_swaps)
        self.swaps = Swaps(clock, screen.frame_s, self.monitor.swap, lambda: None)
        if queued_swaps:  # the plain monitor is spared the second that this takes
            self.swaps.measure()
        self.lead_s = self.swaps.lead_s

    def recheck(self) -> None:
        """Nothing changes here."""

    def preload(self, scene: Scene) -> None:
        """Read each picture once, so that a rehearsal fails where a window would."""
        for name in {picture.name for picture in scene.find(Picture)} - self._loaded:
            with Image.open(self._stimuli / f"{name}.png") as picture:
                picture.load()
            self._loaded.add(name)

    def draw(self, scene: Scene) -> None:
        self._drawn = scene

    def flip(self) -> float:
        shown_at, self._shown = self.swaps.flip(), self._drawn
        return shown_at

    def refresh(self) -> float:
        return self.swaps.flip()

    def stop_pressed(self) -> bool:
        return False

    def show_pointer(self, at: tuple[float, float] | None) -> None:
        """There is no mouse. A simulated participant's clicks come over the bus."""

    def clicks(self) -> list[tuple[float, float]]:
        return []

    def drags(self) -> list[tuple[float, float, bool]]:
        return []

    def area(self, item: Item) -> Box:
        return self._painter.area(item)

    def screenshot(self) -> Image.Image:
        return self._painter.paint(self._shown, self.levels)

    def close(self) -> None:
        """Nothing was opened."""
