"""The participant's screen during the tracker's set-up: camera image and calibration targets."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from devices.display.scene import DARK_GREY
from devices.display.screen import Screen
from devices.display.window import open_window
from labfiles.errors import need_extra


@contextmanager
def setup_window(
    pylink: Any, link: Any, screen: Screen, background: str = DARK_GREY
) -> Iterator[Any]:
    """Open a window for the tracker's targets, over the stimulus window.

    It is mirrored as the stimuli are, so gaze comes out in the participant's own view. It should
    have their background too, since a calibration holds best at the same pupil size.
    """
    window = open_window(screen, background)
    try:
        module = need_extra("EyeLinkCoreGraphicsPsychoPy", "eyelink")
        graphics = module.EyeLinkCoreGraphicsPsychoPy(link, window, disableAudio=True)
        graphics.setCalibrationColors("white", window.color)
        window.winHandle.activate()
        pylink.openGraphicsEx(graphics)
        yield graphics
    finally:
        pylink.closeGraphics()
        window.close()
