"""All that a lab's own paradigm imports. These names keep working in later releases."""

from devices.display.scene import Box, Cross, Disc, Gauge, Item, Picture, Scale, Scene, Text
from labfiles.settings import Settings
from paradigms.analysis.comparisons import ColumnBy, PupilBy, compare_rows, read_rows
from paradigms.analysis.learning.task import Learning
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.results import Finding, Results
from paradigms.media.fractals import fractal
from paradigms.media.pictures import read_pictures
from paradigms.media.sounds import Sound, noise, read_sound, read_sounds, tone
from paradigms.plan.conditions import Above, Below, LookAt, LookAway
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
    Measure,
    Phase,
    Plan,
    Play,
    Point,
    Preload,
    Presses,
    Reading,
    Ready,
    Record,
    Run,
    Show,
    Step,
    Stimulate,
    Trial,
    Until,
)
from paradigms.plan.trial_lists import read_trials
from paradigms.wording.phrases import Texts, liquid_name, money

__all__ = [
    "Above", "Answer", "Ask", "Assigned", "Below", "Box", "Cell", "Collect", "ColumnBy", "Count",
    "Cross", "Dataset", "Deliver", "Disc", "EarlierRecord", "Finding", "Gauge", "Item", "Learning",
    "Listen", "LookAt", "LookAway", "LookBack", "Measure", "Overview", "Paradigm", "Participant",
    "Past", "Phase", "Picture", "Plan", "Play", "Point", "Preload", "Presses", "PupilBy",
    "Reaction", "Reading", "Ready", "Record", "Response", "Results", "Run", "Scale", "Scene",
    "Settings", "Show", "Sound", "Step", "Stimulate", "Subject", "Text", "Texts", "Traits", "Trial",
    "Until", "compare_rows", "confirm_key", "fractal", "go_on", "instruct", "liquid_name", "money",
    "noise", "rate", "read_pictures", "read_rows", "read_sound", "read_sounds",
    "read_trials", "tone",
]  # fmt: skip
