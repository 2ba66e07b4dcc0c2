"""Each scan's regressors: its events, and their modulators."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from labfiles import layout
from labfiles.errors import BadInput
from paradigms.analysis.learning.trials import Trials, read_trials
from paradigms.analysis.reading import rows
from paradigms.analysis.reading.cells import Cells, is_event
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.reading.lived import COUNTS, TRIAL, lived_events, stacked
from paradigms.analysis.reading.rows import FILE
from paradigms.analysis.regressors.fitted import is_signal, saved_fit
from paradigms.plan.dropped import DROPPED
from paradigms.plan.steps import STATUS_COLUMNS

CUE_OFFSET = "cue_offset"
SHORTEST_S = 0.1  # FSL makes nothing of an event without duration, and SPM rescales it
_NO_NAME = "event"
_FLAT = 1e-9


@dataclass(frozen=True)
class Modulator:
    event: str
    name: str
    source: str


@dataclass(frozen=True)
class Design:
    rows: pd.DataFrame
    """`FILE`, `event`, `by` ("" for the event itself), `onset`, `duration` and `height`."""
    modulators: Sequence[Modulator]


def design_of(
    dataset: Dataset,
    events: Sequence[str],
    modulate: Sequence[str],
    fit_folder: Path | None,
    notes: list[str],
) -> Design:
    """The design, by default of every event. One that is modulated is there unmodulated too."""
    wanted = list(dict.fromkeys(map(_modulator, modulate)))
    table = lived_events(dataset)
    table = table[table.filter(STATUS_COLUMNS).ne(DROPPED).all(axis=1)]
    own_columns = rows.columns_of(table)
    fitted = [one for one in wanted if is_signal(one.column) and one.column not in own_columns]
    named = [*events, *(one.event or "" for one in wanted)]
    offsets = CUE_OFFSET in named and CUE_OFFSET not in set(table["trial_type"])
    sources = dict.fromkeys(wanted, "the tables")
    signals: dict[Cells, pd.Series[float]] = {}
    if fitted or offsets:
        fit = saved_fit(dataset, fit_folder, fitted[0].column if fitted else CUE_OFFSET)
        trials = read_trials(dataset, fit.learning, [])
        table = _with_offsets(trials) if offsets else trials.events
        for one in fitted:
            signals[one], sources[one] = fit.signal(trials, one.column, notes)

    timed = _of_scans(dataset, table, notes)
    for name in named:
        is_event(timed, [name])
    timed = timed[timed["trial_type"].isin(named)] if events else timed
    plain = _timing(timed, notes)
    timed = timed.loc[plain.index]
    parts, modulators = [plain], []
    for one in wanted:
        own = timed[timed["trial_type"] == one.event]
        heights = own[TRIAL].map(signals[one]) if one in signals else _cells(table, own, one)
        name = one.column + (f"={one.value}" if one.value else "")
        parts.append(_centred(plain.loc[own.index], heights, f"{one.event}:{name}", notes))
        parts[-1]["by"] = name
        modulators.append(Modulator(one.event or "", name, sources[one]))
        if one in signals and "error" in one.column and _misses_trials(own, trials):
            notes.append(
                f"Many trials have no {one.event}, so their {name} is not in the design. "
                f"{CUE_OFFSET}:{name} has every trial's."
            )
    return Design(pd.concat(parts, ignore_index=True), modulators)


def _modulator(text: str) -> Cells:
    if not (cells := Cells.parse(text)).event:
        raise BadInput(f"--modulate {text} names no event.", "Write EVENT:COLUMN.")
    return cells


def _with_offsets(trials: Trials) -> pd.DataFrame:
    """An outcome that does not come has no row, so each trial gets one where its cues end."""
    ends = trials.table.dropna(subset=["end_s", "outcome"]).reset_index()
    added = ends[["subject", FILE, COUNTS, TRIAL]].assign(
        onset=ends["end_s"].astype(str), duration="0", trial_type=CUE_OFFSET
    )
    return stacked(trials.events, added)


def _of_scans(dataset: Dataset, table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The events of the scans that count. Among images, a run without one lies in derivatives."""
    paths = {name: Path(name) for name in table[FILE].unique()}
    scans = {name for name, one in paths.items() if dataset.holds(one) and one.parent.name != "beh"}
    counting = scans & set(table[FILE][table[COUNTS].astype(bool)])
    aside = {
        one for one in counting if paths[one].is_relative_to(dataset.root / layout.DERIVATIVES)
    }
    for left_out, why in ((scans - counting, "do not count"), (aside, "have no image")):
        if left_out:
            names = rows.listed(sorted(paths[one].name for one in left_out))
            notes.append(f"These scans {why}, and are left out: {names}.")
    timed = table[table[FILE].isin(counting - aside) & (table["onset"] != "")]
    if timed.empty:
        raise BadInput(
            f"The task {dataset.task} has no events in a scan that counts.",
            "A design is made from the events tables in sub-*/func.",
        )
    return timed.assign(trial_type=timed["trial_type"].replace("", _NO_NAME))


