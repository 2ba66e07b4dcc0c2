"""Whether several conditions differ at all. Neither test assumes equal variances."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import isnan, nan

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import linalg, special

from paradigms.analysis.findings import Finding
from paradigms.analysis.stats.effect_sizes import with_eta_squared
from paradigms.analysis.stats.statistics import group_means


@dataclass(frozen=True)
class FTest(Finding):
    """`df` is that of the error."""

    f: float = nan
    df_effect: float = nan


def repeated(
    name: str, cells: NDArray[np.float64], axes: Sequence[int], groups: ArrayLike | None = None
) -> FTest:
    """One effect of a repeated-measures ANOVA, with Greenhouse and Geisser's correction.

    `cells` is person × factor × factor ..., and `axes` numbers the effect's factors from 0.
    People's counterbalancing `groups` are given equal weight.
    """
    people, *sizes = cells.shape
    over = "" if groups is None else " over counterbalancing groups"
    found = FTest(name, f"repeated-measures ANOVA{over}", people)
    if people < 2:
        return found
    parts = [
        linalg.helmert(size) if axis in axes else np.full((1, size), size**-0.5)
        for axis, size in enumerate(sizes)
    ]
    scores = cells.reshape(people, -1) @ reduce(np.kron, parts).T
    mean, residuals, weight, df_people = group_means(
        scores, np.zeros(people) if groups is None else groups
    )
    covariance = residuals.T @ residuals / df_people
    if (error := np.trace(covariance)) < 1e-18:
        return found
    f = float((mean**2).sum() / (weight * error))
    df_effect = float(error**2 / (covariance**2).sum())
    df = df_effect * df_people
    return _with_f(found, f, df_effect, df)


def uncorrected(found: FTest, levels: int) -> FTest:
    """One factor's repeated-measures test as if its variances were equal, as in many papers."""
    return (
        found
        if isnan(found.f)
        else _with_f(found, found.f, levels - 1, (levels - 1) * (found.n - 1))
    )


def independent(name: str, samples: Sequence[ArrayLike]) -> FTest:
    """Welch's ANOVA."""
    from statsmodels.stats.oneway import anova_oneway

    known = [one[np.isfinite(one)] for one in (np.asarray(sample, float) for sample in samples)]
    found = FTest(name, "Welch's ANOVA", sum(map(len, known)))
    if any(len(one) < 2 or np.ptp(one) == 0 for one in known):
        return found
    test = anova_oneway(known, use_var="unequal")
    df_effect, df = map(float, test.df)
    return _with_f(found, float(test.statistic), df_effect, df)


def _with_f(found: FTest, f: float, df_effect: float, df: float) -> FTest:
    tested = replace(
        found, f=f, df_effect=df_effect, df=df, p=float(special.fdtrc(df_effect, df, f))
    )
    return with_eta_squared(tested, f, df_effect)
