"""The pupil's response to a CSd that predicts juice, against one that predicts neutral liquid."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray

from labfiles.errors import BadInput
from paradigms.analysis import bids, figures, gaze, pupil, statistics
from paradigms.analysis.dataset import Dataset
from paradigms.analysis.eye import Array, clean, read_recording
from paradigms.analysis.pupil import MIN_MEASURED, PupilMethod, mean_of_known
from paradigms.analysis.results import Results
from paradigms.analysis.statistics import Finding
from paradigms.sequential.analysis.trials import (
    OUTCOMES,
    has_cue,
    read_events,
    trials_of,
    unfinished_note,
)

PUPIL_EFFECT = "Pupil (%), CSd+ minus CSd-"
_LABELS = {"juice": "CSd+ (juice)", "neutral": "CSd− (neutral)"}
_COLOURS = (figures.ORANGE, figures.BLUE)
_COLUMNS = ["subject", "run", "trial", "role", "location", "predicted", "oddball"]
_LATENCY_S, _LONGEST_WINDOW_S = 0.5, 4.0
_RECORDING = "recording-eye*_physio.tsv.gz"


def analyze(dataset: Dataset, method: PupilMethod) -> Results:
    notes: list[str] = []
    trials = _trials(dataset, notes)
    window_s = method.window_s or _default_window_s(trials)
    method = replace(method, window_s=window_s)
    times_s = pupil.epoch_times_s(method.baseline_s, window_s[1])
    window = (window_s[0] <= times_s) & (times_s <= window_s[1])
    if not (window_s[0] < trials["length_s"]).any() or not window.any():
        raise BadInput(
            "No sample of a CSd lies in the window.", "Give an earlier or longer --window."
        )
    curves = np.full((len(trials), len(times_s)), np.nan)
    for subject in dataset.each_subject("Reading eye recordings"):
        own = (trials["subject"] == subject).to_numpy()
        if own.any():
            curves[own] = _curves(dataset, trials[own], times_s, window, method, notes)
    table = trials[_COLUMNS].assign(response_percent=mean_of_known(curves[:, window], 1))
    kept = table.dropna(subset="response_percent")
    if kept.empty:
        raise BadInput("No trial has enough pupil data to analyse.\n  " + "\n  ".join(notes))
    people = kept.pivot_table("response_percent", "subject", "predicted").reindex(columns=OUTCOMES)
    counts = table.groupby("subject")["response_percent"].agg(trials="size", trials_kept="count")
    people = counts.join(people.add_suffix("_percent")).reset_index()
    means = (
        pd.DataFrame(curves, columns=times_s).groupby([table["subject"], table["predicted"]]).mean()
    )
    long = means.melt(var_name="time_s", value_name="change_percent", ignore_index=False)
    alone = kept["subject"].nunique() == 1
    each = (
        pd.DataFrame(curves, table["predicted"], times_s) if alone else means.droplevel("subject")
    )
    return Results(
        summary={"subjects": people.to_dict("records"), "settings": vars(method)},
        findings=_tests(kept, people),
        tables={"subjects": people, "trials": table, "time_course": long.reset_index()},
        shown=["subjects"] if len(people) == 1 else [],
        figures={"pupil": _figure(each, window, people, alone)},
        notes=notes,
    )


def _trials(dataset: Dataset, notes: list[str]) -> pd.DataFrame:
    runs = []
    for subject in dataset.subjects:
        parts = [path for path in dataset.before_breaks(subject) if has_cue(path)]
        notes += unfinished_note(dataset, subject, used=len(parts))
        scans = [(bids.run_number(path) or 1, str(path), path) for path in parts]
        scans += [(run, "", path) for run, path in dataset.events(subject).items()]
        for run, part, path in sorted(scans, key=lambda scan: scan[0]):
            runs.append(trials_of(read_events(path)).assign(subject=subject, run=run, part=part))
    if not runs:
        raise BadInput(f"{dataset.root} has no finished run.", "Finish one, or export it again.")
    trials = pd.concat(runs, ignore_index=True)
    until_proximal_s = trials["proximal_onset"] - trials["onset"]
    return trials.assign(length_s=until_proximal_s.fillna(trials["duration"]))


def _default_window_s(trials: pd.DataFrame) -> tuple[float, float]:
    """From the start of a dilation to the end of a short CSd: 0.5 to 4 s in the paper's design."""
    end_s = max(min(_LONGEST_WINDOW_S, round(float(trials["length_s"].quantile(0.05)), 1)), 0.1)
    return min(_LATENCY_S, end_s / 2), end_s


