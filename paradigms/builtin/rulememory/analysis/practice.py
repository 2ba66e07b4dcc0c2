"""The model-free test: does the cost of a late position shrink from run to run?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from paradigms.analysis.results import Finding
from paradigms.analysis.stats.effect_sizes import with_g
from paradigms.analysis.stats.statistics import one_sample, with_t
from paradigms.builtin.rulememory.recall import Floats

_TERMS = ("position", "run", "position × run")


def practice_effects(trials: pd.DataFrame, as_published: bool = False) -> list[Finding]:
    """Speed and errors by position and run. Every test is secondary until a caller promotes it."""
    findings = []
    for outcome, label, key in (("usable_rt_s", "RT (s)", "rt"), ("error", "Errors", "errors")):
        found = position_by_run(trials, outcome, label)
        findings += [
            one if one.role == "effect" else one.secondary(f"{key}_by_{term}")
            for one, term in zip(found, ("position", "run", "position_and_run"), strict=True)
        ]
        findings += mixed_model(trials, outcome, label) if as_published else []
    return findings


def position_by_run(trials: pd.DataFrame, outcome: str, label: str) -> list[Finding]:
    """A t test of people's regression weights. For one person, their regression."""
    names, people = [f"{label}: {term}" for term in _TERMS], _rows(trials, outcome)
    fitting = [own for own in people if len(own) > 4 and np.linalg.matrix_rank(own[:, :4]) == 4]
    if len(fitting) == 1:
        return _one_person(names, fitting[0])
    betas = np.reshape([np.linalg.lstsq(own[:, :4], own[:, 4])[0] for own in fitting], (-1, 4))
    return [
        replace(one_sample(name, own), method="t test of people's regression weights")
        for name, own in zip(names, betas.T, strict=False)
    ]


def _one_person(names: Sequence[str], rows: Floats) -> list[Finding]:
    """Slow trials scatter more, so the errors are HC3. A person's slow drift passes for `run`."""
    design, values = rows[:, :4], rows[:, 4]
    betas = (solver := np.linalg.pinv(design)) @ values
    leverage = np.minimum((design * solver.T).sum(axis=1), 0.99)
    errors = np.sqrt(solver**2 @ ((values - design @ betas) / (1 - leverage)) ** 2)
    position, run, both = (
        with_t(Finding(name, "regression with HC3 errors", len(rows), beta), error, len(rows) - 4)
        for name, beta, error in zip(names, betas.tolist(), errors, strict=False)
    )
    sd = float((values - design @ betas).std(ddof=4))
    return [with_g(position, sd), run.effect(), with_g(both, sd)]


def mixed_model(trials: pd.DataFrame, outcome: str, label: str) -> list[Finding]:
    """The paper's, with every effect free to differ between people."""
    people = _rows(trials, outcome)
    count, df = sum(map(len, people)), len(people) - 1
    if df < 1 or count <= 4 * len(people) or np.linalg.matrix_rank(np.vstack(people)) < 5:
        return []
    betas, errors = _fit(np.array([own.T @ own for own in people]), count)
    return [
        with_t(
            Finding(f"{label}: {term}, mixed model", "mixed model", count, beta), error, df
        ).published()
        for term, beta, error in zip(_TERMS, betas.tolist(), errors, strict=False)
    ]


def _rows(trials: pd.DataFrame, outcome: str) -> list[Floats]:
    """Each person's position and run, both centred, their product, 1, and the outcome.

    Position 5 is left out, because the end of a list is known from the start.
    """
    data = trials[trials["position"] < 5].dropna(subset=outcome)
    position, run = data["position"] - 2.5, data["run"] - trials["run"].mean()
    rows = np.column_stack([position, run, position * run, np.ones(len(data)), data[outcome]])
    people, names = pd.factorize(data["participant"])
    return [rows[people == one].astype(float) for one in range(len(names))]


def _fit(products: Floats, trials: int) -> tuple[Floats, Floats]:
    """REML estimates and standard errors, from each person's cross-products of [X y].

    The gradient methods of statsmodels give up where people hardly differ, as they do in errors,
    and its intervals are then many times too wide.
    """
    lower = np.tril_indices(4)

    def whiten(entries: Floats) -> tuple[Floats, float]:
        """The pooled cross-products under the random effects whose Cholesky factor is given."""
        factor = np.zeros((4, 4))
        factor[lower] = entries
        reach = factor.T @ products[:, :4]
        inner = np.eye(4) + reach[:, :, :4] @ factor
        pooled = (products - reach.mT @ np.linalg.solve(inner, reach)).sum(axis=0)
        return pooled, float(np.linalg.slogdet(inner)[1].sum())

    def deviance(entries: Floats) -> float:
        pooled, spread = whiten(entries)
        fixed, whole = np.linalg.slogdet(pooled[:4, :4])[1], np.linalg.slogdet(pooled)[1]
        return float(spread + fixed + (trials - 4) * (whole - fixed))

    entries = np.zeros(len(lower[0]))
    if len(products) > 1:
        fits = [minimize(deviance, size * np.eye(4)[lower]) for size in (0.1, 1)]
        entries = min(fits, key=lambda fit: fit.fun).x
    inverse = np.linalg.inv((pooled := whiten(entries)[0])[:4, :4])
    betas = inverse @ pooled[:4, 4]
    variance = (pooled[4, 4] - betas @ pooled[:4, 4]) / (trials - 4)
    return betas, np.sqrt(variance * np.diag(inverse))
