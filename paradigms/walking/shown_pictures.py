"""Which of a paradigm's pictures one visit can show."""

import functools
import random
import re
from collections.abc import Collection

from devices.display.scene import Picture
from labfiles.errors import BadInput
from paradigms.loading.catalogue import Protocol
from paradigms.plan.paradigm import Subject
from paradigms.plan.steps import LookBack, Plan, Preload, Question, Screen
from paradigms.walking.answers import StubbornAnswers, Way, by_chance, nth_key, silent, typical
from paradigms.walking.cursor import Answers, Cursor


def pictures_for(protocol: Protocol, subject: Subject, offered: Collection[str]) -> set[str]:
    """All that are `offered`, unless every way of answering shows the same ones.

    A rare branch may escape the walks, so any that the paradigm or its lists name are kept too.
    """
    names = set(map(str, offered))
    if protocol.pictures is None and not protocol.files.contents:  # a built-in design needs all
        return names
    shown, branches = pictures_reached(protocol.plan(subject), {}, typical)
    if shown >= names or not branches:
        return shown & names
    ways: list[Way] = [silent, *(functools.partial(nth_key, index) for index in range(4))]
    ways += [functools.partial(by_chance, random.Random(seed)) for seed in range(5)]
    try:
        if any(pictures_reached(protocol.plan(subject), {}, way)[0] != shown for way in ways):
            return names
    except BadInput:  # a slip hides what would follow it
        return names
    named = re.findall(r"""["']([\w-]+)["']""", protocol.code or "")
    named += [word for text in protocol.files.texts() for word in re.findall(r"[\w-]+", text)]
    return names & {*shown, *named}


def pictures_reached(plan: Plan, answers: Answers, way: Way = typical) -> tuple[set[str], bool]:
    """The pictures that the plan shows, and whether it can branch.

    It gets the `answers` that were given, and others in that `way`.
    """
    shown, branches, stand_in = set[str](), False, StubbornAnswers(way)
    for step in (cursor := Cursor(plan)):
        branches |= isinstance(step, Question | LookBack)
        if isinstance(step, Screen | Preload):
            shown.update(one.name for scene in step.scenes for one in scene.find(Picture))
        if cursor.options:
            given = cursor.answer_in(answers)
            cursor.answer = stand_in(cursor.options) if given is None else given
    return shown, branches
