import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

from devices.display.desktop import Area, landed_on, numbered

DESK, PROJECTOR = Area(0, 0, 1920, 1080), Area(-1920, 0, 1920, 1080)


@pytest.mark.parametrize(
    ("window", "fullscreen", "found"),
    [
        (PROJECTOR, True, 1),
        (DESK, True, 0),
        (Area(-960, 0, 1920, 1080), True, None),
        (Area(-700, -20, 800, 600), False, 1),
        (Area(0, 0, 1920, 1080, x_screen=1), True, None),
    ],
)
def test_a_window_is_on_the_screen_that_holds_it(window, fullscreen, found):
    assert landed_on(window, [DESK, PROJECTOR], 1, fullscreen) == found


def test_of_screens_that_duplicate_each_other_the_wanted_one_counts():
    assert landed_on(DESK, [DESK, DESK], 1, True) == 1


def test_an_index_names_an_x_screen_before_a_monitor():
    own = Area(0, 0, 800, 600, x_screen=1)
    assert numbered([[DESK, PROJECTOR]]) == [DESK, PROJECTOR]
    assert numbered([[DESK, PROJECTOR], [own]]) == [DESK, own]


# In a process of its own, because pyglet binds to one X display when it is imported.
TWO_SCREENS = """
import json, pathlib, subprocess
from devices.clock import RealClock
from devices.display.numbering import numbered_screens
from devices.display.scene import Box, Scene
from devices.display.screen import Screen
from devices.display.window import WindowDisplay

def windows_on(x_screen):
    search = ["xdotool", "search", "--screen", str(x_screen), "--name", "pavctl"]
    return len(subprocess.run(search, capture_output=True).stdout.split())

seen, clock = {}, RealClock()
with numbered_screens() as areas:
    seen["sizes"] = [(area.width_px, area.height_px) for area in areas]
    seen["numbers"] = [windows_on(0), windows_on(1)]
for index in (1, 2):
    screen = Screen(index=index, width_px=640, height_px=480)
    display = WindowDisplay(clock, screen, pathlib.Path(), simulated=False)
    display.draw(Scene((Box(0.2, 0.2, "#ff0000"),)))
    seen[index] = [display.examine()._asdict(), display.drawn().getpixel((320, 240))]
    if index == 1:
        display.window.winHandle.set_location(300, 0)
        display.recheck()
        seen["moved"] = display.findings.landed_on
    display.close()
print(json.dumps(seen))
"""


@pytest.mark.skipif(not (find_spec("psychopy") and shutil.which("xdotool")), reason="needs both")
def test_a_projector_on_its_own_x_screen_is_found_numbered_and_drawn_on(start_xvfb):
    environment = os.environ | {"DISPLAY": start_xvfb("800x600", "640x480")}
    done = subprocess.run(
        [sys.executable, "-c", TWO_SCREENS], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout.splitlines()[-1])
    assert (seen["sizes"], seen["numbers"]) == ([[800, 600], [640, 480]], [1, 1])
    found, pixel = seen["1"]
    assert (found["screens"], found["landed_on"], found["width_px"]) == (2, 1, 640)
    assert pixel[:3] == [255, 0, 0]
    assert seen["moved"] is None
    assert seen["2"][0]["landed_on"] == 0  # PsychoPy falls back on the first, unsaid
