"""Each trial is a cue, a trace if it has one, the outcome, and a pause."""

import random

from devices.display.scene import Cross, Picture, Scale, Scene, Text
from paradigms.builtin.trials import media
from paradigms.builtin.trials.settings import Trials
from paradigms.builtin.trials.sheet import RATING_ENDS_EARLY_S, ListedTrial, read_list
from paradigms.plan.overview import Overview, Response
from paradigms.plan.paradigm import Paradigm, Subject
from paradigms.plan.screens import instruct, rate
from paradigms.plan.steps import Cell, Phase, Plan, Play, Ready, Record, Run, Show, Trial

CROSS = Scene((Cross(),))
COLUMNS = {
    "cue": "The picture or sound, as the list names it",
    "reinforced": "1 if the list has a US follow. The US's own row tells whether it came",
    "question": "What was asked",
    "rating": "The tick, from 1, or on a line the place from 0 to 1; n/a if none was given",
    "response_time": "Seconds from the scale's onset to the rating",
}


def visit(settings: Trials, subject: Subject) -> Plan:
    listed = read_list(media.list_of(settings, subject.id, subject.session), settings)
    if settings.instructions:
        yield Phase("instructions")
        yield from instruct(settings.instructions)
    for run in sorted({trial.run for trial in listed}):
        trials = [trial for trial in listed if trial.run == run]
        rng = subject.rng(f"run {run} of session {subject.session}")
        if settings.shuffle:
            rng.shuffle(trials)
        yield Run("run", run, tr_s=settings.tr_s)
        yield Show(CROSS, settings.lead_in_s)
        for number, trial in enumerate(trials, 1):
            yield from present(settings, number, trial, rng)
        yield Show(Scene(), settings.lead_out_s)


def present(settings: Trials, number: int, trial: ListedTrial, rng: random.Random) -> Plan:
    sound = Play(trial.sound.name, "us") if trial.sound else None
    outputs = [one for one in (trial.dose, sound, trial.stimulus) if one]
    about: dict[str, Cell] = {"cue": trial.cue.name, "reinforced": int(bool(outputs))}
    yield Trial(number, about | trial.columns)
    yield Record(number, about | trial.columns)
    during = bool(trial.question) and settings.rating_when == "cue"
    if trial.dose and during:
        yield Ready(trial.dose)

    if trial.cue.kind in ("sound", "made"):
        cue = CROSS
        yield Play(trial.cue.name, f"{trial.event}_sound")
    else:
        cue = Scene((Picture(trial.cue.name, settings.picture_height),))
    if during:
        rating_s = trial.cue_s - RATING_ENDS_EARLY_S
        yield from ask(settings, number, trial, cue, rating_s, trial.event, rng)
        yield Show(cue, RATING_ENDS_EARLY_S, continues=True)
    else:
        yield Show(cue, trial.cue_s, trial.event)
    if trial.trace_s:
        yield Show(CROSS, trial.trace_s, "trace")

    yield from outputs
    yield Show(CROSS, trial.outcome_s, "outcome")
    if trial.question and not during:
        yield from ask(settings, number, trial, Scene(), settings.rating_s, "rating", rng)
    if trial.iti_s:
        yield Show(CROSS, trial.iti_s, "iti")


def ask(
    settings: Trials,
    number: int,
    trial: ListedTrial,
    scene: Scene,
    duration_s: float,
    event: str,
    rng: random.Random,
) -> Plan:
    """The marker starts at a random place, so that its moves say nothing of the rating."""
    ticks = tuple(str(tick + 1) for tick in range(settings.rating_steps))
    scale = Scale(ticks, settings.rating_low, settings.rating_high, width=0.7, y=-0.27)
    question = Text(trial.question, y=0.3 if scene.items else 0)
    start = rng.randrange(len(ticks)) if ticks else rng.randint(6, 14) / 20
    value, rt_s = yield from rate(
        scene + question, scale, start, duration_s,
        stay=True, confirm=settings.rating_confirm, event=event,
    )  # fmt: skip
    rating = value + 1 if ticks and value is not None else value
    yield Record(number, {"question": trial.question, "rating": rating, "response_time": rt_s})


def methods(settings: Trials) -> str:
    order = "in a random order for each person" if settings.shuffle else "in the order of a list"
    return (
        f"Trials came {order}. Each had a cue, then a trace interval where the list gave one, the "
        "outcome, and a fixation cross. The events table gives each trial's durations and outcome."
    )


PARADIGM = Paradigm(
    "trials",
    Trials,
    visit,
    media.stimuli,
    columns=COLUMNS,
    methods=methods,
    takes_empty_answers=True,
    sounds=media.all_sounds,
    overview=Overview(responses=[Response("rating", by="cue")]),
)
