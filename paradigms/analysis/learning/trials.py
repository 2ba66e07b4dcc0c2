"""Any task's trials, read from its tables: each with its cues, and what really came."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.comparisons import several
from paradigms.analysis.learning.experience import Array, Experience
from paradigms.analysis.learning.task import Learning
from paradigms.analysis.reading import lived, rows
from paradigms.analysis.reading.cells import Cells, is_event
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.reading.lived import BROKE_OFF, COUNTS, PLACE, TRIAL
from paradigms.analysis.reading.rows import FILE
from paradigms.plan.dropped import DROPPED
from paradigms.plan.steps import STATUS_COLUMNS

MOST_TRIALS = 5000  # of one person
LEADS_TO = "leads_to"
_PLACE = ["subject", "session", "run", "trial"]
_SLACK_S = 0.1


@dataclass(frozen=True)
class Trials:
    table: pd.DataFrame
    """A row for each trial, in order, indexed by `TRIAL`."""
    events: pd.DataFrame
    """The rows that they were made from, each with its `TRIAL`. No dropped output is among them."""
    lowest: float
    span: float
    """An outcome is `lowest + span * x`, where the models have x."""

    def people(self) -> dict[str, pd.DataFrame]:
        return {str(subject): own for subject, own in self.table.groupby("subject", sort=False)}

    def experience(self, own: pd.DataFrame) -> Experience:
        outcomes: Array = (own["outcome"].to_numpy(float) - self.lowest) / self.span
        scans = pd.factorize(own[FILE])[0]
        return Experience(own["cue"].tolist(), own["then"].tolist(), outcomes, scans)


def read_trials(dataset: Dataset, task: Learning, notes: list[str]) -> Trials:
    """Other sessions teach as well, so they are read even if one session was chosen."""
    dataset = dataset if task.new_cues_each_session else replace(dataset, session=None)
    events, cue = lived.lived_events(dataset), Cells.parse(task.cue)
    if not (cue.are_in(events) or task.event):
        answers = lived.lived_answers(dataset)
        events = answers if cue.are_in(answers) or events.empty else events
    trials = trials_of(events, task, notes)
    _check_order(trials.events[trials.events[TRIAL].isin(trials.table.index)])
    return trials


def trials_of(events: pd.DataFrame, task: Learning, notes: list[str]) -> Trials:
    """`events` are as `lived_events` gives them."""
    statuses = events.filter(STATUS_COLUMNS)
    is_output, dropped = statuses.ne("").any(axis=1), statuses.eq(DROPPED).any(axis=1)
    events, cues = _with_cues(events, task, dropped)
    given = events[~dropped]
    table = events.loc[cues.index].reindex(columns=_PLACE, fill_value="")
    table = table.join(events[[FILE, COUNTS, BROKE_OFF, "trial_type", TRIAL]])
    table = table.assign(cue=cues, then="").join(_times_s(events, cues.index)).set_index(TRIAL)
    if task.then:
        thens = _thens(given, cues, task)
        table["then"] = thens.set_axis(events[TRIAL][thens.index]).reindex(table.index).fillna("")
        ends_s = _times_s(events, thens.index)["end_s"].set_axis(events[TRIAL][thens.index])
        table["end_s"] = ends_s.reindex(table.index).fillna(table["end_s"])
    if task.new_cues_each_session and table.groupby("subject")["session"].nunique().max() > 1:
        for name in ("cue", "then"):
            table[name] = (table["session"] + " " + table[name]).where(table[name] != "", "")

    table["outcome"] = _outcomes(events, Cells.parse(task.outcome), table.index)
    last_dropped = dropped[is_output].groupby(events[TRIAL]).last()
    withheld = last_dropped.reindex(table.index, fill_value=False).astype(bool)
    came = last_dropped.eq(False).reindex(table.index, fill_value=False).astype(bool)
    cut = _cut_short(table, given, came, withheld)
    table.loc[withheld, "outcome"] = 0.0
    silent = cut | table["trial_type"].isin(several(task.probe))
    counts = {
        "Trials whose output was dropped, and that so had no outcome": withheld & ~silent,
        "Trials that broke off before their outcome, and taught nothing": cut,
        f"Trials that lack {task.outcome}, and taught nothing": table["outcome"].isna() & ~silent,
        "Trials of scans that do not count, which teach but are not fitted": ~table[COUNTS],
    }
    notes += [f"{words}: {these.sum()}." for words, these in counts.items() if these.any()]
    table.loc[silent, "outcome"] = np.nan
    _check(table, task)
    own = table.groupby(["subject", "cue"])["outcome"].transform("mean")
    more = own > table.groupby("subject")["outcome"].transform("mean")
    table[LEADS_TO] = np.where(more, "more", "less")
    lowest, highest = min(table["outcome"].min(), 0), max(table["outcome"].max(), 0)
    return Trials(table, given, float(lowest), float(highest - lowest))


def responses(trials: Trials, column: str) -> "pd.Series[float]":
    """Each trial's first number in the column."""
    found = Cells.parse(column).numbers(trials.events)
    return found.groupby(trials.events[TRIAL]).first().reindex(trials.table.index)


