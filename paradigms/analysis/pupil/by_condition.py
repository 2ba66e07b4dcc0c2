"""The pupil's response to any events, by any columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.pupil.epochs import PupilMethod
from paradigms.analysis.pupil.responses import RESPONSE, measure
from paradigms.analysis.reading import rows
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.results import Results
from paradigms.analysis.stats.conditions import CONDITION, compare

_TOGETHER_S = 0.1  # events this close, such as a picture and its sound, are one to the pupil


def analyze(
    dataset: Dataset,
    events: Sequence[str],
    by: Sequence[str],
    filters: Sequence[str],
    cut: bool,
    method: PupilMethod,
) -> Results:
    notes: list[str] = []
    every = rows.event_rows(dataset, notes)
    if not events:
        raise BadInput("No event is named.", f"Give --event NAME. {what_there_is(every)}")
    every = every[every["onset"] != ""]
    title = " or ".join(events)
    if len(events) > 1:  # so that the levels come in the order in which they were named
        by, filters = by or ["trial_type"], [f"trial_type={','.join(events)}", *filters]
    chosen = rows.of_events(every, events)
    chosen, design = rows.in_conditions(chosen, by, filters, f"the {title} events", notes)
    notes += rows.absence_notes(dataset, chosen)

    onsets_s = rows.numbers(every, "onset")
    lengths_s = onsets_s.groupby(every[rows.FILE]).transform(_until_next_s) if cut else np.inf
    known = [name for name in ("session", "trial", "trial_type") if name in chosen]
    table = chosen.reindex(columns=list(dict.fromkeys(["subject", "run", *known, *design.columns])))
    # A paradigm's own column may be called "condition" too.
    condition = CONDITION if CONDITION not in design.columns else f"{CONDITION}_name"
    table = table.fillna("").assign(onset=onsets_s, **{condition: design.condition_of(chosen)})
    trials = table.assign(length_s=lengths_s, **{rows.FILE: chosen[rows.FILE]})
    responses = measure(dataset, trials, condition, method, title, notes)

    start_s, end_s = responses.times_s[responses.window][[0, -1]]
    note = f"The window is {start_s:g} to {end_s:g} s."
    if early := int((trials["length_s"] < end_s - _TOGETHER_S).sum()):
        note += f" In {early} of {len(trials)} trials the next event ends it; --no-cut goes on."
    present = set(table[condition])
    labels = {name: name for name in design.names() if name in present}
    results = responses.results(table.replace("", np.nan), condition, labels, title)
    findings = compare("Pupil (%)", results.tables["trials"], RESPONSE, design, notes)
    return replace(results, findings=findings, notes=[note, *notes])


def what_there_is(events: pd.DataFrame) -> str:
    names = rows.listed(sorted(set(events["trial_type"]) - {""}))
    return f"The events are: {names}. Their columns are: {rows.listed(rows.columns_of(events))}."


def _until_next_s(onsets_s: "pd.Series[float]") -> "pd.Series[float]":
    ordered = np.append(np.sort(onsets_s), np.inf)
    following_s = ordered[np.searchsorted(ordered, onsets_s + _TOGETHER_S)]
    return pd.Series(following_s, onsets_s.index) - onsets_s
