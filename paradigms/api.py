"""All that a lab's own paradigm imports. These names keep working in later releases."""

from devices.display.scene import Box, Cross, Disc, Picture, Scale, Scene, Text
from labfiles.settings import Settings
from paradigms.fractals import fractal
from paradigms.paradigm import Paradigm, Subject
from paradigms.participant import Reaction
from paradigms.past import Past
from paradigms.pictures import read_pictures
from paradigms.screens import instruct, rate
from paradigms.steps import (
    Answer,
    Ask,
    Collect,
    Deliver,
    Listen,
    LookBack,
    Phase,
    Point,
    Preload,
    Record,
    Run,
    Show,
    Trial,
)

__all__ = [
    "Answer", "Ask", "Box", "Collect", "Cross", "Deliver", "Disc", "Listen", "LookBack",
    "Paradigm", "Past", "Phase", "Picture", "Point", "Preload", "Reaction", "Record", "Run",
    "Scale", "Scene", "Settings", "Show", "Subject", "Text", "Trial", "fractal", "instruct",
    "rate", "read_pictures",
]  # fmt: skip
