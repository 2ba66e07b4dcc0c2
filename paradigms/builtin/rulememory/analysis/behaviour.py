"""`pavctl analyze behaviour` for rulememory: speed and errors by position and run."""

import pandas as pd

from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.results import Finding, Results
from paradigms.builtin.rulememory.analysis.practice import practice_effects
from paradigms.builtin.rulememory.analysis.trials import labelled, read_trials, run_tables

METHODS = (
    "Each person's errors, and their response times on correct trials without outliers, were "
    "regressed on the cue's position (1 to 4), the run, and their product.",
)
DEPARTURES = (
    "People's regression weights were tested in place of a mixed model, since that test needs "
    "no estimate of how errors and slopes are distributed.",
)


def tests(trials: pd.DataFrame, as_published: bool = False) -> list[Finding]:
    """The primary question is whether the time that a late position costs shrinks with practice."""
    return [
        one.primary(one.question) if one.question == "rt_by_position_and_run" else one
        for one in practice_effects(trials, as_published)
    ]


def analyze(dataset: Dataset) -> Results:
    files, notes = run_tables(dataset)
    trials = pd.concat([labelled(name, read_trials(paths)) for name, paths in files.items()])
    measures = {"rt_s": ("usable_rt_s", "mean"), "error_rate": ("error", "mean")}
    people = trials.groupby("participant", as_index=False).agg(trials=("cue", "size"), **measures)
    cells = trials.groupby(["participant", "run", "position"], as_index=False).agg(**measures)
    return Results(
        summary={"participants": people.to_dict("records")},
        findings=tests(trials.reset_index(drop=True), dataset.as_published),
        methods=METHODS,
        departures=DEPARTURES if len(people) > 1 else (),
        tables={"participants": people, "position_by_run": cells},
        shown=["participants"],
        notes=[*notes, "For the models of rule and memory, run `pavctl analyze strategy`."],
    )
