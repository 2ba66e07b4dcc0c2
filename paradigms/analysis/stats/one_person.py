"""Tests over one person's rows, whose index gives their order in time.

Neighbouring rows are alike. Conditions that are mixed in time share that. Where they come in
blocks, or are measures of the same trials, or there is only one, the test is over a few stretches
of rows instead.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from paradigms.analysis.findings import Finding
from paradigms.analysis.stats import anova, statistics
from paradigms.analysis.stats.effect_sizes import with_g

SOURCE_ROW = "_row"
"""A column that numbers the rows as they were before several of their columns were stacked."""
_STRETCHES = 4


def mean(name: str, values: "pd.Series[float]") -> Finding:
    return _over_stretches(statistics.one_sample(name, _stretches(values)), [values])


def compare(
    name: str, rows: pd.DataFrame, value: str, column: str, levels: Sequence[str]
) -> Finding:
    """A t test of two levels, or an ANOVA of more."""
    rows = rows.sort_index(kind="stable")
    if SOURCE_ROW in rows and rows[SOURCE_ROW].duplicated().any():
        cells = rows.pivot(index=SOURCE_ROW, columns=column, values=value)[list(levels)].dropna()
        if len(cells) > 1:  # measures of one trial depend on each other, as two keys' presses do
            if len(levels) == 2:
                return mean(name, cells[levels[0]] - cells[levels[1]])
            return anova.repeated(name, np.array([_stretches(cells[one]) for one in levels]).T, [0])
    samples = [rows[value][rows[column] == level] for level in levels]
    blocked = _in_blocks(rows[column])
    units = [_stretches(one) if blocked else one.to_numpy(float) for one in samples]
    found = (
        statistics.two_samples(name, *units) if len(levels) == 2 else anova.independent(name, units)
    )
    return _over_stretches(found, samples)


def _in_blocks(conditions: "pd.Series[str]") -> bool:
    """Whether the condition changes far less often than it would in a shuffled order."""
    codes = pd.factorize(conditions)[0]
    by_chance = len(codes) - (np.bincount(codes) ** 2).sum() / max(len(codes), 1)
    return bool(np.count_nonzero(np.diff(codes)) < by_chance - len(codes) ** 0.5)


def _stretches(values: "pd.Series[float]") -> statistics.Array:
    """The means of consecutive stretches, shifted so that their mean is that of the rows."""
    ordered = np.asarray(values.sort_index(kind="stable"), np.float64)
    if len(ordered) < 2 * _STRETCHES:
        return ordered
    means = np.array([part.mean() for part in np.array_split(ordered, _STRETCHES)])
    return np.asarray((means - means.mean()) * _widening(ordered) + ordered.mean())


def _widening(ordered: statistics.Array) -> float:
    """The factor by which the stretches' scatter understates their mean's error.

    Neighbouring stretches touch, so they are not independent.

    It takes the rows to be a first-order autoregression.
    """
    centred, count = ordered - ordered.mean(), len(ordered)
    lagged = float(centred[1:] @ centred[:-1]) / max(float(centred @ centred), 1e-300)
    rho = min(max(lagged + (1 + 3 * lagged) / count, 0), 0.9)  # a short series shows too little
    length = count / _STRETCHES
    reach = (1 - rho**length) / (1 - rho)
    neighbours = rho * reach**2 * (1 - rho) / (length * (1 + rho) - 2 * rho * reach)
    shared = 2 * neighbours / _STRETCHES
    return float(np.sqrt((1 + shared * (_STRETCHES - 1)) / (1 - shared)))


def _over_stretches(found: Finding, samples: "Sequence[pd.Series[float]]") -> Finding:
    """The test under its full name, with the number and the effect size of the rows."""
    if found.n == (rows := sum(map(len, samples))):
        return found
    found = replace(found, n=rows, method=f"{found.method} over {_STRETCHES} stretches of trials")
    sd = np.sqrt(np.mean([one.var() for one in samples]))
    return found if np.isnan(found.t) else with_g(found, float(sd))
