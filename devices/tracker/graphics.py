"""The participant's screen during the tracker's set-up: camera image and calibration targets."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from devices.display.screen import Screen
from devices.display.window import open_window
from labfiles.errors import need_extra


@contextmanager
def setup_window(pylink: Any, link: Any, screen: Screen) -> Iterator[Any]:
    """It is mirrored as the stimuli are, so gaze comes out in the participant's own view."""
    window = open_window(screen)
    try:
        module = need_extra("EyeLinkCoreGraphicsPsychoPy", "eyelink")
        graphics = module.EyeLinkCoreGraphicsPsychoPy(link, window, disableAudio=True)
        # The stimuli's background, since a calibration holds best at the same pupil size.
        graphics.setCalibrationColors("white", window.color)
        pylink.openGraphicsEx(graphics)
        yield graphics
    finally:
        pylink.closeGraphics()
        window.close()
