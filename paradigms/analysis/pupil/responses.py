"""The pupil's response on each trial of a table, for any paradigm, with its tables and figure.

A table of trials has `subject`, `run`, `onset`, `length_s` (after which a response is no longer
the event's own), the path of its events table in `FILE`, and a column that names its condition.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray

from labfiles import bids
from labfiles.errors import BadInput
from paradigms.analysis import figures
from paradigms.analysis.pupil import epochs, gaze
from paradigms.analysis.pupil.epochs import MIN_MEASURED, PupilMethod, mean_of_known
from paradigms.analysis.pupil.trace import Array, clean, read_recording
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.reading.rows import FILE
from paradigms.analysis.results import Results

RESPONSE = "response_percent"
_LATENCY_S, _LONGEST_WINDOW_S = 0.5, 4.0
_RECORDING = "recording-eye*_physio.tsv.gz"


@dataclass(frozen=True)
class Responses:
    method: PupilMethod
    """With the window that was used."""
    times_s: Array
    window: NDArray[np.bool_]
    curves: Array
    """Trial × time, in per cent. A rejected trial is NaN."""

    def results(
        self, trials: pd.DataFrame, condition: str, labels: Mapping[str, str], event: str
    ) -> Results:
        """All but the tests. `trials` is saved as it is, and `labels` names the conditions."""
        table = trials.assign(**{RESPONSE: mean_of_known(self.curves[:, self.window], 1)})
        kept = table.dropna(subset=RESPONSE)
        people = kept.pivot_table(RESPONSE, "subject", condition).reindex(columns=list(labels))
        counts = table.groupby("subject")[RESPONSE].agg(trials="size", trials_kept="count")
        people = counts.join(people.add_suffix("_percent")).reset_index()
        curves = pd.DataFrame(self.curves, table.index, self.times_s)
        means = curves.groupby([table["subject"], table[condition]]).mean()
        long = means.melt(var_name="time_s", value_name="change_percent", ignore_index=False)
        alone = kept["subject"].nunique() == 1
        each = curves.set_index(table[condition]) if alone else means.droplevel("subject")
        return Results(
            summary={"subjects": people.to_dict("records"), "settings": vars(self.method)},
            tables={"subjects": people, "trials": table, "time_course": long.reset_index()},
            shown=["subjects"] if len(people) == 1 else [],
            figures={"pupil": self._figure(each, people, labels, event, alone)},
        )

    def _figure(
        self,
        curves: pd.DataFrame,
        people: pd.DataFrame,
        labels: Mapping[str, str],
        event: str,
        alone: bool,
    ) -> Figure:
        figure, (course, means) = figures.panels(2, width_in=4.6)
        times_s = self.times_s[self.window]
        course.axvspan(times_s[0], times_s[-1], color="0.94")
        course.axhline(0, color="0.6", linewidth=0.8, linestyle="--")
        responses, colours = {}, figures.colours(len(labels))
        for (level, label), colour in zip(labels.items(), colours, strict=True):
            own = curves[curves.index == level]
            figures.band(course, own, label, colour)
            responses[label] = own[times_s].mean(axis=1) if alone else people[f"{level}_percent"]
        figures.legend(course)
        course.set(title="Mean and standard error", ylabel="Pupil change (%)")
        course.set_xlabel(f"Seconds from {event} onset", parse_math=False)
        figures.dots(means, responses, colours=colours)
        figures.name_ticks(means, list(responses))
        means.set(
            title="In the shaded window",
            ylabel=f"Pupil change per {'trial' if alone else 'person'} (%)",
        )
        return figure


def measure(
    dataset: Dataset,
    trials: pd.DataFrame,
    condition: str,
    method: PupilMethod,
    event: str,
    notes: list[str],
) -> Responses:
    window_s = method.window_s or _default_window_s(trials)
    method = replace(method, window_s=window_s)
    times_s = epochs.epoch_times_s(method.baseline_s, window_s[1])
    window = (window_s[0] <= times_s) & (times_s <= window_s[1])
    if not (window_s[0] < trials["length_s"]).any() or not window.any():
        raise BadInput(
            f"No sample of a {event} lies in the window.", "Give an earlier or longer --window."
        )
    curves = np.full((len(trials), len(times_s)), np.nan)
    for subject in dataset.each_subject("Reading eye recordings"):
        own = (trials["subject"] == subject).to_numpy()
        if own.any():
            eyes = _epochs(dataset, trials[own], times_s, method, notes)
            curves[own] = _curves(eyes, trials[own], condition, times_s, window, method, notes)
    if not np.isfinite(curves[:, window]).any():
        raise BadInput("No trial has enough pupil data to analyse.\n  " + "\n  ".join(notes))
    return Responses(method, times_s, window, curves)


def _default_window_s(trials: pd.DataFrame) -> tuple[float, float]:
    """From the start of a dilation to the end of a short trial: 0.5 to 4 s at the most."""
    lengths_s = trials["length_s"].clip(upper=1e6)  # an infinite one has no quantile
    end_s = max(min(_LONGEST_WINDOW_S, round(float(lengths_s.quantile(0.05)), 1)), 0.1)
    return min(_LATENCY_S, end_s / 2), end_s


def _curves(
    eyes: Sequence[Array],
    trials: pd.DataFrame,
    condition: str,
    times_s: Array,
    window: NDArray[np.bool_],
    method: PupilMethod,
    notes: list[str],
) -> Array:
    """One person's trial × time, as the mean of their eyes."""
    subject = trials["subject"].iloc[0]
    during = times_s < trials["length_s"].to_numpy()[:, None]
    changes = []
    for cut, steady in eyes:
        measured = np.where(during, cut[..., 3], np.nan)
        shares = [mean_of_known(measured[:, part], 1) for part in (times_s < 0, window)]
        usable = during & (np.min(shares, axis=0) >= MIN_MEASURED)[:, None]
        change = np.where(usable, epochs.percent_change(cut, times_s), np.nan)
        if method.gaze_correction and usable.any():
            effect = gaze.between_trials(change, cut, times_s, trials[condition])
            if effect is None:
                notes.append(f"sub-{subject}: too few trials with gaze to correct for it.")
            else:
                change -= effect
            shared = np.where(np.isfinite(change), epochs.percent_change(steady, times_s), np.nan)
            change -= np.nan_to_num(mean_of_known(shared, 0))
        changes.append(change)
    curves = mean_of_known(np.reshape(changes, (len(eyes), *during.shape)), 0)
    kept = int(np.isfinite(curves).any(axis=1).sum())
    if eyes and kept < len(trials) / 2:
        notes.append(f"sub-{subject}: only {kept} of {len(trials)} trials have enough pupil data.")
    return curves


