"""The phases in which the participant rates liquids, pictures and their appetite."""

import random
from collections.abc import Mapping

from devices.display.scene import Picture, Scale, Scene, Text
from paradigms.builtin.sequential import wording
from paradigms.builtin.sequential.design import JUICE, NEUTRAL
from paradigms.builtin.sequential.settings import Sequential
from paradigms.builtin.sequential.stimuli import cue_names
from paradigms.plan.paradigm import Subject
from paradigms.plan.screens import BLANK, instruct, rate
from paradigms.plan.steps import Deliver, Phase, Plan, Record, Show, Trial
from paradigms.wording.phrases import Phrase, current_wording, liquid_name

_TASTE_PROMPT_S = 3.0


def choose_juice(settings: Sequential, subject: Subject) -> Plan:
    """Taste and rate both juices and the neutral liquid. Returns the preferred juice."""
    rng = subject.rng("taste")
    juices = rng.sample(settings.juices, 2)
    by_hand = settings.tasting == "hand"
    brief = f"Have cups ready, in this order: {', '.join(juices)}, neutral liquid."
    yield Phase("taste", brief=brief if by_hand else "", chooses=(JUICE,) if by_hand else ())
    if settings.instructions:
        yield from explain_scales()
    liking = {}
    for number, liquid in enumerate((*juices, NEUTRAL), 1):
        name = liquid_name(wording.WATER if liquid == NEUTRAL else liquid)
        yield Trial(number)
        if by_hand:
            yield from instruct(wording.TASTE(liquid=name))
        else:
            yield Show(BLANK + Text(wording.TASTE(liquid=name)), _TASTE_PROMPT_S)
            yield Deliver(liquid, settings.volume_ml, settings.rate_ml_min)
            yield Show(BLANK + Text(wording.SWALLOW()), settings.swallow_s)
        question = _question(wording.LIKE_LIQUID(liquid=name))
        liking[liquid] = yield from _rate(settings, rng, number, liquid, question, wording.LIKING)
    chosen = max(juices, key=liking.__getitem__)
    if liking[juices[0]] == liking[juices[1]]:
        scale = Scale(tuple(map(liquid_name, juices)), width=0.6, y=-0.1)
        index, _ = yield from rate(_question(wording.PREFER()), scale, rng.randrange(2))
        chosen = juices[index or 0]
    for number, liquid in enumerate(liking, 1):
        yield Record(number, {"chosen": int(liquid == chosen)})
    return chosen


def rate_pictures(settings: Sequential, subject: Subject, after_run: int) -> Plan:
    """Have the pictures rated. Returns each one's rating, in the order shown."""
    rng, ratings = subject.rng(f"pictures {after_run}"), {}
    if settings.instructions:
        if after_run == 0 and settings.tasting == "none":
            yield from explain_scales()
        yield from instruct(wording.PICTURES())
    for number, name in enumerate(rng.sample(cue_names(settings), settings.fractals), 1):
        scene = Text(wording.LIKE_PICTURE(), y=0.38) + Picture(name, 0.32, y=0.12)
        yield Trial(number)
        ratings[name] = yield from _rate(settings, rng, number, name, scene, wording.LIKING)
    return ratings


def label_roles(
    ratings: Mapping[str, int], roles: Mapping[str, str], outcomes: Mapping[str, str]
) -> Plan:
    """Add the roles to a table of picture ratings. At baseline they are only known afterwards."""
    role_of = {picture: role for role, picture in roles.items()}
    for number, picture in enumerate(ratings, 1):
        role = role_of.get(picture)
        yield Record(number, {"role": role, "outcome": outcomes.get(role or "")})


def rate_appetite(settings: Sequential, subject: Subject, run: int, juice: str) -> Plan:
    """Ask for appetite and liking before that run. After the last, ask only hunger and thirst."""
    rng = subject.rng(f"appetite {run}")
    questions = (
        ("hunger", wording.HUNGER(), wording.AMOUNT),
        ("thirst", wording.THIRST(), wording.AMOUNT),
        (JUICE, wording.LIKE_LIQUID(liquid=liquid_name(juice)), wording.LIKING),
        (NEUTRAL, wording.LIKE_LIQUID(liquid=liquid_name(wording.WATER)), wording.LIKING),
    )
    yield Phase("appetite", run)
    for number, (item, text, ends) in enumerate(questions[: 2 if run > settings.runs else 4], 1):
        yield Trial(number)
        yield from _rate(settings, rng, number, item, _question(text), ends)


def rate_expectancy(
    settings: Sequential, trial: int, picture: str, juice: str, rng: random.Random, event: str
) -> Plan:
    """A rating that lasts its whole time whatever the answer, so a run keeps its length."""
    scene = Text(wording.EXPECT(), y=0.38) + Picture(picture, 0.32, y=0.12)
    scale = _scale(settings, liquid_name(wording.WATER), liquid_name(juice))
    start = rng.randrange(len(scale.labels))
    index, taken_s = yield from rate(
        scene, scale, start, settings.expectancy_s, stay=True, event=event
    )
    expectancy = None if index is None else index - settings.rating_limit
    yield Record(trial, {"expectancy": expectancy, "response_time": taken_s})


def explain_scales() -> Plan:
    text = wording.SCALES_TWO_BUTTONS if current_wording().two_buttons else wording.SCALES
    yield from instruct(text())


def _scale(settings: Sequential, low: str, high: str) -> Scale:
    values = range(-settings.rating_limit, settings.rating_limit + 1)
    labels = tuple(f"{value:+d}".replace("-", "−") if value else "0" for value in values)
    return Scale(labels, low, high, y=-0.18)


def _question(text: str) -> Scene:
    return BLANK + Text(text, y=0.12)


def _rate(
    settings: Sequential,
    rng: random.Random,
    trial: int,
    item: str,
    scene: Scene,
    ends: tuple[Phrase, Phrase],
) -> Plan:
    values = range(-settings.rating_limit, settings.rating_limit + 1)
    start = rng.randrange(len(values))
    yield Show(BLANK, settings.gap_s)
    index, taken_s = yield from rate(scene, _scale(settings, ends[0](), ends[1]()), start)
    rating = None if index is None else values[index]
    picture = {"stim_file": f"{item}.png"} if scene.find(Picture) else {}
    row = {"rating": rating, "start": values[start], "response_time": taken_s}
    yield Record(trial, {"item": item, **picture, **row})
    return rating or 0
