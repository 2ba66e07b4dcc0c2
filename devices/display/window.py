"""The participant's screen, in a PsychoPy window."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image, ImageColor

from devices.clock import Clock
from devices.display.desktop import landed_on, load_pyglet, screen_areas, window_area
from devices.display.painter import SIMULATED, Painter, shape_of
from devices.display.scene import DARK_GREY, Box, Gauge, Item, Scene
from devices.display.screen import Findings, Screen
from devices.display.swaps import Swaps
from devices.errors import DeviceError
from labfiles.errors import BadInput, need_extra

_KEPT_SPRITES = 512
_PATCH = 0.06  # side of the photodiode patch, in screen heights


@contextmanager
def opening(where: str = "") -> Iterator[None]:
    """Turn pyglet's many kinds of error, some of them raised on import, into one."""
    try:
        yield
    except BadInput:
        raise
    except Exception as error:
        raise DeviceError(
            f"No window can be opened{where} ({error}).",
            "Check that the screen is connected and, on Linux, that DISPLAY is set.",
        ) from None


def open_window(screen: Screen, background: str = DARK_GREY) -> Any:
    """A PsychoPy window in pixel units, mirrored if the screen is."""
    with opening(f" on screen {screen.index}"):
        load_pyglet()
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


def placement(window: Any, screen: Screen) -> tuple[int, int | None]:
    """How many screens there are, and which the window is on. None if it is on no single one."""
    window.winHandle.dispatch_events()
    areas = screen_areas()
    found = landed_on(window_area(window.winHandle), areas, screen.index, screen.fullscreen)
    return len(areas), found