def _epochs(
    dataset: Dataset, trials: pd.DataFrame, times_s: Array, method: PupilMethod, notes: list[str]
) -> list[Array]:
    """For each eye recorded, the epochs as measured and those of an unchanging pupil."""
    subject = trials["subject"].iloc[0]
    eyes: dict[str, Array] = {}
    unrecorded = set(trials["run"])
    for table in dict.fromkeys(trials[FILE]):
        own = (trials[FILE] == table).to_numpy()
        for eye, path in _recordings(dataset, subject, Path(table)).items():
            unrecorded -= set(trials["run"][own])
            recording = clean(
                read_recording(path, dataset.root), method.blink_pad_s, method.longest_gap_s
            )
            cuts = eyes.setdefault(eye, np.full((2, len(trials), len(times_s), 4), np.nan))
            for cut, one in zip(cuts, (recording, gaze.across_saccades(recording)), strict=True):
                cut[own] = epochs.epochs(one, trials["onset"][own], times_s)
    if unrecorded:
        runs = ", ".join(str(run) or "n/a" for run in sorted(unrecorded))
        notes.append(f"sub-{subject} has no eye recording{f' of run {runs}' if eyes else ''}.")
    return list(eyes.values())


def _recordings(dataset: Dataset, subject: str, table: Path) -> dict[str, Path]:
    """An events table's recordings by eye: those named like it, or else those of its run."""
    paths = dataset.recordings_of(table, _RECORDING)
    if not paths and not dataset.is_unfinished(table):
        tables = dataset.files(subject, "events.tsv")
        tables += dataset.files(subject, "events.tsv", unfinished=True)
        taken = {path for one in tables for path in dataset.recordings_of(one, _RECORDING)}
        paths = [
            path
            for path in dataset.files(subject, _RECORDING)
            if path not in taken and _scan_of(path) == _scan_of(table)
        ]
    found: dict[str, Path] = {}
    for path in paths:
        if (other := found.setdefault(bids.entities(path)["recording"], path)) != path:
            raise BadInput(f"{other} and {path} both hold one run.", "Move one of them away.")
    return found


def _scan_of(path: Path) -> tuple[str | None, int]:
    return bids.entities(path).get("ses"), bids.run_or_first(bids.run_number(path))
