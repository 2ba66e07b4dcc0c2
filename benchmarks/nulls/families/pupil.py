"""`analyze pupil`, on recordings with blinks and half blinks, and a strong US after one cue."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.nulls.registry import Family, Scenario
from paradigms.analysis.findings import Finding
from paradigms.analysis.pupil.epochs import PupilMethod
from paradigms.analysis.pupil.recordings import EyeInRun
from paradigms.analysis.pupil.responses import measure
from paradigms.analysis.pupil.trace import Recording
from paradigms.analysis.reading.dataset import open_dataset
from paradigms.analysis.reading.rows import FILE
from paradigms.analysis.stats.conditions import Design
from paradigms.analysis.stats.contrasts import Contrasts
from paradigms.analysis.supplied import named_paradigm, run_supplied
from paradigms.plan.orders import in_blocks
from testbed import planted_pupil as planted
from testbed import planted_study
from testbed.planted_pupil import Run, Study

_TASKS = ("sequential", "threat", "transfer")


def tested(study: Study, people: list[list[Run]], method: PupilMethod) -> list[Finding]:
    """The default preprocessing, measure and tests, without the files."""
    columns: dict[str, list[float | str]] = {}
    recorded = []
    for subject, runs in enumerate(people):
        eyes = []
        for number, run in enumerate(runs):
            rows, file = len(run.events["onset"]), f"{subject}/{number}"
            more: dict[str, list[float | str]] = {
                "subject": [str(subject)] * rows,
                FILE: [file] * rows,
            }
            for name, cells in {**run.events, **more}.items():
                columns.setdefault(name, []).extend(cells)
            seen = np.isfinite(run.samples[:, 0])
            recording = Recording(0, planted.RATE_HZ, run.samples.copy(), seen)
            eyes.append(EyeInRun(file, "eye1", recording))
        recorded.append((str(subject), eyes))
    events = pd.DataFrame(columns)
    trials = events[events["trial_type"] != "us"].assign(length_s=planted.CUE_S)
    method = replace(method, gaze_correction=bool(study.gaze_shift))  # else it has nothing to do
    sizes = measure(recorded, trials, method, [], ["trial_type"], events).sizes
    contrasts = Contrasts("size", Design({"trial_type": study.cues}), [])
    return contrasts.of("Pupil", trials.assign(size=sizes))


def group(study: Study, people: int, rng: Generator) -> list[Finding]:
    return tested(study, [planted.person(study, rng) for _ in range(people)], PupilMethod())


def printed(folder: Path) -> list[Finding]:
    rng = np.random.default_rng(0)
    for subject in "123456":
        (run,) = planted.person(Study(), rng, runs=1)
        events = pd.DataFrame(run.events)
        planted.write(folder, subject, "threat", events, run.samples)
        plus = (events["trial_type"] != "csminus").astype(int)
        cues = events.assign(reinforced=plus).replace({"csplus": "cue", "csminus": "cue"})
        planted.write(folder, subject, "transfer", cues, run.samples)
        if subject in "12":
            visit = planted_study.walk_visit(subject, runs=1, trials_per_run=10, ratings=False)
            planted_study.write_visit(folder, subject, visit)
            samples = planted_study.eye_samples(visit.events[1], rng)
            planted_study.write_eye(folder, subject, 1, samples)
    return [
        found
        for task in _TASKS
        for subjects in ([], ["1"])
        for found in run_supplied(
            named_paradigm(task), "pupil", open_dataset(folder, subjects, task)
        ).findings
    ]


_LINGERS = Study(us=(5, 1), effect_sd=0)
_THREE = Study(("a", "b", "c"), effect_sd=1.5, shape="brief", noise="smooth")
_ONE, _TWO, _MORE = ["one_person's_difference"], ["difference"], ["anova", "difference"]
_null = partial(Scenario, quick_groups=2)
_planted = partial(Scenario, groups=50, quick_groups=1)

FAMILIES = [
    Family(
        "pupil",
        ["pupil", *(f"{task} pupil" for task in _TASKS)],
        printed,
        [
            _null("people's effects differ", partial(group, _THREE, 6), _MORE),
            _null(
                "a lingering US with alternating cues",
                partial(group, replace(_LINGERS, order=in_blocks), 16),
                _TWO,
            ),
            _null("gaze differs by cue", partial(group, Study(gaze_shift=2), 6), _TWO),
            _null("a lingering US", partial(group, _LINGERS, 1), _ONE),
            _planted("slow", partial(group, Study(effect=1.5), 16), (), _TWO),
            _planted("ramp", partial(group, Study(effect=2, shape="ramp"), 16), (), _TWO),
            _planted(
                "brief", partial(group, replace(_THREE, effect=1, effect_sd=0.3), 8), (), ["anova"]
            ),
            _planted("strong", partial(group, Study(effect=6), 1), (), _ONE),
        ],
    )
]
