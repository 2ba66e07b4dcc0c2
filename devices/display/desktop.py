"""The computer's screens, numbered as `screen.index` counts them, and which one a window is on."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from labfiles.errors import need_extra


@dataclass(frozen=True)
class Area:
    """A rectangle of the desktop, in pixels from its top left. Each X screen is a desktop."""

    x: int
    y: int
    width_px: int
    height_px: int
    x_screen: int = 0

    def holds(self, other: "Area") -> bool:
        return (
            self.x_screen == other.x_screen
            and self.x <= other.x <= self.x + self.width_px - other.width_px
            and self.y <= other.y <= self.y + self.height_px - other.height_px
        )

    @property
    def centre(self) -> "Area":
        return Area(self.x + self.width_px // 2, self.y + self.height_px // 2, 1, 1, self.x_screen)


def load_pyglet() -> Any:
    """Import pyglet. Call it before anything else does."""
    pyglet = need_extra("pyglet", "display")
    if sys.platform == "linux":
        # Its hidden window is on the first X screen, and no window on another can share with it.
        pyglet.options["shadow_window"] = False
    need_extra("pyglet.gl", "display")
    return pyglet


def screen_areas() -> list[Area]:
    """Where PsychoPy opens a window for each index.

    On Linux an index names an X screen if there is such a one, and else a monitor of the first.
    """
    canvas = load_pyglet().canvas
    desktops = [canvas.get_display()]
    if sys.platform == "linux":
        desktops = [canvas.Display(x_screen=0)]
        count = canvas.xlib.xlib.XScreenCount(desktops[0]._display)
        desktops += [canvas.Display(x_screen=number) for number in range(1, count)]
    return numbered([
        [Area(s.x, s.y, s.width, s.height, number) for s in desktop.get_screens()]
        for number, desktop in enumerate(desktops)
    ])  # fmt: skip


def numbered(desktops: Sequence[Sequence[Area]]) -> list[Area]:
    own = [areas[index if index < len(areas) else 0] for index, areas in enumerate(desktops)]
    return [*own, *desktops[0][len(own) :]]


def window_area(handle: Any) -> Area:
    """Where the system says that a pyglet window is, which need not be where it was asked for."""
    x, y = handle.get_location()
    width_px, height_px = handle.get_size()
    return Area(x, y, width_px, height_px, getattr(handle.display, "x_screen", 0))


def landed_on(window: Area, screens: Sequence[Area], wanted: int, fullscreen: bool) -> int | None:
    """The screen that holds a full-screen window, or a smaller one's centre. None if none does.

    Screens that duplicate one another all hold it, and then the wanted one counts.
    """
    part = window if fullscreen else window.centre
    holding = [index for index, screen in enumerate(screens) if screen.holds(part)]
    return wanted if wanted in holding else next(iter(holding), None)
