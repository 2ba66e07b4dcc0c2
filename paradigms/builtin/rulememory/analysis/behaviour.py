"""`pavctl analyze behaviour` for rulememory: speed and errors by position and run."""

import pandas as pd

from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.results import Results
from paradigms.builtin.rulememory.analysis.practice import practice_effects
from paradigms.builtin.rulememory.analysis.trials import labelled, read_trials, run_tables


def analyze(dataset: Dataset) -> Results:
    files, notes = run_tables(dataset)
    trials = pd.concat([labelled(name, read_trials(paths)) for name, paths in files.items()])
    measures = {"rt_s": ("usable_rt_s", "mean"), "error_rate": ("error", "mean")}
    people = trials.groupby("participant", as_index=False).agg(trials=("cue", "size"), **measures)
    cells = trials.groupby(["participant", "run", "position"], as_index=False).agg(**measures)
    return Results(
        summary={"participants": people.to_dict("records")},
        findings=practice_effects(trials.reset_index(drop=True)),
        tables={"participants": people, "position_by_run": cells},
        shown=["participants"],
        notes=[*notes, "For the models of rule and memory, run `pavctl analyze strategy`."],
    )
