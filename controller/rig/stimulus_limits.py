"""Whether a plan's stimuli keep to the rig's stimulators and their limits, judged on paper."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

from devices.errors import Problem
from devices.gate.doses import LATEST_S
from devices.triggers.stimulator import Stimulator
from labfiles.errors import Refused
from paradigms.walking.walk import Outline, trains_of

_NOTICE_S = 0.2  # to store the intent


def stimulus_problems(
    phases: Sequence[Outline], stimulators: Mapping[str, Stimulator]
) -> Iterator[Problem]:
    for name, steps in trains_of(phases).items():
        if not (stimulator := stimulators.get(name)):
            cause = f"The protocol triggers the stimulator {name}."
            yield Problem("", cause, f"Add [stimulators.{name}] to the rig.")
            continue
        try:
            for step in (*steps, *(one for p in phases for one in p.spare_trains)):
                if step.name == name:
                    stimulator.check_train(name, step.pulses, step.interval_s)
        except Refused as refusal:
            yield Problem("", refusal.cause, refusal.remedy)
        if len(steps) > stimulator.max_per_visit:
            cause = (
                f"The visit needs {len(steps)} stimuli, and the rig's limit is "
                f"{stimulator.max_per_visit} (stimulators.{name}.max_per_visit)."
            )
            yield Problem("", cause, "Give fewer.")
        yield from _spacing_problems(phases, name, stimulator)
    yield from itertools.islice(_overlaps(phases, stimulators), 1)
    for hurried in (phase for phase in phases if phase.train_notice_s < _NOTICE_S - 1e-9):
        place = hurried.titled(hurried.tightest["train_notice_s"])
        cause = (
            f"In {place}, a stimulus comes {hurried.train_notice_s:g} s after the start "
            "or an answer."
        )
        remedy = (
            f"Allow {_NOTICE_S:g} s, to put its intent on the disk. Or prepare it before the "
            "question, with Ready(Stimulate(…))."
        )
        yield Problem("", cause, remedy)


def _spacing_problems(
    phases: Sequence[Outline], name: str, stimulator: Stimulator
) -> Iterator[Problem]:
    least_s = stimulator.spacing_s + LATEST_S
    for phase in phases:
        own = [(onset_s, step) for onset_s, step in phase.trains if step.name == name]
        for (first_s, first), (second_s, _) in itertools.pairwise(own):
            if (gap_s := second_s - first_s - first.duration_s) < least_s - 1e-9:
                cause = (
                    f"In {phase.place(second_s)}, two stimuli are {gap_s:.2f} s apart. The rig "
                    f"needs {least_s:.2f} s (see stimulators.{name}.spacing_s)."
                )
                yield Problem("", cause, "Lengthen the trial.")
                break


def _overlaps(
    phases: Sequence[Outline], stimulators: Mapping[str, Stimulator]
) -> Iterator[Problem]:
    """A port carries one pulse at a time."""
    for phase in phases:
        busy_until: dict[str, tuple[float, str]] = {}
        for onset_s, step in phase.trains:
            if one := stimulators.get(step.name):
                until_s, user = busy_until.get(one.port, (-math.inf, step.name))
                if onset_s < until_s and user != step.name:
                    place = phase.place(onset_s)
                    cause = f"In {place}, {user} and {step.name} overlap, and share a port."
                    yield Problem("", cause, "Leave time between them, or give each its own port.")
                end_s = onset_s + step.duration_s + one.width_ms / 1000 + LATEST_S
                busy_until[one.port] = (end_s, step.name)
