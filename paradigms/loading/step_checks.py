"""The rules for a lab's steps. A step that passes can be timed, drawn and journalled."""

import functools
import math
import numbers
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from enum import Enum
from types import GeneratorType
from typing import Any, TypeVar

import msgspec
import numpy as np
from PIL import ImageColor

from devices.display.scene import Item, Picture, Scale, Scene
from labfiles.errors import BadInput
from paradigms.loading.signal_checks import check_signals, plain_conditions
from paradigms.plan.events import ShownEvent
from paradigms.plan.slider import Slider
from paradigms.plan.steps import (
    Ask,
    Cell,
    Collect,
    Count,
    Deliver,
    Listen,
    Output,
    Phase,
    Play,
    Preload,
    Ready,
    Run,
    Screen,
    Slide,
    Step,
    Stimulate,
    Trial,
    Until,
    as_scene,
    event_name,
    lasts_s,
    timeout_of,
)

AnyStep = TypeVar("AnyStep", bound=Step)
_OURS = {"onset", "duration", "trial_type", "trial", "planned_onset"}  # columns of every table
MOST_PHASES = 200
_LARGEST_INT = 2**63 - 1
_LARGEST_HEIGHTS, _LARGEST_DEG = 10, 360
_MANUAL = "Compare it with docs/own-paradigm.md."


