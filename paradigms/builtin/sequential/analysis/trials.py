"""A run's events table, as the events to model and as one row per trial."""

from pathlib import Path

import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.reading.frames import FLAG, Kind, read_frame, refuse_rows

OUTCOMES = ("juice", "neutral")
_OTHER = {"juice": "neutral", "neutral": "juice"}
_COLUMNS: dict[str, Kind] = {
    **dict.fromkeys(["onset", "duration", "trial", "location"], float),
    **dict.fromkeys(["trial_type", "role", "outcome", "dose_status"], str),
    "oddball": FLAG,
}


def read_events(path: Path) -> pd.DataFrame:
    """The csd, csp and us rows, with `outcome` and `oddball` on every one."""
    events = read_frame(path, _COLUMNS, optional=["location", "dose_status"])
    if not events.empty:
        events["trial_type"] = events["trial_type"].str.lower()
        events["outcome"] = events["outcome"].str.lower()
        events["role"] = events["role"].str.upper()
    if "csd" not in set(events["trial_type"]):
        raise BadInput(f"{path} has no row with trial_type csd.", "Is it this paradigm's table?")
    for column in ("outcome", "oddball"):
        stated = events[column].mask(events[column] == "")
        events[column] = stated.groupby(events["trial"]).transform("first")
        differs = stated.notna() & events[column].notna() & (stated != events[column])
        refuse_rows(path, differs, f"{column} differs from the trial's earlier rows. Correct it.")
    is_cue = events["trial_type"].isin(["csd", "csp"])
    given = events["onset"].notna() & (events["dose_status"] != "dropped")
    events = events[is_cue | ((events["trial_type"] == "us") & given)]
    cues = events[events["trial_type"] != "us"]
    for column in ("onset", "trial", "role", "outcome", "oddball"):
        refuse_rows(path, cues[column].isna() | (cues[column] == ""), f"fill in the {column}.")
    repeated = cues.duplicated(["trial", "trial_type"])
    refuse_rows(path, repeated, "this trial already has such a cue. Check the trial numbers.")
    regular = cues[(cues["trial_type"] == "csp") & (cues["oddball"] == 0)]
    if cues["outcome"].isin(OUTCOMES).all():  # a variant with a further liquid has further cues
        refuse_rows(path, ~regular["role"].isin(["X", "Y"]), "a CSp must be X, Y or an oddball.")
    return events.fillna({"duration": 0})


def has_cue(path: Path) -> bool:
    """Whether the scan has a cue. One that broke off before its first CSd has none."""
    return "csd" in set(read_frame(path, {"trial_type": str})["trial_type"])


def trials_of(events: pd.DataFrame) -> pd.DataFrame:
    """One row per trial. `predicted` is what its CSd leads to when no oddball comes."""
    distal, proximal = (
        events[events["trial_type"] == cue].set_index("trial") for cue in ("csd", "csp")
    )
    regular = distal["oddball"] == 0
    if distal["outcome"].isin(OUTCOMES).all():
        usual = distal["outcome"].map(_OTHER)
    else:  # with more liquids, only the cue's other trials can tell
        usual = distal["outcome"].where(regular).groupby(distal["role"]).transform("first")
    trials = distal.drop(columns="trial_type").assign(
        proximal=proximal["role"],
        proximal_onset=proximal["onset"],
        predicted=distal["outcome"].where(regular, usual),
    )
    return trials.sort_values("onset").reset_index()


def unfinished_note(dataset: Dataset, subject: str, used: int = 0) -> list[str]:
    return dataset.unfinished_note(subject, used)
