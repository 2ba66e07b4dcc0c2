import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

# In a process of its own, because pyglet binds to one X display when it is imported.
SCRIPT = """
import json, pathlib, subprocess, time, types
from devices.display.screen import Screen
from devices.display.window import WindowDisplay

def click(display, *move):
    subprocess.run(["xdotool", *move, "click", "1"], check=True)
    for _ in range(1000):
        display.stop_pressed()
        if clicks := display.clicks():
            return clicks
        time.sleep(0.01)

clock = types.SimpleNamespace(now=time.perf_counter)
display = WindowDisplay(clock, Screen(mirror=True), pathlib.Path(), simulated=True)
display.show_pointer((0.25, -0.25))
display.stop_pressed()
clicks = click(display) + click(display, "mousemove", "1000", "180")
subprocess.run("xdotool mousedown 1 mousemove 820 360 mouseup 1".split(), check=True)
drags = []
for _ in range(1000):
    display.stop_pressed()
    if (drags := drags + display.drags()) and drags[-1][2] and abs(drags[-1][1]) < 0.1:
        break
    time.sleep(0.01)
print(json.dumps([*clicks, drags[-2:]]))
"""


@pytest.mark.skipif(not (find_spec("psychopy") and shutil.which("xdotool")), reason="needs both")
def test_real_clicks_are_placed_as_seen_in_the_mirror(xvfb):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], env=os.environ | {"DISPLAY": xvfb}, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    at_start, moved, (dragged, let_go) = json.loads(done.stdout.splitlines()[-1])
    assert at_start == pytest.approx([0.25, -0.25], abs=0.005)
    assert moved == pytest.approx([-0.5, 0.25], abs=0.005)
    assert dragged[:2] + let_go[:2] == pytest.approx([-0.25, 0] * 2, abs=0.005) and let_go[2]
