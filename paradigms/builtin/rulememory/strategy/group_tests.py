"""The strategy analysis's one test of the models, and the paper's tests."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from paradigms.analysis.findings import Finding
from paradigms.analysis.stats.statistics import one_sample
from paradigms.builtin.rulememory.strategy.models import EXTENDED, MODELS, Model

MEMORY = "memory beside the rule"


def memory_test(memory_r: Sequence[float]) -> Finding:
    """Whether people use memory as M0 says, from each one's `held_out.memory_r`."""
    found = one_sample("Memory beside the rule (held-out r)", memory_r)
    if found.n < 2:
        return found.effect()
    p = float(stats.t.sf(found.t, found.df))
    return replace(found, method="t test, one-sided", p=p).primary(MEMORY)


def likelihood_ratios(
    people: pd.DataFrame, models: Sequence[Model], fixed_count: int
) -> pd.DataFrame:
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
