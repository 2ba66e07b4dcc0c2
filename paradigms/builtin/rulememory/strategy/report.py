"""Fits everyone, and gathers the comparison of models and the tests."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.results import Results
from paradigms.analysis.stats.statistics import one_sample
from paradigms.analysis.workers import open_workers
from paradigms.builtin.rulememory.analysis import behaviour
from paradigms.builtin.rulememory.analysis.practice import practice_effects
from paradigms.builtin.rulememory.analysis.trials import labelled, usable
from paradigms.builtin.rulememory.strategy import held_out
from paradigms.builtin.rulememory.strategy.figure import draw, draw_published
from paradigms.builtin.rulememory.strategy.group_tests import likelihood_ratios, memory_test
from paradigms.builtin.rulememory.strategy.models import EXTENDED, MODELS, Fit, Model, Person
from paradigms.builtin.rulememory.strategy.search import BOUNDS, fit_all, fit_extended
from paradigms.builtin.rulememory.strategy.transitions import find_transitions, slowing_test

FEWEST_TRIALS = 30  # twice the numbers that M0 estimates
_BRIEF = ["participant", "n_trials", "alpha", "lambda", "gamma", "rule_trials", "memory_r"]
_BETAS = {
    "beta_cost": "Cost of a step (s)",
    "beta_strength": "Memory strength (s per SD)",
    "beta_rule_practice": "Cost × practice of the rule",
}
_METHODS = (
    "The models of rule and memory were fitted to each person's response times on correct trials "
    "without outliers.",
    f"They were compared by {held_out.FOLDS}-fold cross-validation, in which the training trials "
    "weighed a fixed set of candidate parameters by their likelihood.",
    "To test for memory, M0's terms were added to a model in which counting only speeds up (M9). "
    "On held-out trials, what they added was correlated with M9's errors for each person.",
    *behaviour.METHODS,
)
_DEPARTURES = (
    "Yang and Jiang (2025) compared the models by AIC and likelihood ratio, which favour M0 even "
    "in people who only count, since its transition points are fitted to the same trials.",
    "For the same reason, M0's weights and the slowing at its points are not tested.",
)


def analyze(
    tables: Mapping[str, pd.DataFrame],
    fixed: Mapping[str, float],
    progress: Callable[[Sequence[str], str], Iterable[str]] = lambda names, _: names,
    as_published: bool = False,
    jobs: int = 1,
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
    participants, frames, transitions, errors = [], [], {}, []
    with open_workers(jobs) as workers:
        done = workers.results(partial(_fit, tables[name], fixed, extended) for name in enough)
        for name in progress(enough, "Fitting"):
            person, (fits, memory_r, own_errors) = Person(tables[name]), next(done)
            transitions[name] = find_transitions(tables[name], fits["M0"].memory, person.kept)
            points = {one.cue: one.trial for one in transitions[name]}
            more = {"memory_r": memory_r, "transitions": points}
            participants.append(_describe(name, person, fits) | more)
            frames.append(_label(name, tables[name], person, fits["M0"]))
            errors.append(own_errors)
    people = pd.DataFrame(participants).drop(columns="transitions")
    trials = pd.concat(frames, ignore_index=True)
    models = _compare(pd.DataFrame(errors), (*MODELS, *extended))
    papers = likelihood_ratios(people, (*MODELS, *extended), len(fixed))
    points_table = pd.DataFrame(
        [
            (name, one.cue, one.trial, one.showings_before, one.slowing_s)
            for name, found in transitions.items()
            for one in found
        ],
        columns=["participant", "cue", "trial", "showings_before", "slowing_s"],
    ).astype({"trial": "Int64", "showings_before": "Int64"})

    slowing_s = points_table.groupby("participant")["slowing_s"].mean()
    fitted = [one_sample(label, people[column]) for column, label in _BETAS.items()]
    fitted.append(one_sample("Slowing at the fitted transition (s)", slowing_s))
    findings = [memory_test(list(people["memory_r"])), *(one.effect() for one in fitted)]
    findings += practice_effects(trials, as_published)
    figures = {"strategy": draw(trials, models, people["memory_r"])}
    if as_published:
        slowing, chance_s = slowing_test(list(transitions.values()))
        findings += [replace(one, name=f"{one.name}, tested").published() for one in fitted]
        findings.append(slowing.published())
        figures["published_strategy"] = draw_published(papers, slowing.estimate, chance_s)
    notes.append("The fit makes transition points and slowing even in people who only count.")
    both = models.merge(papers if as_published else papers.assign(p=np.nan), how="left")
    by_cue = points_table.pivot(index="participant", columns="cue", values="trial").loc[enough]
    return Results(
        summary={
            "aic_sum": float(people["aic"].sum()),
            "best_model": models["model"].iloc[models["held_out_above_m0"].argmin()],
            "fixed": dict(fixed),
            "models": both.to_dict("records"),
            "participants": participants,
        },
        findings=findings,
        tables={
            "participants": people,
            "fits": people[_BRIEF],
            "first_memory_trials": by_cue.astype(float).reset_index(),
            "models": models,
            "published_models": papers,
            "transitions": points_table,
            "trials": trials,
        },
        shown=["fits", "first_memory_trials", "models", "published_models"],
        figures=figures,
        notes=notes,
        methods=_METHODS,
        departures=_DEPARTURES + behaviour.DEPARTURES * (len(people) > 1),
        published=["published_models", "published_strategy"],
    )


def _fit(
    trials: pd.DataFrame, fixed: Mapping[str, float], extended: Sequence[Model]
) -> tuple[dict[str, Fit], float, dict[str, float]]:
    """One person's fits, their `memory_r`, and each model's held-out error."""
    fits = fit_all(person := Person(trials), fixed)
    if extended:
        fits |= fit_extended(person, fixed, fits["M0"])
    errors = held_out.mean_squared_errors(trials, (*MODELS, *extended), fixed)
    return fits, held_out.memory_r(trials, fixed), errors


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


def _compare(errors: pd.DataFrame, models: Sequence[Model]) -> pd.DataFrame:
    """How far each model's held-out error is above M0's, in per cent on a log scale."""
    about = {one.name: one.about for one in models} | {held_out.SPEEDING: held_out.SPEEDING_ABOUT}
    logs = np.log(errors[list(about)].to_numpy().clip(1e-12))
    return pd.DataFrame(
        {
            "model": list(about),
            "about": list(about.values()),
            "held_out_above_m0": 100 * (logs - logs[:, :1]).mean(axis=0),
            "held_out_best_for": np.bincount(logs.argmin(axis=1), minlength=len(about)),
        }
    )
