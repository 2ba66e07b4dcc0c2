"""Redraws docs/images/trial.png from the real plan, with the painter that draws the screen."""

import itertools
import tempfile
from pathlib import Path

from PIL import Image

from devices.display.painter import Painter
from devices.display.scene import Scene, Text
from devices.display.screen import Screen
from paradigms.loading.catalogue import load_protocol
from paradigms.plan.paradigm import Subject
from paradigms.plan.steps import Run, Show, Timed
from paradigms.walking.walk import dry_walk

CAPTIONS = (
    "Fixation\n2 s", "Distal cue\n4 to 8 s", "Proximal cue\n4 to 8 s", "0.75 ml\n1.8 s",
    "Hold\n2 s", "Swallow\n2 s", "Blank\n8 to 14 s",
)  # fmt: skip
SIDE, GAP = 240, 10

protocol = load_protocol()
steps = (step for _, _, step in dry_walk(protocol.plan(Subject("01"))))
run = itertools.dropwhile(lambda step: not isinstance(step, Run), steps)
trial = itertools.islice((step for step in run if isinstance(step, Timed)), 1, None)
sheet = Image.new("RGB", (len(CAPTIONS) * (SIDE + GAP) + GAP, SIDE + 100), "white")
with tempfile.TemporaryDirectory() as folder:
    for name, picture in protocol.paradigm.stimuli(protocol.settings).items():
        picture.save(Path(folder) / f"{name}.png")
    painter, scene = Painter(Screen(width_px=720, height_px=720), Path(folder)), Scene()
    for index, (caption, step) in enumerate(zip(CAPTIONS, trial, strict=False)):
        scene = step.scene if isinstance(step, Show) else scene
        left = GAP + index * (SIDE + GAP)
        sheet.paste(painter.paint(scene).reduce(3), (left, GAP))
        words = painter.sprite(Text(caption, size=0.035, colour="#202020"))
        sheet.paste(words, (left + (SIDE - words.width) // 2, SIDE + 2 * GAP), words)
sheet.save(Path(__file__).parents[1] / "docs" / "images" / "trial.png", optimize=True)
