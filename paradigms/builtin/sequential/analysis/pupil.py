"""The pupil's response to a CSd that predicts juice, against one that predicts neutral liquid."""

from dataclasses import replace

import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.pupil.epochs import PupilMethod
from paradigms.analysis.pupil.responses import RESPONSE, measure
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.reading.rows import FILE
from paradigms.analysis.results import Results
from paradigms.analysis.stats.conditions import difference
from paradigms.builtin.sequential.analysis import liquids
from paradigms.builtin.sequential.analysis.trials import OUTCOMES, has_cue, read_events, trials_of

PUPIL_EFFECT = "Pupil (%), CSd+ minus CSd-"
_COLUMNS = ["subject", "run", "trial", "role", "location", "predicted", "oddball"]


def analyze(dataset: Dataset, method: PupilMethod | None = None) -> Results:
    notes: list[str] = []
    trials = _trials(dataset, notes)
    labels = liquids.cue_labels(trials["predicted"])
    responses = measure(dataset, trials, "predicted", method or PupilMethod(), "CSd", notes)
    results = responses.results(trials[_COLUMNS], "predicted", labels, "CSd")
    table = results.tables["trials"]
    findings = difference(PUPIL_EFFECT, table, RESPONSE, "predicted", OUTCOMES)
    findings += liquids.across_liquids("Pupil (%)", table, RESPONSE, "predicted", notes)
    return replace(results, findings=findings, notes=notes)


def _trials(dataset: Dataset, notes: list[str]) -> pd.DataFrame:
    runs = []
    for subject in dataset.subjects:
        parts = [path for path in dataset.before_breaks(subject) if has_cue(path)]
        notes += dataset.unfinished_note(subject, used=len(parts))
        scans = [(dataset.run_of(path) or 1, path) for path in parts]
        for run, path in sorted([*scans, *dataset.events(subject).items()], key=lambda one: one[0]):
            own = trials_of(read_events(path)).dropna(subset="predicted")
            runs.append(own.assign(subject=subject, run=run, **{FILE: str(path)}))
    if not runs:
        raise BadInput(f"{dataset.root} has no finished run.", "Finish one, or export it again.")
    trials = pd.concat(runs, ignore_index=True)
    until_proximal_s = trials["proximal_onset"] - trials["onset"]
    return trials.assign(length_s=until_proximal_s.fillna(trials["duration"]))
