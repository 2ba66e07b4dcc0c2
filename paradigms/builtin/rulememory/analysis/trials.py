"""One person's trials, from a table that a lab saved or from the runs of a dataset."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labfiles.errors import BadInput
from labfiles.tables import Row, read_table
from paradigms.analysis.reading.dataset import Dataset

COLUMNS = ("run", "trial", "cue", "response_time", "correct", "correct_key")
MOST_TRIALS = 5000
RT_RANGE_S = (0.3, 10.0)
OUTLIER_SD = 3
_YES, _NO = ("true", "yes", "wahr", "vrai"), ("false", "no", "falsch", "faux")


def run_tables(dataset: Dataset) -> tuple[dict[str, list[Path]], list[str]]:
    """Each person's tables of scanner runs, and notes on who is not whole."""
    files, notes = {}, []
    for subject in dataset.subjects:
        if runs := dataset.behaviour(subject, "run"):
            files[f"sub-{subject}"] = list(runs.values())
        else:
            notes.append(f"sub-{subject} is left out, with no scanner run.")
        if runs and dataset.files(subject, "events.tsv", unfinished=True):
            notes.append(f"sub-{subject} had a run interrupted. A repeated trial counts only once.")
    if not files:
        raise BadInput(f"Nobody in {dataset.root} has reached a scanner run.", "Finish a visit.")
    return files, notes


def read_trials(paths: Sequence[Path]) -> pd.DataFrame:
    """One person's trials, in order. `trial` may count through the visit or restart in each run."""
    rows = [row for path in paths for row in read_table(path, COLUMNS)]
    if not rows or len(rows) > MOST_TRIALS:
        raise BadInput(
            f"{paths[0]} has {len(rows)} trials.", f"Give one person's, 1 to {MOST_TRIALS}."
        )
    rows.sort(key=lambda row: (_whole(row, "run"), _whole(row, "trial")))
    _check_unbroken(rows)
    trials = pd.DataFrame(map(_trial, rows), columns=COLUMNS)
    if trials["response_time"].median() > 60:
        raise BadInput(f"{paths[0]}: response_time looks like milliseconds.", "Give it in seconds.")
    if (keys := trials["correct_key"].nunique()) > 10:
        raise BadInput(
            f"{paths[0]}: correct_key has {keys} values for 10 cues.", "Check the column."
        )
    return trials


def usable(trials: pd.DataFrame) -> NDArray[np.bool_]:
    """Correct trials of a plausible speed, in general and for their position."""
    rt_s = trials["response_time"].where(trials["correct"])
    by_position = rt_s.groupby(trials["cue"].str[1])
    far = (rt_s - by_position.transform("median")).abs() > OUTLIER_SD * by_position.transform("std")
    return np.asarray(rt_s.between(*RT_RANGE_S) & ~far)


def labelled(name: str, trials: pd.DataFrame) -> pd.DataFrame:
    """The trials, with the columns that the group's tests and figures use."""
    more = trials.assign(
        correct=trials["correct"].astype(int),
        error=1 - trials["correct"],
        position=trials["cue"].str[1].astype(int),
        usable_rt_s=trials["response_time"].where(usable(trials)),
    )
    more.insert(0, "participant", name)
    return more


def _trial(row: Row) -> tuple[int, int, str, float, bool, str]:
    cue = re.sub(r"\s", "", row["cue"]).upper()
    if not re.fullmatch("[AB][1-5]", cue):
        raise row.error("cue", f"{row['cue']!r} is no cue. Write A1 to A5 or B1 to B5.")
    if row.is_missing("correct_key"):
        raise row.error("correct_key", "the cell is empty. Give the key that was right.")
    key = re.sub(r"[.,]0+$", "", row["correct_key"].casefold())
    answered = not row.is_placeholder("response_time")
    rt_s = row.number("response_time", unit="s", low=0) if answered else float("nan")
    return _whole(row, "run"), _whole(row, "trial"), cue, rt_s, answered and _correct(row), key


def _correct(row: Row) -> bool:
    if (word := row["correct"].casefold()) in _YES + _NO:
        return word in _YES
    return bool(_whole(row, "correct", high=1))


def _whole(row: Row, column: str, high: float = 10**6) -> int:
    value = row.number(column, low=0, high=high)
    if value % 1:
        raise row.error(column, f"{row[column]!r} is not a whole number. Correct it.")
    return int(value)


def _check_unbroken(rows: Sequence[Row]) -> None:
    """The model learns from every cue shown, so a missing row would shift all that follows."""
    first = min(_whole(rows[0], "trial"), 1)
    run, last = None, first - 1
    for row in rows:
        this_run, trial = _whole(row, "run"), _whole(row, "trial")
        if trial != last + 1 and (this_run == run or trial != first):
            raise row.error(
                "trial",
                f"trial {trial} of run {this_run} comes twice. Give one table for each person."
                if trial == last
                else f"the trial before {trial} is missing. Keep errors and time-outs as rows, "
                "since the model learns from them too; response_time may be empty.",
            )
        run, last = this_run, trial
