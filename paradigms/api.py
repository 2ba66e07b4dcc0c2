"""All that a lab's own paradigm imports. These names keep working in later releases."""

from devices.display.scene import Box, Cross, Disc, Item, Picture, Scale, Scene, Text
from labfiles.settings import Settings
from paradigms.analysis.comparisons import ColumnBy, PupilBy, compare_rows, read_rows
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.results import Finding, Results
from paradigms.media.fractals import fractal
from paradigms.media.pictures import read_pictures
from paradigms.media.sounds import Sound, noise, read_sound, read_sounds, tone
from paradigms.plan.earlier import EarlierRecord
from paradigms.plan.overview import Assigned, Overview, Response
from paradigms.plan.paradigm import Paradigm, Subject
from paradigms.plan.participant import Participant, Reaction, Traits
from paradigms.plan.past import Past
from paradigms.plan.screens import confirm_key, go_on, instruct, rate
from paradigms.plan.steps import (
    Answer,
    Ask,
    Cell,
    Collect,
    Count,
    Deliver,
    Listen,
    LookBack,
    Phase,
    Plan,
    Play,
    Point,
    Preload,
    Presses,
    Ready,
    Record,
    Run,
    Show,
    Step,
    Stimulate,
    Trial,
)
from paradigms.wording.phrases import Texts, liquid_name, money

__all__ = [
    "Answer", "Ask", "Assigned", "Box", "Cell", "Collect", "ColumnBy", "Count", "Cross", "Dataset",
    "Deliver", "Disc", "EarlierRecord", "Finding", "Item", "Listen", "LookBack", "Overview",
    "Paradigm", "Participant", "Past", "Phase", "Picture", "Plan", "Play", "Point", "Preload",
    "Presses", "PupilBy", "Reaction", "Ready", "Record", "Response", "Results", "Run", "Scale",
    "Scene", "Settings", "Show", "Sound", "Step", "Stimulate", "Subject", "Text", "Texts", "Traits",
    "Trial", "compare_rows", "confirm_key", "fractal", "go_on", "instruct", "liquid_name", "money",
    "noise", "rate", "read_pictures", "read_rows", "read_sound", "read_sounds", "tone",
]  # fmt: skip
