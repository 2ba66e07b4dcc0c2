"""The pupil's response on each trial of a table, for any paradigm.

A table of trials has `subject`, `run`, `onset`, `length_s` (after which a response is no longer
the event's own), the path of its events table in `FILE`, and the columns that name its condition.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labfiles.errors import BadInput
from paradigms.analysis.pupil import epochs, gaze, glm
from paradigms.analysis.pupil.epochs import MIN_MEASURED, PupilMethod, mean_of_known
from paradigms.analysis.pupil.recordings import EyeInRun
from paradigms.analysis.pupil.trace import Array, clean
from paradigms.analysis.pupil.trials import Codes, EarlierEvents, Trials

_LATENCY_S, _LONGEST_WINDOW_S = 0.5, 4.0
_FEWEST_FOR_GLM, _SHORTEST_FOR_GLM_S = 6, 2.0


@dataclass(frozen=True)
class Responses:
    """All are in per cent, and in the order of the trials. A rejected trial is NaN."""

    method: PupilMethod
    """With the window that was used, and whether the GLM was."""
    times_s: Array
    window: NDArray[np.bool_]
    curves: Array
    """Trial × time."""
    window_means: Array
    sizes: Array
    """Each trial's response: from the GLM, or else its mean in the window."""
    shape: str | None = None
    """The one of `glm.SHAPES` that was fitted."""


def measure(
    recorded: Iterable[tuple[str, Iterable[EyeInRun]]],
    trials: pd.DataFrame,
    method: PupilMethod,
    notes: list[str],
    by: Sequence[str] = (),
    events: pd.DataFrame | None = None,
) -> Responses:
    """`by` names the columns of the conditions. The GLM needs them, and the runs' `events`.

    Those have `FILE`, `onset`, `trial_type` and any of `trial`, `outcome`, `liquid` and `by`.
    """
    window_s = method.window_s or _default_window_s(trials)
    contrast = (
        _contrast(trials, by) if events is not None and _suits_glm(method, window_s) else None
    )
    method = replace(method, window_s=window_s, glm=contrast is not None)
    end_s = min(glm.LONGEST_S, float(trials["length_s"].median())) if method.glm else 0
    times_s = epochs.epoch_times_s(method.baseline_s, max(window_s[1], end_s))
    window = (window_s[0] <= times_s) & (times_s <= window_s[1])
    if not (window_s[0] < trials["length_s"]).any() or not window.any():
        raise BadInput(
            "No sample of a trial lies in the window.", "Give an earlier or longer --window."
        )

    table = Trials.of(trials, by)
    earlier = EarlierEvents(events, trials, by) if method.glm and events is not None else None
    curves, people = np.full((len(trials), len(times_s)), np.nan), trials["subject"].to_numpy()
    fits: list[tuple[NDArray[np.bool_], Array]] = []
    for subject, eyes in recorded:
        if not (own := people == subject).any():
            continue
        theirs = table.part(own)
        curves[own], baselines = _curves(subject, eyes, theirs, times_s, window, method, notes)
        if earlier and np.isfinite(curves[own]).any():
            levels = curves[own] + baselines[:, None]
            fits.append(
                (own, glm.amplitudes(levels, times_s, window, theirs.cells, earlier.of(theirs)))
            )
    means = mean_of_known(curves[:, window], 1)
    if not np.isfinite(means).any():
        raise BadInput("No trial has enough pupil data to analyse.\n  " + "\n  ".join(notes))
    if contrast is None:
        return Responses(method, times_s, window, curves, means, means)
    shape, sizes = glm.clearest_shape([(fit, contrast[own]) for own, fit in fits]), means.copy()
    for own, fit in fits:
        sizes[own] = fit[:, shape] + mean_of_known(means[own] - fit[:, shape], 0)
    return Responses(method, times_s, window, curves, means, sizes, glm.SHAPES[shape])


def _default_window_s(trials: pd.DataFrame) -> tuple[float, float]:
    """The window from a dilation's start to a short trial's end: 0.5 to 4 s at the most."""
    lengths_s = trials["length_s"].clip(upper=1e6)  # an infinite one has no quantile
    end_s = max(min(_LONGEST_WINDOW_S, round(float(lengths_s.quantile(0.05)), 1)), 0.1)
    return min(_LATENCY_S, end_s / 2), end_s


def _suits_glm(method: PupilMethod, window_s: tuple[float, float]) -> bool:
    """Whoever names a window wants the mean in it."""
    long_enough = method.baseline_s >= glm.BEFORE_S and window_s[1] >= _SHORTEST_FOR_GLM_S
    return method.glm and method.window_s is None and long_enough


def _contrast(trials: pd.DataFrame, by: Sequence[str]) -> Codes | None:
    """The first column that varies within enough people to choose the response's shape by."""
    for name in by:
        if (trials.groupby("subject")[name].nunique() > 1).sum() >= _FEWEST_FOR_GLM:
            return pd.factorize(trials[name])[0]
    return None


def _curves(
    subject: str,
    eyes: Iterable[EyeInRun],
    trials: Trials,
    times_s: Array,
    window: NDArray[np.bool_],
    method: PupilMethod,
    notes: list[str],
) -> tuple[Array, Array]:
    """One person's trial × time, and how far each baseline is from usual, over their eyes."""
    during, changes, baselines = times_s < trials.lengths_s[:, None], [], []
    for cut, steady in _epochs(eyes, trials, times_s, method):
        measured = np.where(during, cut[..., 3], np.nan)
        shares = [mean_of_known(measured[:, part], 1) for part in (times_s < 0, window)]
        baseline, outlying = epochs.baselines(cut, times_s, trials.files)
        kept = (np.min(shares, axis=0) >= MIN_MEASURED) & ~(outlying & method.filters)
        change = np.where(during & kept[:, None], epochs.percent_change(cut, times_s), np.nan)
        if method.gaze_correction and kept.any():
            effect = gaze.between_trials(change, cut, times_s, trials.cells)
            if effect is None:
                notes.append(f"sub-{subject}: too few trials with gaze to correct for it.")
            else:
                change -= effect
            shared = np.where(np.isfinite(change), epochs.percent_change(steady, times_s), np.nan)
            change -= np.nan_to_num(mean_of_known(shared, 0))
        changes.append(change)
        baselines.append(np.where(kept, baseline, np.nan))
    curves = mean_of_known(np.reshape(changes, (len(changes), *during.shape)), 0)
    count = int(np.isfinite(curves).any(axis=1).sum())
    if changes and count < len(curves) / 2:
        notes.append(f"sub-{subject}: only {count} of {len(curves)} trials have enough pupil data.")
    return curves, mean_of_known(np.reshape(baselines, (len(changes), len(curves))), 0)


def _epochs(
    eyes: Iterable[EyeInRun], trials: Trials, times_s: Array, method: PupilMethod
) -> list[Array]:
    """The epochs as measured and those of an unchanging pupil, for each eye recorded."""
    by_eye: dict[str, Array] = {}
    for table, eye, raw in eyes:
        own = trials.files == table
        recording = clean(raw, method.blink_pad_s, method.longest_gap_s, method.filters)
        cuts = by_eye.setdefault(eye, np.full((2, len(own), len(times_s), 4), np.nan))
        cuts[0, own] = epochs.epochs(recording, trials.onsets_s[own], times_s)
        if method.gaze_correction:
            cuts[1, own, :, 0] = gaze.across_saccades(recording)(cuts[0, own, :, 1:3])
        del raw, recording  # before the next run is read
    return list(by_eye.values())
