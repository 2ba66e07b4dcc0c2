"""`analyze learning`: from a dataset to the fits, what they can tell, and the figure."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.learning.comparison import Comparison
from paradigms.analysis.learning.figure import SHOWING, learning_curves
from paradigms.analysis.learning.models import MODELS, NONE
from paradigms.analysis.learning.readout import FEWEST_FOR_GROUP, Group, read_out
from paradigms.analysis.learning.recovery import GROUPS, MOST_MISTAKES, Recovery
from paradigms.analysis.learning.task import Learning
from paradigms.analysis.learning.trials import LEADS_TO, Trials, read_trials, responses
from paradigms.analysis.reading import rows
from paradigms.analysis.reading.cells import Cells
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.reading.lived import COUNTS
from paradigms.analysis.results import Results

FIT_CHECKSUM = "fit_crc32"
PUPIL = "Pupil (%)"
Parameters = Mapping[str, float]
_RECOVERY_NOTE = (
    f"Confusion and recovery come from {GROUPS} simulated groups of each true_model, with these "
    "trials and this noise: how often each model came first, and how well parameters came back."
)


def analyze(dataset: Dataset, task: Learning, *, column_given: bool = True) -> Results:
    """Fit and compare the learning models.

    Unless the user gave the column, the pupil stands in where most trials lack it.
    """
    notes: list[str] = []
    trials = read_trials(dataset, task, notes)
    name, found = _responses(dataset, trials, task.column, column_given, notes)
    people = trials.people()
    group = read_out(
        [trials.experience(own) for own in people.values()],
        [np.asarray(found.loc[own.index], np.float64) for own in people.values()],
    )
    subjects = [list(people)[at] for at in group.places]
    if not subjects:
        raise BadInput(
            f"Nobody has enough trials with a varying {name} to fit.",
            "Each person needs about a dozen. Check --cue and --column.",
        )
    notes += rows.absence_notes(dataset, trials.table)
    notes += [
        f"sub-{one} is left out: their {name} never varies, or too few trials have it."
        for one in people
        if one not in subjects
    ]
    comparison = Comparison(group, group.learning_test(_counterbalancing(dataset, subjects)))
    each = [_parameters_of(comparison, trials, at) for at in range(len(subjects))]
    means = {
        model: {key: float(np.mean([one[model][key] for one in each])) for key in keys}
        for model, keys in each[0].items()
    }
    table, slopes = _trial_table(trials, [people[one] for one in subjects], group, each)
    summary = {
        "best_model": comparison.best,
        "candidates": comparison.candidates(),
        "conclusion": _conclusion(comparison, len(subjects)),
        "response": name,
        "learning": asdict(task),
        "autocorrelation": group.autocorrelation,
        "group": means,
        "models": (models := _model_table(comparison, means)).to_dict("records"),
        "people": [
            {"subject": subject, "trials": len(readout.answered), **own}
            for subject, readout, own in zip(subjects, group.readouts, each, strict=True)
        ],
        **recovery_summary(comparison.recovery),
    }
    summary[FIT_CHECKSUM] = fit_checksum(summary)
    people_table = pd.json_normalize(summary["people"]).join(slopes)
    for model, fit in comparison.fits.items():
        people_table[f"{model}.score"] = fit.scores[0]
    titles = {one: f"{one} ({verdict})" for one, verdict in _verdicts(comparison).items()}
    return Results(
        summary=summary,
        findings=[comparison.test],
        tables={"models": models, "people": people_table, "trials": table}
        | recovery_tables(comparison.recovery),
        shown=["models", "confusion", "recovery"],
        figures={"curves": learning_curves(table, titles, name)},
        notes=[_RECOVERY_NOTE, *notes],
        methods=_methods(group, name),
    )


def signals_of(
    trials: Trials, own: pd.DataFrame, model: str, parameters: Parameters
) -> pd.DataFrame:
    """One person's trial × the model's values and errors, in the outcome's units."""
    scaled = {**parameters, "start": (parameters.get("start", 0) - trials.lowest) / trials.span}
    found = pd.DataFrame(trials.experience(own).signals(MODELS[model](**scaled)), own.index)
    for name in found.columns.intersection(["prediction_error", "then_error"]):
        found[name] *= trials.span
    for name in found.columns.intersection(["value", "then_value"]):
        found[name] = trials.lowest + trials.span * found[name]
    return found


def recovery_summary(recovery: Recovery) -> dict[str, Any]:
    return {
        "confusion": recovery.confusion().to_dict("index"),
        "inseparable": recovery.inseparable(),
        "recovery": recovery.parameters.to_dict("records"),
    }


def recovery_tables(recovery: Recovery) -> dict[str, pd.DataFrame]:
    return {"confusion": recovery.confusion().reset_index(), "recovery": recovery.parameters}


def _responses(
    dataset: Dataset, trials: Trials, column: str | None, column_given: bool, notes: list[str]
) -> tuple[str, "pd.Series[float]"]:
    """What they are called, and each trial's. Those of scans that do not count are NaN."""
    wanted = trials.table[COUNTS].astype(bool)
    if dataset.session is not None:
        wanted &= trials.table["session"] == dataset.session
    if column and (column_given or Cells.parse(column).are_in(trials.events)):
        found = responses(trials, column)
        if column_given or found[wanted].notna().mean() >= 0.5:
            return column, found.where(wanted)
        notes.append(f"Most trials have no {column}, so the pupil is fitted.")
    from paradigms.analysis.learning.pupil import pupil_responses

    return PUPIL, pupil_responses(dataset, trials, wanted, notes)


