"""What a fit could tell of a study that is only planned."""

from collections.abc import Iterable, Mapping
from math import atanh
from typing import Any

import numpy as np
import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.learning.experience import learning_models
from paradigms.analysis.learning.fit import GridModel
from paradigms.analysis.learning.readout import Readout
from paradigms.analysis.learning.recovery import Recovery, recover
from paradigms.analysis.learning.task import Learning
from paradigms.analysis.learning.trials import trials_of
from paradigms.analysis.reading import lived
from paradigms.analysis.reading.cells import Cells
from paradigms.analysis.reading.lived import BROKE_OFF, COUNTS, TRIAL
from paradigms.analysis.reading.rows import FILE
from paradigms.plan.steps import Phase, Record, Timed, Trial, event_name
from paradigms.walking.walk import Walked

RATINGS_R, PUPIL_R = 0.8, 0.2


def planned_recovery(
    walks: Mapping[str, Iterable[Walked]], task: Learning, readout_r: float | None = None
) -> tuple[Recovery, float]:
    """The models' recovery from each person's walk, and the correlation of response and value.

    By default that is one like ratings' if most trials have the task's column, else the pupil's.
    """
    trials = trials_of(planned_events(walks), task, [])
    answered = pd.Series(False, trials.table.index)
    if task.column and (key := Cells.parse(task.column).column) in trials.events:
        asked = trials.events[TRIAL][trials.events[f"_has_{key}"] != ""]
        answered = pd.Series(trials.table.index.isin(asked), trials.table.index)
    rated = answered.mean() >= 0.5
    readout_r = readout_r or (RATINGS_R if rated else PUPIL_R)
    rng, readouts = np.random.default_rng(0), []
    for own in trials.people().values():
        stand_ins = np.where(answered[own.index] | (not rated), rng.normal(size=len(own)), np.nan)
        readouts.append(Readout(trials.experience(own), stand_ins, 0.0))
    if not all(one.can_be_fitted for one in readouts):
        raise BadInput("The protocol has too few trials to fit a model to.", "Add trials.")
    names = learning_models([one.experience for one in readouts])
    models = [GridModel(name, readouts) for name in names]
    populations = {model.name: model.usual_populations() for model in models}
    return recover(models, populations, np.full(len(readouts), atanh(readout_r)), rng), readout_r


def planned_events(walks: Mapping[str, Iterable[Walked]]) -> pd.DataFrame:
    """The events that `lived_events` would give, had all gone as planned.

    A record's column may be empty only for want of a person, so `_has_NAME` says that it is there.
    """
    records: list[dict[str, Any]] = []
    for subject, walked in walks.items():
        scan: dict[str, Any] = {}
        trial: dict[str, Any] = {}
        for onset_s, duration_s, step in walked:
            if isinstance(step, Phase):
                scan, trial = {"subject": subject, FILE: f"{subject} {step.title}"}, {}
            elif isinstance(step, Trial):
                trial = {"trial": step.number, **step.columns}
            elif isinstance(step, Record) and step.trial == trial.get("trial"):
                there = {f"_has_{name}": 1 for name in step.columns}
                records.append({**step.columns, **there, "trial": step.trial, **scan})
            elif isinstance(step, Timed) and (event := event_name(step)):
                row = {"onset": onset_s, "duration": duration_s, "trial_type": event}
                records.append({**trial, **step.columns, **row, **scan})
    texts = [{key: "" if one is None else str(one) for key, one in row.items()} for row in records]
    table = pd.DataFrame(texts).fillna("").assign(**{COUNTS: True, BROKE_OFF: False})
    return lived.numbered(table)
