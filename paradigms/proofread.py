"""Finding the slips in a lab's plan on paper, rather than with someone in the scanner."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any

import msgspec
from PIL import Image, ImageColor

from devices.display.scene import Picture, Scale, Scene
from labfiles.errors import BadInput
from labfiles.settings import Settings
from paradigms.paradigm import Paradigm, Subject
from paradigms.steps import Ask, Collect, Deliver, Listen, Phase, Point, Run, Step, Trial
from paradigms.walk import dry_walk, outline

_OURS = {"onset", "duration", "trial_type", "trial", "planned_onset"}  # columns of every table


def proofread(paradigm: Paradigm[Any], settings: Settings, where: str) -> None:
    """Walk the plan for an odd and an even ID, with typical answers. Raises at the first slip."""
    pictures = paradigm.stimuli(settings)
    for name, picture in pictures.items():
        if not (re.fullmatch(r"[A-Za-z0-9][\w-]*", str(name)) and isinstance(picture, Image.Image)):
            raise BadInput(f"{where}: stimuli must map plain names to Pillow images. See {name!r}.")
    for subject in (Subject("01"), Subject("02")):
        first, second = (dry_walk(paradigm.plan(settings, subject)) for _ in range(2))
        walk = _Walk(pictures)
        try:
            for one, other in zip_longest(first, second):
                problem = next(walk.problems(one[2]), None) if one else None
                if not problem and one != other:
                    problem = "two walks differ. Take all chance from subject.rng()."
                if problem:
                    raise BadInput(f"{where}, {walk.place}: {problem}")
            phases = outline(paradigm.plan(settings, subject))
        except (TypeError, AttributeError, ValueError) as error:
            raise BadInput(
                f"{where}, {walk.place}: a step has an argument of the wrong kind ({error}). "
                "Compare it with docs/paradigms.md."
            ) from None
        if not phases:
            raise BadInput(f"{where}: the plan is empty. Yield a Phase or a Run, then its steps.")


class _Walk:
    def __init__(self, pictures: Mapping[str, Image.Image]) -> None:
        self._pictures = pictures
        self._phases: dict[tuple[str, int | None], Phase] = {}
        self._phase, self._trial, self._listening = Phase("the start"), 0, False

    @property
    def place(self) -> str:
        title = f"{self._phase.name} {self._phase.number or ''}".strip()
        return f"{title}, trial {self._trial}" if self._trial else title

    def problems(self, step: Step) -> Iterator[str]:
        if isinstance(step, Phase):
            yield from self._enter(step)
        if isinstance(step, Trial):
            self._trial = step.number
        for number in (getattr(step, "number", None), getattr(step, "trial", None)):
            if number is not None and not (type(number) is int and number > 0):
                yield f"{number!r} numbers nothing. Count with plain ints, from 1."
        if isinstance(step, Ask | Listen) and not all(
            type(key) is int and key > 0 for key in step.keys
        ):
            yield f"keys are button numbers from 1, such as (1, 2), not {step.keys!r}."
        if isinstance(step, Collect) and not self._listening:
            yield "Collect has nothing to collect. Yield a Listen first."
        if isinstance(step, Listen | Collect):
            self._listening = isinstance(step, Listen)
        if isinstance(step, Ask | Point) and not step.timeout_s:
            phase = self._phase
            if isinstance(phase, Run) and phase.tr_s and not phase.longest_s:
                yield "the scanner cannot wait for ever. Give the question a timeout_s."
        if isinstance(step, Deliver):
            if not (isinstance(step.liquid, str) and step.volume_ml > 0 and step.rate_ml_min > 0):
                yield f"{step} needs a liquid's name, and a volume and rate above 0."
            if not self._trial:  # a phase's opening is shown again whenever it resumes
                yield "a dose outside any trial would come again on resuming. Yield a Trial first."
        if not isinstance(getattr(step, "event", None), str | None):
            yield "an event's name must be text."
        if hasattr(step, "scene"):
            yield from self._scene(
                step.scene + step.scale if isinstance(step, Point) else step.scene
            )
        yield from _columns(getattr(step, "columns", {}))

    def _enter(self, phase: Phase) -> Iterator[str]:
        self._phase, self._trial, self._listening = phase, 0, False
        if not re.fullmatch(r"[A-Za-z0-9]{1,32}", str(phase.name)):
            yield "a phase's name goes into BIDS file names. Use only letters and digits."
        # Runs share one folder, where only the number tells their files apart.
        key = ("" if isinstance(phase, Run) else phase.name.lower(), phase.number)
        if self._phases.setdefault(key, phase) is not phase:
            yield "an earlier phase would be exported to the same files. Give each its own number."
        if isinstance(phase, Run) and phase.tr_s is not None and not 0.1 <= phase.tr_s <= 10:
            yield f"tr_s is {phase.tr_s}. Give it in seconds, from 0.1 to 10."

    def _scene(self, scene: Any) -> Iterator[str]:
        try:  # what cannot go into the journal and come back cannot be drawn either
            msgspec.json.decode(msgspec.json.encode(scene), type=Scene)
            for colour in (
                scene.background,
                *(getattr(one, "colour", "red") for one in scene.items),
            ):
                ImageColor.getrgb(colour)
        except (TypeError, ValueError, AttributeError, msgspec.MsgspecError) as error:
            yield f"a scene cannot be drawn ({error}). Build it from items and plain numbers."
            return
        for picture in scene.find(Picture):
            if picture.name not in self._pictures:
                yield f"there is no picture {picture.name!r}. Return it from the stimuli function."
        if any(len(scale.labels) < 2 for scale in scene.find(Scale)):
            yield "a scale needs at least two labels."


def _columns(columns: Any) -> Iterator[str]:
    if not isinstance(columns, Mapping):
        yield f"columns must be a dict, not {columns!r:.40}."
        return
    for name, cell in columns.items():
        if not re.fullmatch(r"\w+", str(name)) or name in _OURS:
            yield f"{name!r} cannot be a column of yours. Choose another plain name."
        if type(cell) not in (str, int, float, type(None)) or cell in (math.inf, -math.inf):
            yield f"{name} is {cell!r:.40}. Make it a plain str, int, float or None."
