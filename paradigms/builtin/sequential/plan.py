"""The visit, in the order of the paper's methods."""

import math
import random
from collections.abc import Mapping

from devices.display.scene import Picture
from paradigms.analysis.learning.task import Learning
from paradigms.builtin.sequential import wording
from paradigms.builtin.sequential.design import (
    JUICE,
    Conditioning,
    assign_roles,
    conditioned,
    design_run,
    outcomes,
    successors,
)
from paradigms.builtin.sequential.knowledge import knowledge_test
from paradigms.builtin.sequential.participant import Learner
from paradigms.builtin.sequential.ratings import (
    choose_juice,
    explain_scales,
    label_roles,
    rate_appetite,
    rate_expectancy,
    rate_pictures,
)
from paradigms.builtin.sequential.revaluation import ALONE, PROBE, revalue_and_probe
from paradigms.builtin.sequential.screens import CROSS, drink
from paradigms.builtin.sequential.settings import SMOKE, Sequential
from paradigms.builtin.sequential.stimuli import cue_names, stimuli
from paradigms.plan.overview import Assigned, Overview, Response
from paradigms.plan.paradigm import Paradigm, Subject
from paradigms.plan.screens import BLANK, instruct
from paradigms.plan.steps import LookBack, Phase, Plan, Run, Show, Trial


def visit(settings: Sequential, subject: Subject) -> Plan:
    juice, brief = JUICE, ""
    if settings.tasting != "none":
        juice = yield from choose_juice(settings, subject)
    if settings.tasting == "hand":  # said up to the first run, as any phase may be left out
        brief = f"This visit's juice is {juice}. The juice line must hold it, and be primed."
    juice_line = juice if settings.tasting == "lines" else JUICE

    baseline = dict.fromkeys(cue_names(settings), 0)
    if settings.ratings:
        yield Phase("baseline", brief=brief)
        baseline = yield from rate_pictures(settings, subject, after_run=0)
    roles = assign_roles(baseline, settings.runs, subject.rng("roles"))
    if settings.ratings:
        yield from label_roles(baseline, roles, _to_come(settings, subject, after_run=0))
    if settings.instructions:
        yield Phase("instructions", brief=brief)
        task = wording.TASK_WITH_RATINGS if settings.expectancy else wording.TASK
        yield from instruct(task(runs=settings.runs))
        explained = settings.ratings or settings.tasting != "none"
        if (settings.expectancy or settings.revaluation) and not explained:
            yield from explain_scales()

    for run in range(1, settings.runs + 1):
        if settings.ratings:
            yield from rate_appetite(settings, subject, run, juice)
        yield Run("run", run, brief if run == 1 else "", settings.tr_s)
        yield Show(BLANK, settings.lead_in_s)
        rng = subject.rng(f"expectancy {run}")
        for trial in design_run(settings, subject, run):
            yield from present(trial, settings, roles, juice_line, rng)
        yield Show(BLANK, settings.lead_out_s)
        if settings.ratings:
            yield Phase("ratings", run)
            learned = conditioned(settings, subject, (yield LookBack()), run)
            meaning = _to_come(settings, subject, run) | learned
            ratings = yield from rate_pictures(settings, subject, after_run=run)
            yield from label_roles(ratings, roles, meaning)

    if settings.ratings and settings.final_appetite:
        yield from rate_appetite(settings, subject, settings.runs + 1, juice)
    if settings.revaluation:
        yield from revalue_and_probe(settings, subject, roles, juice_line)
    if settings.knowledge_test:
        yield from knowledge_test(settings, subject, roles)


def _to_come(settings: Sequential, subject: Subject, after_run: int) -> dict[str, str]:
    """The liquids of the cues that later runs bring. X and Y have no fixed one."""
    later = range(after_run + 1, settings.runs + 1)
    cues = [cue for run in later for cue in (*successors(run), "S", "T")]
    planned = outcomes(settings, subject, settings.runs)
    return {cue: planned[cue] for cue in cues}


def present(
    trial: Conditioning,
    settings: Sequential,
    roles: Mapping[str, str],
    juice: str,
    rng: random.Random,
) -> Plan:
    def cue(role: str, place: int, duration_s: float, event: str) -> Show:
        angle = math.tau * place / settings.places  # clockwise from the top
        x, y = (round(settings.ring_radius * axis(angle), 4) for axis in (math.sin, math.cos))
        picture = Picture(roles[role], settings.cue_size, x=x, y=y)
        return Show(CROSS + picture, duration_s, event, {"role": role, "location": place})

    yield Trial(trial.number, {"outcome": trial.outcome, "oddball": int(trial.oddball)})
    yield Show(CROSS, settings.fixation_s, event="fixation")
    yield cue(trial.distal, trial.distal_place, trial.distal_s, event="csd")
    if settings.expectancy:
        picture = roles[trial.distal]
        yield from rate_expectancy(settings, trial.number, picture, juice, rng, "expectancy")
    yield cue(trial.proximal, trial.proximal_place, trial.proximal_s, event="csp")
    yield from drink(settings, juice if trial.outcome == JUICE else trial.outcome)
    yield Show(BLANK, trial.iti_s)


OVERVIEW = Overview(
    assigned=[Assigned("stim_file", by="role"), Assigned("outcome", by="role", phase="baseline")],
    responses=[
        Response("rating", by="outcome", phase="ratings"),
        Response("correct", by="question", phase="knowledge"),
    ],
    names={"rating": "liking"},
)
PARADIGM = Paradigm(
    "sequential",
    Sequential,
    visit,
    stimuli,
    Learner,
    wording.COLUMNS,
    presets={"smoke": SMOKE},
    methods=wording.methods,
    takes_empty_answers=True,
    analyses={
        "behaviour": "paradigms.builtin.sequential.analysis.behaviour:analyze",
        "pupil": "paradigms.builtin.sequential.analysis.pupil:analyze",
    },
    learning=Learning(
        "role",
        f"outcome={JUICE}",
        "expectancy",
        then="csp:role",
        event=("csd", ALONE, PROBE),
        probe=PROBE,
        new_cues_each_session=True,
    ),
    fixed_settings=["first_juice_cue"],
    factors=["first_juice_cue", "final_appetite"],
    former_settings={"final_appetite": False, "expectancy": False, "revaluation": False},
    texts=wording.TEXTS,
    liquid_names=wording.liquid_names,
    overview=OVERVIEW,
)
