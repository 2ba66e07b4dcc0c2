"""The pupil's response to any events, by any columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.pupil.epochs import PupilMethod
from paradigms.analysis.pupil.recordings import recorded
from paradigms.analysis.pupil.report import RESPONSE, results_of
from paradigms.analysis.pupil.responses import measure
from paradigms.analysis.reading import rows
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.results import Results
from paradigms.analysis.stats.conditions import CONDITION
from paradigms.analysis.stats.contrasts import Contrasts, methods_of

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
    if not events and every["trial_type"].ne("").any():
        raise BadInput("No event is named.", f"Give --event NAME. {what_there_is(every)}")
    every = every[every["onset"] != ""]
    title = " or ".join(events) or "event"
    if len(events) > 1:  # so that the levels come in the order in which they were named
        by, filters = by or ["trial_type"], [f"trial_type={','.join(events)}", *filters]
    chosen = rows.of_events(every, events)
    chosen, design = rows.in_conditions(chosen, by, filters, f"the {title} events", notes)
    notes += rows.absence_notes(dataset, chosen)

    onsets_s = rows.numbers(every, "onset")
    lengths_s = onsets_s.groupby(every[rows.FILE]).transform(until_next_s) if cut else np.inf
    known = [name for name in ("session", "trial", "trial_type") if name in chosen]
    columns = list(dict.fromkeys(["subject", "run", *known, *design.columns]))
    table = chosen.reindex(columns=columns, fill_value="")
    # A paradigm's own column may be called "condition" too.
    condition = CONDITION if CONDITION not in design.columns else f"{CONDITION}_name"
    table = table.assign(onset=onsets_s, **{condition: design.condition_of(chosen)})
    trials = table.assign(length_s=lengths_s, **{rows.FILE: chosen[rows.FILE]})
    others = every.assign(onset=onsets_s)
    for name in design.columns:  # the chosen events may have taken it from their trial
        others.loc[chosen.index, name] = chosen[name]
    method = method if cut else replace(method, glm=False)
    responses = measure(
        recorded(dataset, trials, notes), trials, method, notes, design.columns, others
    )

    start_s, end_s = responses.times_s[responses.window][[0, -1]]
    note = f"The window is {start_s:g} to {end_s:g} s."
    if early := int((trials["length_s"] < end_s - _TOGETHER_S).sum()):
        note += f" In {early} of {len(trials)} trials the next event ends it; --no-cut goes on."
    if responses.shape:
        note += f" The fitted shape is {responses.shape}; --no-glm takes the mean."
    present = set(table[condition])
    labels = {name: name for name in design.names() if name in present}
    results = results_of(responses, table.replace("", np.nan), condition, labels, title)
    contrasts = Contrasts(RESPONSE, design, notes, dataset.as_published, dataset.counterbalancing)
    findings = contrasts.of("Pupil (%)", results.tables["trials"])
    methods = [*results.methods, *methods_of(table, findings)]
    return replace(results, findings=findings, notes=[note, *notes], methods=methods)


def what_there_is(events: pd.DataFrame) -> str:
    names = rows.listed(sorted(set(events["trial_type"]) - {""}))
    return f"The events are: {names}. Their columns are: {rows.listed(rows.columns_of(events))}."


def until_next_s(onsets_s: "pd.Series[float]") -> "pd.Series[float]":
    ordered = np.append(np.sort(onsets_s), np.inf)
    following_s = ordered[np.searchsorted(ordered, onsets_s + _TOGETHER_S)]
    return pd.Series(following_s, onsets_s.index) - onsets_s