class StepChecker:
    """Checks one walk's steps in order. `pictures` and `sounds` are its names, if known."""

    def __init__(
        self, pictures: Collection[str] | None = None, sounds: Collection[str] | None = None
    ) -> None:
        self._pictures, self._sounds = pictures, sounds
        self._files: set[tuple[str, int | None]] = set()
        self._phase: Phase | None = None
        self._trial, self._listening = 0, False
        self._event, self._holds = ShownEvent(), False  # whether that event holds its marker
        self._stimulators: set[str] = set()  # that a Ready has named
        self.usable: Step | None = None  # the latest step, if a walk can go on with it

    @property
    def place(self) -> str:
        """The place in the plan, such as `run 1, trial 3`. Empty before the first phase."""
        title = self._phase.title if self._phase else ""
        return f"{title}, trial {self._trial}" if self._trial else title

    def check(self, yielded: object) -> Step:
        """A copy of the step in plain Python values, or BadInput."""
        self.usable = None
        if isinstance(yielded, GeneratorType):
            raise BadInput(f"the plan yields {yielded.__name__}().", "Write `yield from` there.")
        if not isinstance(yielded, Step):
            raise BadInput(f"the plan yields {yielded!r:.80}, which is no step.", _MANUAL)
        step = (
            Ready(_in_plain(yielded.output)) if isinstance(yielded, Ready) else _in_plain(yielded)
        )
        if isinstance(step, Phase):
            self._enter(step)
        elif self._phase is None:
            raise BadInput("this step comes before any phase.", "Yield a Phase or a Run first.")
        elif isinstance(step, Trial):
            if not step.number or step.number <= self._trial:
                raise BadInput(f"the next trial is {step.number}.", "Number the trials upward.")
            self._trial = step.number
        else:
            self.usable = None if isinstance(step, Until) and not step.timeout_s else step
            self._check_in_phase(step)
        return step

    def _check_in_phase(self, step: Step) -> None:
        if isinstance(output := step.output if isinstance(step, Ready) else step, Deliver):
            self._check_dose(output)
        elif isinstance(output, Output) and output.gated:
            if isinstance(step, Ready) and isinstance(output, Stimulate):
                self._stimulators.add(output.name)
            self._require_trial(output.noun)
        elif isinstance(step, Play):
            if self._sounds is not None and step.sound not in self._sounds:
                raise BadInput(
                    f"there is no sound {step.sound!r}.", "Return it from the sounds function."
                )
        elif isinstance(step, Listen | Collect):
            if isinstance(step, Collect) and not self._listening:
                raise BadInput("Collect has nothing to collect.", "Yield a Listen first.")
            self._listening = isinstance(step, Listen)
        elif isinstance(step, Screen):
            self._check_screen(step)
        if self._pictures is not None and isinstance(step, Screen | Preload):
            for picture in (one for scene in step.scenes for one in scene.find(Picture)):
                if picture.name not in self._pictures:
                    raise BadInput(
                        f"there is no picture {picture.name!r}.",
                        "Return it from the stimuli function.",
                    )

    def _enter(self, phase: Phase) -> None:
        self._phase, self._trial, self._listening = phase, 0, False
        self._event = ShownEvent()
        if not re.fullmatch(r"[A-Za-z0-9]{1,32}", phase.name):
            raise BadInput("a phase's name goes into file names.", "Use only letters and digits.")
        # Runs share one folder, where only the number tells their files apart.
        files = ("" if isinstance(phase, Run) else phase.name.lower(), phase.number)
        if files in self._files:
            raise BadInput(
                "an earlier phase would be exported to the same files.", "Give each its own number."
            )
        self._files.add(files)
        if len(self._files) > MOST_PHASES:
            raise BadInput(f"the plan has over {MOST_PHASES} phases.", "Make them trials of one.")
        if isinstance(phase, Run) and phase.tr_s is not None and not 0.1 <= phase.tr_s <= 10:
            raise BadInput(f"tr_s is {phase.tr_s}.", "Give it in seconds, from 0.1 to 10.")

    def _check_screen(self, step: Screen) -> None:
        self._check_event(step)
        check_signals(step, self._phase)
        if lasts_s(step) is None and not timeout_of(step):
            if isinstance(step, Ask | Slide) and step.stay:
                raise BadInput("this screen would stay for ever.", "Give it a timeout_s.")
            phase = self._phase
            if isinstance(phase, Run) and phase.tr_s and not phase.longest_s:
                raise BadInput("the scanner cannot wait for ever.", "Give it a timeout_s.")
        if isinstance(step, Ask | Slide) and step.stay and not step.timeout_s:
            raise BadInput("this screen would stay for 0 s.", "Give it a timeout_s above 0.")
        if isinstance(step, Ask) and step.then and not step.stay:
            raise BadInput("the press ends this Ask before `then` can show.", "Add stay=True.")
        if isinstance(step, Ask | Count) and (stray := step.then.keys() - set(step.keys)):
            raise BadInput(f"`then` has a scene for key {min(stray)}.", "Add that to the keys.")

    def _check_event(self, step: Screen) -> None:
        name = event_name(step)
        if not self._event.runs_on(step.first_scene, self._trial, name, step.continues):
            self._holds = bool(name) and step.hold_marker
            if step.continues and (step.event or step.marker):
                raise BadInput(
                    "there is no event to continue, and this one would get no row.",
                    "Take continues=True off an event's first screen.",
                )
        if step.hold_marker and not self._holds:
            raise BadInput(
                "this screen has no marker to hold.",
                "Give it an event or a marker, or put hold_marker on its event's first screen.",
            )

    def _check_dose(self, dose: Deliver) -> None:
        if not (dose.volume_ml > 0 and dose.rate_ml_min > 0 and dose.duration_s < math.inf):
            self.usable = None
            raise BadInput(
                f"a dose is {dose.volume_ml:g} ml at {dose.rate_ml_min:g} ml/min.",
                "Give a volume and a rate above 0.",
            )
        self._require_trial("dose")
        if dose.liquid.lower() in self._stimulators:
            raise BadInput(
                f"a Ready of {dose.liquid} has no volume, so it prepares a stimulator.",
                f'Write Ready("{dose.liquid}", {dose.volume_ml:g}).',
            )

    def _require_trial(self, what: str) -> None:
        if not self._trial:  # a phase's opening is shown again whenever it resumes
            raise BadInput(
                f"a {what} outside any trial would come again on resuming.", "Yield a Trial first."
            )


