import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from devices.display.headless import HeadlessDisplay
from devices.display.scene import Box, Cross, Marker, Picture, Scale, Scene, Text
from devices.display.screen import Screen
from paradigms.media.fractals import fractal

SCENE = (
    Scene(background="#203040")
    + Cross()
    + Picture("cue", x=0.3, y=0.2)
    + Text("Left", x=-0.5)
    + Scale(("a", "b", "c"), "low", "high", y=-0.3)
    + Marker(y=-0.28)
    + Box(2, 1, x=-8, y=6, degrees=True)
)

DRAW_IN_A_WINDOW = """
import pickle, sys
from devices.clock import RealClock
from devices.display.window import WindowDisplay
screen, scene, folder = pickle.load(sys.stdin.buffer)
display = WindowDisplay(RealClock(), screen, folder, simulated=False)
display.draw(scene)
display.drawn().save(folder / "window.png")
display.close()
"""


def headless_picture(clock, screen, folder):
    fractal(0).save(folder / "cue.png")
    display = HeadlessDisplay(clock, screen, folder)
    display.draw(SCENE)
    display.flip()
    return np.asarray(display.screenshot(), dtype=int)


def test_a_picture_is_where_the_scene_says(clock, tmp_path):
    pixels = headless_picture(clock, Screen(), tmp_path)
    rows, columns = np.nonzero((pixels[:330, 700:] != pixels[0, 0]).any(axis=2))
    assert (700 + columns.mean(), rows.mean()) == pytest.approx((640 + 216, 360 - 144), abs=1.5)
    assert np.ptp(rows) == pytest.approx(0.24 * 720, abs=3)


def test_the_headless_display_keeps_a_frame_grid(clock, tmp_path):
    display = HeadlessDisplay(clock, Screen(refresh_hz=100), tmp_path)
    assert np.diff([display.flip() for _ in range(4)]) == pytest.approx([0.01] * 3)


def test_a_mirrored_window_shows_the_headless_picture_reversed(clock, tmp_path, xvfb):
    screen = Screen(fullscreen=False, mirror=True)
    expected = headless_picture(clock, screen, tmp_path)[:, ::-1]
    subprocess.run(
        [sys.executable, "-c", DRAW_IN_A_WINDOW],
        input=pickle.dumps((screen, SCENE, tmp_path)),
        env=os.environ | {"DISPLAY": xvfb},
        check=True,
    )
    shown = np.asarray(Image.open(tmp_path / "window.png").convert("RGB"), dtype=int)
    assert np.abs(shown - expected).max() <= 4
