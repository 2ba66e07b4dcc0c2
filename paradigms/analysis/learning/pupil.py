"""The pupil's response to each trial's cue, as the response that the models are fitted to."""

import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.learning.trials import LEADS_TO, Trials
from paradigms.analysis.pupil.by_condition import until_next_s
from paradigms.analysis.pupil.epochs import PupilMethod
from paradigms.analysis.pupil.recordings import recorded
from paradigms.analysis.pupil.responses import measure
from paradigms.analysis.reading import rows
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.reading.lived import TRIAL
from paradigms.analysis.reading.rows import FILE


def pupil_responses(
    dataset: Dataset, trials: Trials, wanted: "pd.Series[bool]", notes: list[str]
) -> "pd.Series[float]":
    """The pupil's response on each trial in per cent, as `analyze pupil` measures it by default."""
    chosen = trials.table[wanted & trials.table["onset"].notna()].reset_index()
    if chosen.empty:
        raise BadInput("The cues have no onsets to cut the pupil at.", "Give --column instead.")
    events = trials.events[trials.events["onset"] != ""]
    events = events.assign(onset=rows.numbers(events, "onset"))
    events[LEADS_TO] = events[TRIAL].map(trials.table[LEADS_TO])
    events["outcome"] = events[TRIAL].map(trials.table["outcome"] > 0)
    events["trial"], chosen["trial"] = events[TRIAL], chosen[TRIAL]
    events["length_s"] = events["onset"].groupby(events[FILE]).transform(until_next_s)
    lengths = events.drop_duplicates([FILE, "onset"])[[FILE, "onset", "length_s"]]
    chosen = chosen.merge(lengths, on=[FILE, "onset"], how="left")
    eyes = recorded(dataset, chosen, notes)
    found = measure(eyes, chosen, PupilMethod(), notes, [LEADS_TO], events)
    return pd.Series(found.sizes, chosen[TRIAL]).reindex(trials.table.index)