def _counterbalancing(dataset: Dataset, subjects: Sequence[str]) -> Any:
    """Each one's group, if every group is filled and enough people are left to test with."""
    groups = [dataset.counterbalancing.get(subject) for subject in subjects]
    every = set(dataset.counterbalancing.values())
    usable = len(every) > 1 and set(groups) == every and len(groups) >= 2 * len(every)
    return np.array(groups) if usable else None


def fit_checksum(summary: Mapping[str, object]) -> int:
    """A checksum of what `regressors` takes from a saved fit."""
    taken = [summary.get(key) for key in ("response", "learning", "candidates", "group")]
    return zlib.crc32(msgspec.json.encode(taken))


def _parameters_of(comparison: Comparison, trials: Trials, at: int) -> dict[str, dict[str, float]]:
    found: dict[str, dict[str, float]] = {NONE: {}}
    for model, fit in comparison.fits.items():
        found[model] = {key: float(values[0, at]) for key, values in fit.people.items()}
        found[model]["start"] = trials.lowest + trials.span * found[model]["start"]
    return found


def _trial_table(
    trials: Trials,
    people: Sequence[pd.DataFrame],
    group: Group,
    parameters: Sequence[Mapping[str, Parameters]],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each trial with each model's signals at that person's parameters, and people's slopes."""
    kept = ["subject", "session", "run", "trial", "onset", "cue", "then", "outcome", LEADS_TO]
    parts: list[pd.DataFrame] = []
    slopes: list[dict[str, float]] = []
    for own, readout, theirs in zip(people, group.readouts, parameters, strict=True):
        columns: dict[str, Any] = {SHOWING: readout.experience.showings() + 1}
        columns["response"] = readout.responses
        slopes.append({})
        for model, values in theirs.items():
            signals = signals_of(trials, own, model, values)
            fitted, slope = readout.fitted(signals["value"].to_numpy())
            columns[f"{model}.response"] = np.where(np.isfinite(readout.responses), fitted, np.nan)
            if model != NONE:
                columns |= {f"{model}.{name}": signal for name, signal in signals.items()}
                slopes[-1][f"{model}.slope"] = slope
        parts.append(pd.concat([own[kept], pd.DataFrame(columns, own.index)], axis=1))
    table = pd.concat(parts, ignore_index=True).replace("", np.nan)
    empty = [name for name in ("session", "then") if table[name].isna().all()]
    return table.drop(columns=empty), pd.DataFrame(slopes)


def _verdicts(comparison: Comparison) -> dict[str, str]:
    standing, names = comparison.candidates(), comparison.recovery.names
    if standing == [NONE]:
        return {name: "best" if name == NONE else "no better" for name in names}
    word = "best" if len(standing) == 1 else "inseparable"
    return {name: word if name in standing else "worse" for name in names}


def _model_table(comparison: Comparison, means: Mapping[str, Parameters]) -> pd.DataFrame:
    top, table = comparison.lead(NONE)[0], []
    for name, verdict in _verdicts(comparison).items():
        behind, error = comparison.lead(name)
        values = ", ".join(f"{key} {value:.2f}" for key, value in means[name].items())
        table.append((name, verdict, top - behind, behind, error, values))
    return pd.DataFrame(table, columns=["model", "verdict", "score", "behind", "se", "means"])


def _conclusion(comparison: Comparison, people: int) -> str:
    first, *others = standing = comparison.candidates()
    if first == NONE:
        return "No learning was found. The best model is none."
    if not others:
        return f"The best model is {first}."
    names = f"{', '.join(standing[:-1])} and {standing[-1]}"
    who = "People" if people > 1 else "This person"
    return f"{who} learned, but these data cannot tell {names} apart. No winner is named."


def _methods(group: Group, response: str) -> list[str]:
    few = len(group.readouts) < FEWEST_FOR_GROUP
    scoring = (
        "People's parameters were pooled hierarchically on a grid, and each model was scored by "
        "the log density with which it predicted each person from all the others."
        if len(group.readouts) > 1
        else "Each model was scored by its likelihood, averaged over a grid of its parameters."
    )
    return [
        f"The models {', '.join(group.models)} and one without learning were fitted to each "
        f"trial's response ({response}), using the outcomes that each person really received.",
        "The response was a linear function of the cue's value, beside a level for each scan, "
        "drift, habituation to the scan and to the cue, and the last outcome, with first-order "
        f"autocorrelated noise ({group.autocorrelation:.2f}).",
        "Learning was tested by each person's partial correlation of response and value"
        f"{', within each cue' * few}, at usual parameters that were not fitted.",
        scoring,
        f"Each model was simulated in {GROUPS} groups with these trials and noise, and refitted. "
        f"One was preferred to another only if neither was mistaken for the other in over "
        f"{MOST_MISTAKES:.0%} of these"
        + ("." if few else ", and its lead held over people (one-sided p < 0.05)."),
    ]