def _timing(timed: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    durations_s = pd.Series(float("nan"), timed.index)
    if "duration" in timed:
        durations_s = rows.numbers(timed, "duration")
    if unknown := int(durations_s.isna().sum()):
        notes.append(f"Events without a duration get the median of their kind: {unknown}.")
    usual_s = durations_s.groupby(timed["trial_type"]).transform("median")
    durations_s = durations_s.fillna(usual_s).fillna(0)
    if brief := sorted(set(timed["trial_type"][durations_s < SHORTEST_S])):
        notes.append(f"Briefer events are made {SHORTEST_S:g} s long: {rows.listed(brief)}.")
    columns = {FILE: timed[FILE], "event": timed["trial_type"], "by": "", "height": 1.0}
    times = {"onset": rows.numbers(timed, "onset"), "duration": durations_s.clip(lower=SHORTEST_S)}
    return pd.DataFrame(columns | times).dropna(subset="onset")


def _cells(table: pd.DataFrame, own: pd.DataFrame, cells: Cells) -> "pd.Series[float]":
    """The events' own numbers. If they have none, their trial's, such as its rating."""
    if cells.are_in(table):
        return cells.numbers(table).reindex(own.index)
    in_trials = table[table[TRIAL].isin(own[TRIAL].dropna()) | table.index.isin(own.index)]
    found = Cells(cells.column, None, cells.value).numbers(in_trials)
    each = found.groupby(table[TRIAL])
    if each.nunique().max() > 1:
        raise BadInput(
            f"The {cells.event} events have no {cells.column}, and their trials have several.",
            "Modulate the event that has it.",
        )
    return own[TRIAL].map(each.first())


def _centred(
    plain: pd.DataFrame, heights: "pd.Series[float]", name: str, notes: list[str]
) -> pd.DataFrame:
    """Centre the heights in each scan. An event without one gets the mean, and so adds nothing."""
    centred = heights - heights.groupby(plain[FILE]).transform("mean")
    if lacking := int(centred.isna().sum()):
        notes.append(f"{name} is missing for {lacking} of {len(plain)} events, which get its mean.")
    varies = centred.abs().groupby(plain[FILE]).transform("max") > _FLAT
    if not varies.any():
        raise BadInput(f"{name} varies in no scan.", "Choose a column that differs between trials.")
    if flat := plain[FILE][~varies].nunique():
        notes.append(f"{name} does not vary in {flat} of the scans, which go without it.")
    return plain.assign(height=centred.fillna(0))[varies]


def _misses_trials(own: pd.DataFrame, trials: Trials) -> bool:
    taught = trials.table[trials.table[FILE].isin(own[FILE])].dropna(subset="outcome")
    return bool(taught.index.isin(own[TRIAL]).mean() < 0.8)
