"""The screen's description, and the interface of a display."""

import math
from pathlib import Path
from typing import Annotated, NamedTuple, Protocol

from pydantic import Field

from devices.display.scene import Box, Item, Scene
from devices.display.swaps import Swaps
from labfiles.settings import Settings


class Screen(Settings):
    """The `[screen]` table of a rig file."""

    index: Annotated[int, Field(ge=0, le=15)] = 0
    fullscreen: bool = True
    width_px: Annotated[int, Field(ge=320, le=8192)] = 1280
    height_px: Annotated[int, Field(ge=240, le=8192)] = 720
    width_cm: Annotated[float, Field(ge=1, le=1000)] = 64.0
    distance_cm: Annotated[float, Field(ge=1, le=2000)] = 100.0
    refresh_hz: Annotated[float, Field(ge=24, le=1440)] = 60.0
    mirror: bool = False  # the participant sees the screen flipped left to right
    photodiode: bool = False  # a corner patch that changes at every flip
    font: Path | None = None  # for letters that DejaVu Sans lacks, or for another look
    mock: bool = False  # no window

    @property
    def frame_s(self) -> float:
        return 1 / self.refresh_hz

    @property
    def height_deg(self) -> float:
        return self.height_px / self.pixels_per_unit(degrees=True)

    def pixels_per_unit(self, degrees: bool) -> float:
        if not degrees:
            return self.height_px
        return self.distance_cm * math.tan(math.radians(1)) * self.width_px / self.width_cm


class Findings(NamedTuple):
    """What an open window turned out to be."""

    screens: int
    width_px: int
    height_px: int
    flips_hz: float
    landed_on: int | None  # the screen's index; None if it is on no single one
    queued_swaps: int | None  # how many return before their picture appears; None if unknown


class Display(Protocol):
    poll_s: float  # call `stop_pressed` at least this often
    findings: Findings | None  # None without a window
    swaps: Swaps
    levels: dict[str, float]  # by signal: what gauges are drawn with

    @property
    def lead_s(self) -> float:
        """How long before a scene is due `flip` must be called."""

    def recheck(self) -> None:
        """Renew `findings`, which a change of focus or of cables can alter.

        The scene that was drawn last is shown meanwhile, for a third of a second.
        """

    def preload(self, scene: Scene) -> None:
        """Do the slow part of drawing ahead of time."""

    def draw(self, scene: Scene) -> None:
        """Make the scene ready, unseen."""

    def flip(self) -> float:
        """Show what was drawn, and return when it appeared."""

    def refresh(self) -> float:
        """Show the scene that is on the screen again with the present `levels`, as `flip` does."""

    def stop_pressed(self) -> bool:
        """Attend to the window, and tell whether Escape was pressed in it."""

    def show_pointer(self, at: tuple[float, float] | None) -> None:
        """Put the mouse pointer there, in screen heights, or hide it."""

    def clicks(self) -> list[tuple[float, float]]:
        """Where the shown pointer was clicked, as of the latest `stop_pressed`."""

    def drags(self) -> list[tuple[float, float, bool]]:
        """The mouse's moves with a button down, each with whether the button was let go there."""

    def area(self, item: Item) -> Box:
        """The rectangle that an item covers, in screen heights."""

    def close(self) -> None: ...
