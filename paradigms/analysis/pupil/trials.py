"""A table of trials as arrays, and the events that came before each trial."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paradigms.analysis.pupil import glm
from paradigms.analysis.pupil.trace import Array
from paradigms.analysis.reading.rows import FILE

Codes = NDArray[np.intp]
_FIXED_S = 0.1


@dataclass(frozen=True)
class Trials:
    files: NDArray[np.str_]
    onsets_s: Array
    lengths_s: Array
    cells: Codes

    @classmethod
    def of(cls, trials: pd.DataFrame, by: Sequence[str]) -> "Trials":
        times_s = trials[["onset", "length_s"]].to_numpy(float).T
        return cls(trials[FILE].to_numpy(str), times_s[0], times_s[1], _codes(trials, by))

    def part(self, own: NDArray[np.bool_]) -> "Trials":
        return Trials(self.files[own], self.onsets_s[own], self.lengths_s[own], self.cells[own])


class EarlierEvents:
    """The events that may still move the pupil in a later trial, each with its kind."""

    def __init__(self, events: pd.DataFrame, trials: pd.DataFrame, by: Sequence[str]) -> None:
        if "trial" in events and "trial" in trials:
            # What always comes a fixed time before the event, as a cross does, is part of it.
            pairs = events.merge(trials[[FILE, "trial", "onset"]], on=[FILE, "trial"])
            lags_s = (pairs["onset_y"] - pairs["onset_x"]).groupby(pairs["trial_type"])
            low_s, high_s = lags_s.quantile(0.02), lags_s.quantile(0.98)
            fixed = low_s.index[(low_s > _FIXED_S) & (high_s - low_s < _FIXED_S)]
            events = events[~events["trial_type"].isin(fixed)]
        named = dict.fromkeys(["trial_type", "outcome", "liquid", *by[:1]])
        self._kinds = _codes(events, [name for name in named if name in events])
        self._onsets_s = events["onset"].to_numpy(float)
        self._rows = events.groupby(FILE).indices

    def of(self, trials: Trials) -> glm.Earlier:
        parts = []
        for file in np.unique(trials.files):
            own, rows = np.flatnonzero(trials.files == file), self._rows.get(file, np.zeros(0, int))
            found = glm.earlier_events(
                trials.onsets_s[own], self._onsets_s[rows], self._kinds[rows]
            )
            parts.append((own[found.trial], found.kind, found.lag_s))
        return glm.Earlier(*map(np.concatenate, zip(*parts, strict=True)))


def _codes(table: pd.DataFrame, columns: Sequence[str]) -> Codes:
    if not columns:
        return np.zeros(len(table), np.intp)
    return np.asarray(table.groupby(list(columns), dropna=False, sort=False).ngroup(), np.intp)
