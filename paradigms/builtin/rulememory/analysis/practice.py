"""The model-free test: does the cost of a late position shrink from run to run?"""

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from paradigms.analysis.results import Finding
from paradigms.analysis.stats.statistics import with_t
from paradigms.builtin.rulememory.recall import Floats

_TERMS = ("position", "run", "position × run")


def practice_effects(trials: pd.DataFrame) -> list[Finding]:
    return position_by_run(trials, "usable_rt_s", "RT (s)") + position_by_run(
        trials, "error", "Errors"
    )


def position_by_run(trials: pd.DataFrame, outcome: str, label: str) -> list[Finding]:
    """Position (1 to 4) and run, both centred, with every effect free to differ between people.

    Position 5 is left out, because the end of a list is known from the start.
    """
    data = trials[trials["position"] < 5].dropna(subset=outcome)
    position, run = data["position"] - 2.5, data["run"] - trials["run"].mean()
    rows = np.column_stack([position, run, position * run, np.ones(len(data)), data[outcome]])
    people = pd.factorize(data["participant"])[0]
    count = len(set(people))
    method = "mixed model" if count > 1 else "regression"
    names = [f"{label}: {term}" for term in _TERMS]
    if len(data) <= 4 * count or np.linalg.matrix_rank(rows) < 5:
        return [Finding(name, method, len(data)) for name in names]
    products = np.array([rows[people == one].T @ rows[people == one] for one in range(count)])
    betas, errors = _fit(products, len(data))
    df = count - 1 if count > 1 else len(data) - 4
    return [
        with_t(Finding(name, method, len(data), float(beta)), error, df)
        for name, beta, error in zip(names, betas, errors, strict=False)
    ]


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
