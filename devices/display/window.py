"""The participant's screen, in a PsychoPy window."""

import statistics
from pathlib import Path
from typing import Any

from PIL import Image, ImageColor

from devices.clock import Clock
from devices.display.painter import SIMULATED, Painter, shape_of
from devices.display.scene import DARK_GREY, Box, Item, Scene
from devices.display.screen import Screen
from devices.errors import DeviceError
from labfiles.errors import BadInput, need_extra

_KEPT_SPRITES = 512
_PATCH = 0.06  # side of the photodiode patch, in screen heights


def open_window(screen: Screen, background: str = DARK_GREY) -> Any:
    """A PsychoPy window in pixel units, mirrored if the screen is."""
    try:
        visual = need_extra("psychopy.visual", "display")
        need_extra("psychopy.logging", "display").console.setLevel(50)
        return visual.Window(
            size=(screen.width_px, screen.height_px),
            screen=screen.index,
            fullscr=screen.fullscreen,
            units="pix",
            color=_rgb(background),
            viewScale=(-1, 1) if screen.mirror else None,
            allowGUI=not screen.fullscreen,
            checkTiming=False,
            autoLog=False,
            title="pavctl",
        )
    except BadInput:
        raise
    except Exception as error:  # pyglet raises many kinds, some of them on import
        raise DeviceError(
            f"No window can be opened on screen {screen.index} ({error}).",
            "Check that the screen is connected and, on Linux, that DISPLAY is set.",
        ) from None


class WindowDisplay:
    poll_s = 0.02

    def __init__(self, clock: Clock, screen: Screen, stimuli: Path, simulated: bool) -> None:
        self._clock, self._screen = clock, screen
        self._painter = Painter(screen, stimuli)
        self._overlay = (SIMULATED,) if simulated else ()
        self._sprites: dict[Item, Any] = {}
        self._background = DARK_GREY
        self._patch_lit = False
        self.window = open_window(screen)
        self._visual = need_extra("psychopy.visual", "display")
        self._event = need_extra("psychopy.event", "display")
        self._mouse = self._event.Mouse(win=self.window, visible=not screen.fullscreen)
        self._clicks: list[tuple[float, float]] | None = None  # None while the pointer is away
        # PsychoPy only tells whether a button is down now, and would miss a quick click.
        self.window.winHandle.push_handlers(on_mouse_press=self._clicked)
        self.measured_frame_s = self._measure_frame_s()
        self.vsync = abs(self.measured_frame_s / screen.frame_s - 1) < 0.05
        # With vsync a flip waits for the next frame, so it is asked for half a frame early.
        # Without, it only takes its own time.
        self.lead_s = screen.frame_s / 2
        if not self.vsync:
            self.lead_s = min(self.measured_frame_s, self.lead_s)

    def preload(self, scene: Scene) -> None:
        for item in scene.items:
            self._sprite(item)

    def draw(self, scene: Scene) -> None:
        if scene.background != self._background:
            self._background, self.window.color = scene.background, _rgb(scene.background)
        self.window.clearBuffer()
        for item in (*scene.items, *self._overlay, *self._patch()):
            sprite = self._sprite(item)
            sprite.pos = self._painter.offset_px(item)
            sprite.draw()
        self._visual.window.GL.glFinish()  # so that none of the drawing is left for the flip

    def flip(self) -> float:
        self.window.flip(clearBuffer=False)
        self._patch_lit = not self._patch_lit
        return self._clock.now()

    def stop_pressed(self) -> bool:
        return "escape" in self._event.getKeys()

    def show_pointer(self, at: tuple[float, float] | None) -> None:
        self._clicks = [] if at else None
        if at:
            x_px, y_px = (self._screen.height_px * part for part in at)
            self._mouse.setPos((-x_px if self._screen.mirror else x_px, y_px))
        self._mouse.setVisible(bool(at) or not self._screen.fullscreen)

    def clicks(self) -> list[tuple[float, float]]:
        made = self._clicks or []
        if made:
            self._clicks = []
        return made

    def drawn(self) -> Image.Image:
        """What the next flip will show."""
        frame: Image.Image = self.window.getMovieFrame("back")
        self.window.movieFrames.clear()
        return frame

    def close(self) -> None:
        self.window.close()

    def _clicked(self, x: int, y: int, *_: int) -> None:
        if self._clicks is not None:
            width, height = self.window.winHandle.get_size()
            across = (x + 0.5 - width / 2) / height
            up = (y + 0.5) / height - 0.5
            self._clicks.append((-across if self._screen.mirror else across, up))

    def _patch(self) -> tuple[Item, ...]:
        if not self._screen.photodiode:
            return ()
        x = (self._screen.width_px / self._screen.height_px - _PATCH) / 2
        colour = "#000000" if self._patch_lit else "#ffffff"
        return (
            Box(_PATCH, _PATCH, colour, x=-x if self._screen.mirror else x, y=_PATCH / 2 - 0.5),
        )

    def _sprite(self, item: Item) -> Any:
        shape = shape_of(item)
        sprite = self._sprites.pop(shape, None)
        if sprite is None:
            image = self._painter.sprite(shape)
            sprite = self._visual.ImageStim(self.window, image, size=image.size, autoLog=False)
        self._sprites[shape] = sprite  # the latest used is last
        if len(self._sprites) > _KEPT_SPRITES:
            del self._sprites[next(iter(self._sprites))]
        return sprite

    def _measure_frame_s(self) -> float:
        intervals, previous = [], self._clock.now()
        for _ in range(30):
            self.window.flip()
            intervals.append(self._clock.now() - previous)
            previous += intervals[-1]
        return statistics.median(intervals)


def _rgb(colour: str) -> list[float]:
    return [level / 127.5 - 1 for level in ImageColor.getrgb(colour)[:3]]