def _in_plain(step: AnyStep) -> AnyStep:
    given = vars(step).items()
    plain: dict[str, Any] = {k: _FIELDS[k](k, value) for k, value in given if k in _FIELDS}
    return replace(step, **plain)


def _plain(value: Any) -> Any:
    """The str, int or float that a bool, an enum's member or a NumPy scalar stands for."""
    if value is None or type(value) in (str, int, float):
        return value
    if isinstance(value, Enum):
        return _plain(value.value)
    if isinstance(value, numbers.Integral | np.bool_):
        return int(value)
    if isinstance(value, np.floating):
        return float(str(value))  # so that a float32's 0.1 stays 0.1
    if isinstance(value, numbers.Real):
        return float(value)
    return str(value) if isinstance(value, str) else value


def _wrong_kind(name: str, value: object, wanted: str) -> BadInput:
    return BadInput(f"{name} is {value!r:.40}, which is of the wrong kind.", f"Give {wanted}.")


def text(name: str, value: object) -> str:
    """The value as a str that can be stored."""
    # Half of a surrogate pair, as from an undecodable file name, has no UTF-8.
    if type(plain := _plain(value)) is not str or re.search("[\ud800-\udfff]", plain):
        raise _wrong_kind(name, value, "text")
    return plain


def _amount(name: str, value: object) -> float:
    if type(plain := _plain(value)) not in (int, float):
        raise _wrong_kind(name, value, "a number")
    if not 0 <= plain < _LARGEST_INT:
        what = f"a step of {plain} s" if name == "duration_s" else f"{name} = {plain}"
        raise BadInput(f"the plan has {what}.", "Give a finite number that is not negative.")
    return plain  # type: ignore[no-any-return]


def _timeout(name: str, value: object) -> float | None:
    endless = isinstance(value, float) and value == math.inf
    return None if value is None or endless else _amount(name, value)


def _is_count(plain: Any) -> bool:
    return type(plain) in (int, float) and 0 < plain < _LARGEST_INT and plain % 1 == 0


def _count(name: str, value: object) -> int:
    if not _is_count(plain := _plain(value)):
        raise BadInput(f"{value!r:.40} numbers nothing.", "Count in whole numbers, from 1.")
    return int(plain)


def _marker(name: str, value: object) -> int:
    if not (_is_count(plain := _plain(value)) and plain <= 255):
        raise BadInput(f"{value!r:.40} is no marker code.", "Give a whole number from 1 to 255.")
    return int(plain)


def _flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise _wrong_kind(name, value, "True or False")
    return bool(value)


def _keys(name: str, value: Any) -> tuple[int, ...]:
    listed = value.tolist() if isinstance(value, np.ndarray) else value
    if not (isinstance(listed, Sequence) and listed):
        raise BadInput(f"the plan waits for the keys {value!r:.40}.", "Give a tuple, such as (1,).")
    if not all(_is_count(_plain(key)) for key in listed):
        raise _wrong_kind(name, value, "button numbers from 1, such as (1, 2)")
    return tuple(int(_plain(key)) for key in listed)


def _columns(name: str, value: object) -> dict[str, Cell]:
    if not isinstance(value, Mapping):
        raise _wrong_kind(name, value, "a dict")
    return {_heading(str(_plain(key))): _cell(key, cell) for key, cell in value.items()}


@functools.lru_cache(1024)
def _heading(name: str) -> str:
    if not re.fullmatch(r"\w+", name) or name in _OURS:
        raise BadInput(f"{name!r} cannot be a column of yours.", "Choose another plain name.")
    return name


def _cell(name: object, value: object) -> Cell:
    plain = _plain(value)
    if plain is None or (type(plain) is float and math.isnan(plain)):
        return None
    if type(plain) is int and abs(plain) <= _LARGEST_INT:
        return plain
    if type(plain) is float and math.isfinite(plain):
        return plain
    if type(plain) is str:
        return text(str(name), plain)
    raise BadInput(
        f"the column {name} is {value!r:.40}.", "Make it text, a finite number, a bool or None."
    )


