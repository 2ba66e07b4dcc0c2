"""Fits everyone, and gathers the comparison of models and the tests."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from labfiles.errors import BadInput
from paradigms.analysis.results import Results
from paradigms.analysis.stats.statistics import one_sample
from paradigms.builtin.rulememory.analysis.practice import practice_effects
from paradigms.builtin.rulememory.analysis.trials import labelled, usable
from paradigms.builtin.rulememory.strategy.figure import draw
from paradigms.builtin.rulememory.strategy.models import EXTENDED, MODELS, Fit, Model, Person
from paradigms.builtin.rulememory.strategy.search import BOUNDS, fit_all, fit_extended
from paradigms.builtin.rulememory.strategy.transitions import find_transitions, slowing_test

FEWEST_TRIALS = 30  # twice the numbers that M0 estimates
_BRIEF = ["participant", "n_trials", "alpha", "lambda", "gamma", "rule_trials", "aic"]
_BETAS = {
    "beta_cost": "Cost of a step (s)",
    "beta_strength": "Memory strength (s per SD)",
    "beta_rule_practice": "Cost × practice of the rule",
}


def analyze(
    tables: Mapping[str, pd.DataFrame],
    fixed: Mapping[str, float],
    progress: Callable[[Sequence[str], str], Iterable[str]] = lambda names, _: names,
) -> Results:
    """`tables` holds each person's trials, and `fixed` any of alpha, lambda and gamma."""
    enough = [name for name in tables if usable(tables[name]).sum() >= FEWEST_TRIALS]
    few = f"fewer than {FEWEST_TRIALS} correct trials with a response time of 0.3 to 10 s"
    if not enough:
        raise BadInput(f"{', '.join(tables):.200}: {few}.", "Check correct and response_time.")
    notes = [f"{name} is left out, with {few}." for name in tables if name not in enough]

    extended = EXTENDED if len(fixed) < len(BOUNDS) else ()
    if not extended:
        notes.append("M6 to M8 are left out: with every parameter fixed, nothing is searched.")
    participants, frames, transitions = [], [], {}
    for name in progress(enough, "Fitting"):
        person = Person(tables[name])
        fits = fit_all(person, fixed)
        if extended:
            fits |= fit_extended(person, fixed, fits["M0"])
        transitions[name] = find_transitions(tables[name], fits["M0"].memory, person.kept)
        points = {one.cue: one.trial for one in transitions[name]}
        participants.append(_describe(name, person, fits) | {"transitions": points})
        frames.append(_label(name, tables[name], person, fits["M0"]))
    people = pd.DataFrame(participants).drop(columns="transitions")
    trials = pd.concat(frames, ignore_index=True)
    models = _compare(people, (*MODELS, *extended), len(fixed))
    points_table = pd.DataFrame(
        [
            (name, one.cue, one.trial, one.showings_before, one.slowing_s)
            for name, found in transitions.items()
            for one in found
        ],
        columns=["participant", "cue", "trial", "showings_before", "slowing_s"],
    ).astype({"trial": "Int64", "showings_before": "Int64"})

    slowing, chance_s = slowing_test(list(transitions.values()))
    slowing_s = points_table.groupby("participant")["slowing_s"].mean()
    findings = [one_sample(label, people[column]) for column, label in _BETAS.items()]
    findings += [one_sample("Slowing at the transition (s)", slowing_s), slowing]
    findings += practice_effects(trials)
    by_cue = points_table.pivot(index="participant", columns="cue", values="trial").loc[enough]
    return Results(
        summary={
            "aic_sum": float(people["aic"].sum()),
            "best_model": models["model"].iloc[models["aic_sum"].argmin()],
            "fixed": dict(fixed),
            "models": models.to_dict("records"),
            "participants": participants,
        },
        findings=findings,
        tables={
            "participants": people,
            "fits": people[_BRIEF],
            "first_memory_trials": by_cue.astype(float).reset_index(),
            "models": models,
            "transitions": points_table,
            "trials": trials,
        },
        shown=["fits", "first_memory_trials", "models"],
        figures={"strategy": draw(trials, models, slowing.estimate, chance_s)},
        notes=notes,
    )


def _describe(name: str, person: Person, fits: Mapping[str, Fit]) -> dict[str, Any]:
    best = fits["M0"]
    return {
        "participant": name,
        **dict(zip(BOUNDS, best.parameters.tolist(), strict=True)),
        "n_trials": len(person.rt_s),
        "rule_trials": int(best.rule.sum()),
        "memory_trials": int(best.memory.sum()),
        **{f"beta_{term}": beta for term, beta in best.betas.items()},
        "mse": best.mse,
        "aic": best.aic,
        **{f"aic_{model.lower()}": fit.aic for model, fit in fits.items() if fit is not best},
        **{
            f"{model.name.lower()}_{parameter}": value
            for model in EXTENDED
            if model.name in fits
            for parameter, value in zip(
                model.parameters, fits[model.name].parameters.tolist(), strict=True
            )
        },
    }


def _label(name: str, trials: pd.DataFrame, person: Person, fit: Fit) -> pd.DataFrame:
    return labelled(name, trials).assign(
        strategy=np.select([fit.rule, fit.memory], ["rule", "memory"], "first"),
        cost=person.practice.recall(fit.parameters[None])[0][0].astype(int),
    )


def _compare(people: pd.DataFrame, models: Sequence[Model], fixed_count: int) -> pd.DataFrame:
    """Each model against M0, by summed AIC, and those that it contains by likelihood ratio."""
    aic = people[["aic", *(f"aic_{model.name.lower()}" for model in models[1:])]].to_numpy()
    rows = []
    for index, model in enumerate(models):
        fewer = MODELS[0].size - model.size
        worse = float((aic[:, index] - aic[:, 0]).sum())
        chi2 = worse + 2 * fewer * len(people)
        df = (fewer - fixed_count * (not model.chooses)) * len(people)
        if model in EXTENDED:
            chi2, df = np.nan, 0
        p = float(stats.chi2.sf(chi2, df)) if df else np.nan
        wins = int((aic.argmin(axis=1) == index).sum())
        rows.append((model.name, model.about, aic[:, index].sum(), worse, wins, chi2, df, p))
    return pd.DataFrame(
        rows, columns=["model", "about", "aic_sum", "above_m0", "best_for", "chi2", "df", "p"]
    )