class WindowDisplay:
    poll_s = 0.02

    def __init__(self, clock: Clock, screen: Screen, stimuli: Path, simulated: bool) -> None:
        self._clock, self._screen = clock, screen
        self._painter = Painter(screen, stimuli)
        self._overlay = (SIMULATED,) if simulated else ()
        self._sprites: dict[Item, Any] = {}
        self._fills: dict[str, Any] = {}  # by colour: a patch that is stretched to fill a gauge
        self.levels: dict[str, float] = {}
        self._background = DARK_GREY
        self._patch_lit = False
        self._items: tuple[Item, ...] = ()
        self._unshown = self._uncovered = False
        self.window = open_window(screen)
        self._visual = need_extra("psychopy.visual", "display")
        self._event = need_extra("psychopy.event", "display")
        self._mouse = self._event.Mouse(win=self.window, visible=not screen.fullscreen)
        self._clicks: list[tuple[float, float]] | None = None  # None while the pointer is away
        # PsychoPy only tells whether a button is down now, and would miss a quick click.
        self._drags: list[tuple[float, float, bool]] = []
        self.window.winHandle.push_handlers(
            on_mouse_press=self._clicked,
            on_mouse_drag=lambda x, y, *_: self._dragged(x, y, ended=False),
            on_mouse_release=lambda x, y, *_: self._dragged(x, y, ended=True),
            on_expose=self._exposed,
        )
        self.swaps = Swaps(clock, screen.frame_s, self._swap, self._redraw)
        self.swaps.measure()
        self.findings: Findings | None = self.examine()

    @property
    def vsync(self) -> bool:
        return self.swaps.vsync

    @property
    def lead_s(self) -> float:
        return self.swaps.lead_s

    def examine(self) -> Findings:
        screens, found = placement(self.window, self._screen)
        width_px, height_px = map(int, self.window.size)
        flips_hz = round(1 / self.swaps.frame_s, 2)
        return Findings(screens, width_px, height_px, flips_hz, found, self.swaps.queue)

    def recheck(self) -> None:
        self.swaps.measure_queue()
        self.findings = self.examine()

    def preload(self, scene: Scene) -> None:
        for item in scene.items:
            self._sprite(item)
            if isinstance(item, Gauge):
                self._fill(item.colour)

    def draw(self, scene: Scene) -> None:
        if scene.background != self._background:
            self._background, self.window.color = scene.background, _rgb(scene.background)
        self._items = (*scene.items, *self._overlay, *self._patch())
        self._redraw()
        self._unshown = True

    def flip(self) -> float:
        self._patch_lit = not self._patch_lit
        self._unshown = self._uncovered = False
        return self.swaps.flip()

    def refresh(self) -> float:
        self._redraw()
        return self.swaps.flip()

    def stop_pressed(self) -> bool:
        keys = self._event.getKeys()
        if self._uncovered and not self._unshown:  # another window has left its place blank
            self._uncovered = False
            self._redraw()
            self._swap()
        return "escape" in keys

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

    def drags(self) -> list[tuple[float, float, bool]]:
        made, self._drags = self._drags, []
        return made

    def area(self, item: Item) -> Box:
        return self._painter.area(item)

    def mouse(self) -> tuple[tuple[float, float], bool]:
        """Where the pointer is, in screen heights, and whether a button is down."""
        x, y = (float(part) / self._screen.height_px for part in self._mouse.getPos())
        return (-x if self._screen.mirror else x, y), any(self._mouse.getPressed())

    def listen(self, typed: Callable[[str], None], closed: Callable[[], None]) -> None:
        """Have `stop_pressed` report each typed character, and a click on the close button."""
        fresh = False  # a key that is held types again and again, and is pressed only once

        def pressed(*_: int) -> None:
            nonlocal fresh
            fresh = True

        def written(text: str) -> None:
            nonlocal fresh
            if fresh:
                typed(text)
            fresh = False

        self.window.winHandle.push_handlers(on_key_press=pressed, on_text=written, on_close=closed)

    def drawn(self) -> Image.Image:
        """What the next flip will show."""
        frame: Image.Image = self.window.getMovieFrame("back")
        self.window.movieFrames.clear()
        return frame

    def close(self) -> None:
        self.window.close()

    def _redraw(self) -> None:
        self.window.clearBuffer()
        for item in self._items:
            sprite = self._sprite(item)
            sprite.pos = self._painter.offset_px(item)
            sprite.draw()
            if isinstance(item, Gauge):
                self._draw_fill(item)
        self._visual.window.GL.glFinish()  # so that none of the drawing is left for the swap

    def _draw_fill(self, gauge: Gauge) -> None:
        left, bottom, width, height = self._painter.fill_px(gauge, self.levels)
        if width and height:
            fill = self._fill(gauge.colour)
            fill.size, fill.pos = (width, height), (left + width / 2, bottom + height / 2)
            fill.draw()

    def _fill(self, colour: str) -> Any:
        if colour not in self._fills:
            patch = Image.new("RGBA", (2, 2), colour)
            self._fills[colour] = self._visual.ImageStim(self.window, patch, autoLog=False)
        return self._fills[colour]

    def _swap(self) -> None:
        self.window.flip(clearBuffer=False)

    def _exposed(self) -> None:
        self._uncovered = True

    def _clicked(self, x: int, y: int, *_: int) -> None:
        if self._clicks is not None:
            self._clicks.append(self._in_heights(x, y))

    def _dragged(self, x: int, y: int, ended: bool) -> None:
        if self._clicks is not None:
            if self._drags and not (ended or self._drags[-1][2]):  # of 1,000 moves a second
                self._drags.pop()
            self._drags.append((*self._in_heights(x, y), ended))

    def _in_heights(self, x: int, y: int) -> tuple[float, float]:
        """A pixel's place in screen heights from the centre, as the participant sees it."""
        width, height = self.window.winHandle.get_size()
        across = (x + 0.5 - width / 2) / height
        return -across if self._screen.mirror else across, (y + 0.5) / height - 0.5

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


def _rgb(colour: str) -> list[float]:
    return [level / 127.5 - 1 for level in ImageColor.getrgb(colour)[:3]]
