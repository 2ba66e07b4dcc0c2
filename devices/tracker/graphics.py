"""The participant's screen during the tracker's set-up: camera image and calibration targets."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from devices.display.desktop import load_pyglet
from devices.display.scene import DARK_GREY
from devices.display.screen import Screen
from devices.display.window import open_window, opening, placement
from devices.errors import DeviceError
from labfiles.errors import need_extra


@contextmanager
def setup_window(
    pylink: Any, link: Any, screen: Screen, background: str = DARK_GREY, key_help: bool = True
) -> Iterator[Any]:
    """Open a window for the tracker's targets, over the stimulus window.

    It is mirrored as the stimuli are, so gaze comes out in the participant's own view. It should
    have their background too, since a calibration holds best at the same pupil size.
    `key_help` is the library's list of the operator's keys, which exists only in English.
    """
    with opening():  # first, since it takes seconds, and a new window is black until it is flipped
        load_pyglet()
        module = need_extra("EyeLinkCoreGraphicsPsychoPy", "eyelink")
    window = open_window(screen, background)
    try:
        window.flip()
        graphics = module.EyeLinkCoreGraphicsPsychoPy(link, window, disableAudio=True)
        graphics.setCalibrationColors("white", window.color)
        if not key_help:
            graphics._calibInst.text = ""
        if placement(window, screen)[1] not in (screen.index, None):
            raise DeviceError(
                f"The eye tracker's window did not open on screen {screen.index}.",
                "Check that the screen is on and the desktop extended to it, and screen.index.",
            )
        window.winHandle.activate()
        pylink.openGraphicsEx(graphics)
        yield graphics
    finally:
        pylink.closeGraphics()
        window.close()