def _curves(
    dataset: Dataset,
    trials: pd.DataFrame,
    times_s: Array,
    window: NDArray[np.bool_],
    method: PupilMethod,
    notes: list[str],
) -> Array:
    """One person's trial × time, as the mean of their eyes. A rejected trial is NaN."""
    subject = trials["subject"].iloc[0]
    eyes = _epochs(dataset, trials, times_s, method, notes)
    during = times_s < trials["length_s"].to_numpy()[:, None]
    changes = []
    for cut, steady in eyes:
        measured = np.where(during, cut[..., 3], np.nan)
        shares = [mean_of_known(measured[:, part], 1) for part in (times_s < 0, window)]
        usable = during & (np.min(shares, axis=0) >= MIN_MEASURED)[:, None]
        change = np.where(usable, pupil.percent_change(cut, times_s), np.nan)
        if method.gaze_correction and usable.any():
            effect = gaze.between_trials(change, cut, times_s, trials["predicted"])
            if effect is None:
                notes.append(f"sub-{subject}: too few trials with gaze to correct for it.")
            else:
                change -= effect
            shared = np.where(np.isfinite(change), pupil.percent_change(steady, times_s), np.nan)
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
    eyes, unrecorded = [], set(trials["run"])
    for scans in _recordings(dataset, trials).values():
        eyes.append(np.full((2, len(trials), len(times_s), 4), np.nan))
        for run, part, path in scans:
            unrecorded.discard(run)
            own = ((trials["run"] == run) & (trials["part"] == part)).to_numpy()
            recording = clean(
                read_recording(path, dataset.root), method.blink_pad_s, method.longest_gap_s
            )
            for cut, one in zip(
                eyes[-1], (recording, gaze.across_saccades(recording)), strict=True
            ):
                cut[own] = pupil.epochs(one, trials["onset"][own], times_s)
    if unrecorded:
        which = f" of run {', '.join(map(str, sorted(unrecorded)))}" if eyes else ""
        notes.append(f"sub-{subject} has no eye recording{which}.")
    return eyes


def _recordings(dataset: Dataset, trials: pd.DataFrame) -> dict[str, list[tuple[int, str, Path]]]:
    """By eye, each scan's run, part and file. The part is empty for a scan that was finished."""
    finished = defaultdict(list)
    scans: dict[str, list[tuple[int, str, Path]]] = defaultdict(list)
    for path in dataset.files(trials["subject"].iloc[0], _RECORDING):
        finished[bids.entities(path)["recording"]].append(path)
    for eye, paths in finished.items():
        scans[eye] += [(run, "", path) for run, path in bids.by_run(paths).items()]
    for run, part in dict.fromkeys(zip(trials["run"], trials["part"], strict=True)):
        for path in dataset.recordings_of(Path(part), _RECORDING) if part else ():
            scans[bids.entities(path)["recording"]].append((run, part, path))
    return scans


def _tests(kept: pd.DataFrame, people: pd.DataFrame) -> list[Finding]:
    juice, response = kept["predicted"] == "juice", kept["response_percent"]
    if kept["subject"].nunique() == 1:
        return [statistics.two_samples(PUPIL_EFFECT, response[juice], response[~juice])]
    model = statistics.mixed_model(
        kept.assign(juice=juice), "response_percent", ["juice"], {"juice": PUPIL_EFFECT}
    )
    # The paper's model takes the effect to be the same in everyone; this test does not.
    differences = people["juice_percent"] - people["neutral_percent"]
    return [*model, statistics.one_sample(f"{PUPIL_EFFECT}, by person", differences)]


def _figure(
    curves: pd.DataFrame, window: NDArray[np.bool_], people: pd.DataFrame, alone: bool
) -> Figure:
    figure, (course, means) = figures.panels(2, width_in=4.6)
    times_s = curves.columns.to_numpy(float)[window]
    course.axvspan(times_s[0], times_s[-1], color="0.94")
    course.axhline(0, color="0.6", linewidth=0.8, linestyle="--")
    responses = {}
    for liquid, colour in zip(OUTCOMES, _COLOURS, strict=True):
        own = curves[curves.index == liquid]
        figures.band(course, own, _LABELS[liquid], colour)
        responses[_LABELS[liquid]] = (
            own[times_s].mean(axis=1) if alone else people[f"{liquid}_percent"]
        )
    course.legend(frameon=False)
    course.set(
        title="Mean and standard error", xlabel="Seconds from CSd onset", ylabel="Pupil change (%)"
    )
    figures.dots(means, responses, colours=_COLOURS)
    means.set(
        title="In the shaded window",
        ylabel=f"Pupil change per {'trial' if alone else 'person'} (%)",
    )
    return figure
