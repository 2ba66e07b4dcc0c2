"""The pupil's response to a CSd that predicts juice, against one that predicts neutral liquid."""

from dataclasses import replace

import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.pupil.epochs import PupilMethod
from paradigms.analysis.pupil.recordings import recorded
from paradigms.analysis.pupil.report import RESPONSE, WINDOW_MEAN, results_of
from paradigms.analysis.pupil.responses import measure
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.reading.rows import FILE
from paradigms.analysis.results import Results
from paradigms.analysis.stats.conditions import Design
from paradigms.analysis.stats.contrasts import Contrasts, methods_of
from paradigms.builtin.sequential.analysis import liquids
from paradigms.builtin.sequential.analysis.trials import OUTCOMES, has_cue, read_events, trials_of

PUPIL_EFFECT = "Pupil (%), CSd+ minus CSd-"
DEPARTURES = (
    "Pauli et al. (2019) tested single trials with a mixed model that has only a random intercept. "
    "That finds false effects where people differ, so each person's difference was tested instead.",
)
_COLUMNS = ["subject", "run", "trial", "role", "location", "predicted", "oddball"]


def analyze(dataset: Dataset, method: PupilMethod | None = None) -> Results:
    notes: list[str] = []
    trials, events = _trials(dataset, notes)
    labels = liquids.cue_labels(trials["predicted"])
    eyes = recorded(dataset, trials, notes)
    found = measure(eyes, trials, method or PupilMethod(), notes, ["predicted"], events)
    results = results_of(found, trials[_COLUMNS], "predicted", labels, "CSd")
    table, design = results.tables["trials"], Design({"predicted": OUTCOMES})
    findings = Contrasts(RESPONSE, design, notes).difference(PUPIL_EFFECT, table)
    if dataset.as_published:
        findings += Contrasts(WINDOW_MEAN, design, notes, True).difference(PUPIL_EFFECT, table)[1:]
    findings += liquids.across_liquids("Pupil (%)", table, RESPONSE, "predicted", notes)
    methods = [*results.methods, *methods_of(table, findings)]
    departures = DEPARTURES if table["subject"].nunique() > 1 else ()
    return replace(results, findings=findings, notes=notes, methods=methods, departures=departures)


def _trials(dataset: Dataset, notes: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One row for each trial, and one for each event."""
    runs, events = [], []
    for subject in dataset.subjects:
        parts = [path for path in dataset.before_breaks(subject) if has_cue(path)]
        notes += dataset.unfinished_note(subject, used=len(parts))
        scans = [(dataset.run_of(path) or 1, path) for path in parts]
        for run, path in sorted([*scans, *dataset.events(subject).items()], key=lambda one: one[0]):
            events.append(read_events(path).assign(**{FILE: str(path)}))
            own = trials_of(events[-1]).dropna(subset="predicted")
            runs.append(own.assign(subject=subject, run=run))
    if not runs:
        raise BadInput(f"{dataset.root} has no finished run.", "Finish one, or export it again.")
    trials = pd.concat(runs, ignore_index=True)
    until_proximal_s = trials["proximal_onset"] - trials["onset"]
    trials["length_s"] = until_proximal_s.fillna(trials["duration"])
    return trials, pd.concat(events, ignore_index=True)
