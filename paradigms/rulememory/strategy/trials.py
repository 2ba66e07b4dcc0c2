"""One person's trials, from a table that a lab saved or from the runs of a dataset."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from labfiles.errors import BadInput
from labfiles.tables import Row, read_table

COLUMNS = ("run", "trial", "cue", "response_time", "correct", "correct_key")
MOST_TRIALS = 5000
_YES, _NO = ("true", "yes", "wahr", "vrai"), ("false", "no", "falsch", "faux")


def read_trials(paths: Sequence[Path]) -> pd.DataFrame:
    """In the order of the visit. `trial` may count through the visit or restart in each run."""
    rows = [row for path in paths for row in read_table(path, COLUMNS)]
    if not rows or len(rows) > MOST_TRIALS:
        raise BadInput(f"{paths[0]} has {len(rows)} trials. Give one person's, 1 to {MOST_TRIALS}.")
    rows.sort(key=lambda row: (_whole(row, "run"), _whole(row, "trial")))
    _check_unbroken(rows)
    trials = pd.DataFrame(map(_trial, rows), columns=COLUMNS)
    if trials["response_time"].median() > 60:
        raise BadInput(f"{paths[0]}: response_time looks like milliseconds. Give it in seconds.")
    if (keys := trials["correct_key"].nunique()) > 10:
        raise BadInput(f"{paths[0]}: correct_key has {keys} values for 10 cues. Check the column.")
    return trials


def _trial(row: Row) -> tuple[int, int, str, float, bool, str]:
    cue = re.sub(r"\s", "", row["cue"]).upper()
    if not re.fullmatch("[AB][1-5]", cue):
        raise row.error("cue", f"{row['cue']!r} is no cue. Write A1 to A5 or B1 to B5.")
    if row.is_missing("correct_key"):
        raise row.error("correct_key", "the cell is empty. Give the key that was right.")
    key = re.sub(r"[.,]0+$", "", row["correct_key"].casefold())
    answered = not row.is_missing("response_time")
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
