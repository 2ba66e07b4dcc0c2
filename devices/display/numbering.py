"""A number on each screen, so that the operator can pick one for `screen.index`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from devices.display.desktop import Area, load_pyglet, screen_areas
from devices.display.painter import Painter
from devices.display.scene import Scene, Text
from devices.display.screen import Screen
from devices.display.window import open_window, opening
from labfiles.errors import need_extra


@contextmanager
def numbered_screens() -> Iterator[list[Area]]:
    """Show each screen's index on it until the block ends. Gives the screens, by index.

    The windows are small, so that the operator's terminal stays in view.
    """
    with opening():
        areas = screen_areas()
    with ExitStack() as windows:
        for index, area in enumerate(areas):
            load_pyglet().gl.current_context = None  # windows on two X screens cannot share one
            card = Screen(index=index, fullscreen=False, width_px=400, height_px=300)
            windows.callback((window := open_window(card)).close)
            size = Text(f"{area.width_px} × {area.height_px}", y=-0.36, size=0.1)
            picture = Painter(card, Path()).paint(Scene((Text(str(index), y=0.08, size=0.6), size)))
            visual = need_extra("psychopy.visual", "display")
            sprite = visual.ImageStim(window, picture, size=picture.size, autoLog=False)
            for _ in range(10):  # the first pictures are lost while the system maps the window
                sprite.draw()
                window.flip()
        yield areas