def _scene(name: str, value: object) -> Scene:
    try:  # what cannot go into the journal and come back cannot be drawn either
        if not isinstance(value, Scene):
            raise TypeError(f"{value!r:.40} is no scene")
        return _decoded(msgspec.json.encode(value, enc_hook=_in_scene))
    except (TypeError, ValueError, msgspec.MsgspecError) as error:
        raise BadInput(
            f"a scene cannot be drawn ({error}).",
            "Build it from items, with str for their texts and numbers for their sizes.",
        ) from None


def _in_scene(value: object) -> object:
    if isinstance(value, np.bool_ | np.ndarray):
        return value.tolist()
    if (plain := _plain(value)) is value:
        raise TypeError(f"it holds {value!r:.40}")
    return plain


@functools.lru_cache(1024)
def _decoded(encoded: bytes) -> Scene:
    scene = msgspec.json.decode(encoded, type=Scene)
    ImageColor.getrgb(scene.background)
    for item in scene.items:
        ImageColor.getrgb(getattr(item, "colour", "red"))
        largest = _LARGEST_DEG if item.degrees else _LARGEST_HEIGHTS
        for side in ("size", "width", "height"):
            if not 0 <= (length := getattr(item, side, 0)) <= largest:
                unit = "degrees" if item.degrees else "screen heights"
                raise ValueError(f"a {type(item).__name__}'s {side} is {length:g} {unit}")
        if isinstance(item, Scale) and (len(item.labels) == 1 or not item.width):
            raise ValueError("a scale needs a width, and at least two labels, or none for a line")
    return scene


def _targets(name: str, value: Any) -> Item | tuple[Item, ...]:
    listed = value if isinstance(value, list | tuple) else [value]
    if not (listed and all(isinstance(one, Item) for one in listed)):
        raise _wrong_kind(name, value, "a Scale, or the pictures that can be clicked")
    items = _scene(name, Scene(tuple(listed))).items
    return items[0] if isinstance(value, Item) else items


def _slider(name: str, value: Slider) -> Slider:
    scale = _targets("scale", value.scale)
    return msgspec.structs.replace(value, scale=scale, confirms=_flag("confirm", value.confirms))


def _then(name: str, value: object) -> dict[int, Scene]:
    if not isinstance(value, Mapping):
        raise _wrong_kind(name, value, "a dict of scenes by key, such as {1: scene}")
    return {_count(name, key): _scene(name, as_scene(scene)) for key, scene in value.items()}


_Check = Callable[[str, Any], object]


def _optional(check: _Check) -> _Check:
    return lambda name, value: None if value is None else check(name, value)


_FIELDS: dict[str, _Check] = {  # by their name, in whichever step
    **dict.fromkeys(("name", "liquid", "sound"), text),
    **dict.fromkeys(("duration_s", "typical_s", "volume_ml", "rate_ml_min", "interval_s"), _amount),
    **dict.fromkeys(("tr_s", "longest_s"), _optional(_amount)),
    "brief": lambda name, value: text(name, value or ""),
    "event": _optional(text),
    "number": _optional(_count),
    "trial": _count,
    "pulses": _count,
    "marker": _optional(_marker),
    **dict.fromkeys(("wait", "stay", "continues", "hold_marker"), _flag),
    "then": _then,
    "then_s": _amount,
    "slider": _slider,
    "conditions": plain_conditions,
    "signal": lambda name, value: text(name, value).lower(),
    "timeout_s": _timeout,
    "keys": _keys,
    "expected": lambda name, value: int(plain) if _is_count(plain := _plain(value)) else None,
    "columns": _columns,
    "scene": _scene,
    "scale": _targets,
}