def _with_cues(
    events: pd.DataFrame, task: Learning, dropped: "pd.Series[bool]"
) -> tuple[pd.DataFrame, "pd.Series[str]"]:
    """The rows with their `TRIAL`, and by row each trial's cue.

    Where a table does not number its trials, each cue begins one.
    """
    cells, named = Cells.parse(task.cue), several(task.event)
    shown = events[~dropped]
    cues = cells.texts(shown[is_event(shown, named)] if named else shown)
    unnumbered = events[TRIAL].groupby(events[FILE]).transform("count") == 0
    # Also one that is dropped or has no name, whose outcome is not the trial's before it.
    begins = events["trial_type"].isin(events["trial_type"][cues.index]) & unnumbered
    begins &= events["trial_type"].ne("") | events.index.isin(cues.index)
    begun = begins.groupby(events[FILE]).cumsum() > 0
    later = begins.cumsum() + np.nan_to_num(events[TRIAL].max())
    events = events.assign(**{TRIAL: events[TRIAL].mask(begun, later)})
    cues = cues[events[TRIAL][cues.index].notna()]
    trials = events[TRIAL][cues.index]
    if not (named or cells.event):
        same_column = task.then and Cells.parse(task.then).column == cells.column
        differ = not same_column and cues.groupby(trials).nunique().max() > 1
        if differ or _are_unlike(events[begins], task):
            kinds = rows.listed(sorted(set(events["trial_type"][cues.index]) - {""}))
            raise BadInput(
                f"Several events of a trial have {cells.column}: {kinds}.",
                "Name those that show the cue with --event.",
            )
    cues = cues[~trials.duplicated()]
    # An answer's row comes after all events, but its trial keeps its place.
    first_rows = events.index.to_series().groupby(events[TRIAL]).min()
    return events, cues.iloc[np.argsort(first_rows[events[TRIAL][cues.index]].to_numpy())]


def _are_unlike(shown: pd.DataFrame, task: Learning) -> bool:
    """Whether some kinds of these rows hold an outcome or a response, and others never do."""
    for text in filter(None, (task.outcome, task.column)):
        key = rows.key_of(shown, Cells.parse(text).column)
        if key == "trial_type" and Cells.parse(text).value in set(shown[key]):
            return True
        if key in shown and shown[key].ne("").groupby(shown["trial_type"]).any().nunique() > 1:
            return True
    return False


def _thens(events: pd.DataFrame, cues: "pd.Series[str]", task: Learning) -> "pd.Series[str]":
    """The second cues, by row. In the cue's own column, that is the trial's next value."""
    cells = Cells.parse(task.then or "")
    found = cells.texts(events)
    if cells.column == Cells.parse(task.cue).column:
        own = events[TRIAL][found.index].map(cues.set_axis(events[TRIAL][cues.index]))
        found = found[found != own]
    trials = events[TRIAL][found.index]
    return found[trials.notna() & ~trials.duplicated()]


def _times_s(events: pd.DataFrame, of: "pd.Index[int]") -> pd.DataFrame:
    own = events.loc[of]
    onsets_s = rows.numbers(own, "onset")
    durations_s = rows.numbers(own, "duration") if "duration" in own else np.nan
    return pd.DataFrame({"onset": onsets_s, "end_s": onsets_s + durations_s})


def _outcomes(events: pd.DataFrame, cells: Cells, trials: "pd.Index[float]") -> "pd.Series[float]":
    """An empty cell is no outcome, unless the column writes 0 for that: then it is unknown."""
    found = cells.numbers(events)
    largest = found.loc[found.abs().sort_values(kind="stable").index].groupby(events[TRIAL]).last()
    outcomes = largest.reindex(trials)
    return outcomes if cells.value is None and (found == 0).any() else outcomes.fillna(0)


def _cut_short(
    table: pd.DataFrame, events: pd.DataFrame, came: "pd.Series[bool]", withheld: "pd.Series[bool]"
) -> "pd.Series[bool]":
    """The last trials of scans that broke off, unless they got as far as their outcome."""
    last = table[BROKE_OFF].astype(bool) & ~table[FILE].duplicated(keep="last")
    if not last.any():
        return last
    ends_s = _times_s(events, events.index)["end_s"].groupby(events[TRIAL]).max()
    spans_s = ends_s.reindex(table.index) - table["onset"]
    # Only a trial that has no output anyway can be whole without one.
    plain = ~(came | withheld)
    alike = spans_s.where(plain & ~last).groupby([table["subject"], table["trial_type"]])
    whole = plain & (table["outcome"] == 0) & (spans_s >= alike.transform("min") - _SLACK_S)
    return last & ~(came | whole)


def _check_order(events: pd.DataFrame) -> None:
    tables = events[["subject", FILE, PLACE]].drop_duplicates()
    doubtful = tables[PLACE].eq("") | tables.duplicated(["subject", PLACE], keep=False)
    if doubtful.any():
        subject = tables["subject"][doubtful].iloc[0]
        own = tables[FILE][doubtful & (tables["subject"] == subject)]
        raise BadInput(
            f"It is not known in which order these came: {rows.listed(Path(f).name for f in own)}.",
            "If pavctl wrote them, run `pavctl export`. Otherwise number the runs in their names, "
            f"and list sessions in order under session_id in sub-{subject}_sessions.tsv.",
        )


def _check(table: pd.DataFrame, task: Learning) -> None:
    if table["outcome"].nunique() < 2:
        raise BadInput(
            f"{task.outcome} is the same in every trial, so there is nothing to learn.",
            "Give --outcome a column that says what came after the cue.",
        )
    if (most := int(table["subject"].value_counts().max())) > MOST_TRIALS:
        raise BadInput(
            f"One person has {most} trials, and a fit takes up to {MOST_TRIALS}.",
            "If those are not all trials, name the cue's events with --event.",
        )
