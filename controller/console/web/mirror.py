"""A small picture of the participant's screen, from the painter that draws the real one."""

import functools
import io
from pathlib import Path

from controller.console.frames import Shown
from devices.display.painter import Painter
from devices.display.screen import Screen

_WIDTH_PX = 640


@functools.lru_cache(maxsize=64)
def paint_png(shown: Shown) -> bytes:
    screen = Screen.model_validate_json(shown.screen)
    height_px = round(_WIDTH_PX * screen.height_px / screen.width_px)
    small = screen.model_copy(update={"width_px": _WIDTH_PX, "height_px": height_px})
    picture = Painter(small, Path(shown.media)).paint(shown.scene)
    picture.save(png := io.BytesIO(), "PNG", compress_level=1)
    return png.getvalue()
