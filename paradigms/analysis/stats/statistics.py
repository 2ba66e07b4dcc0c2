"""The tests that the analyses report, each as one row of the same table."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from math import nan

import numpy as np
import pandas as pd
import scipy  # which loads its slow `stats` only when a test needs it
from numpy.typing import ArrayLike, NDArray
from scipy import special

from paradigms.analysis.findings import Finding
from paradigms.analysis.stats.effect_sizes import sized, with_g

Array = NDArray[np.float64]


def one_sample(name: str, values: ArrayLike, null: float = 0.0) -> Finding:
    known = _known(values)
    found = Finding(name, "t test", len(known), float(known.mean()) if len(known) else nan, null)
    if len(known) < 2:
        return found
    sd = float(known.std(ddof=1))
    return with_g(with_t(found, sd / len(known) ** 0.5, len(known) - 1), sd)


def over_groups(name: str, values: ArrayLike, groups: ArrayLike) -> Finding:
    """A t test of the mean of the counterbalancing groups' means, against 0.

    What a picture or a button adds then cancels, however many people each group has.
    """
    known = np.isfinite(array := np.asarray(values, float))
    mean, residuals, weight, df = group_means(array[known], np.asarray(groups)[known])
    sd = float(np.sqrt((residuals**2).sum() / df))
    found = Finding(name, "t test over counterbalancing groups", int(known.sum()), float(mean))
    return with_g(with_t(found, sd * weight**0.5, df), sd)


def group_means(values: Array, groups: ArrayLike) -> tuple[Array, Array, float, int]:
    """The mean of the groups' means along the first axis, and the residuals from those means.

    Then follow the share of a residual's variance that this mean has, and their degrees of freedom.
    """
    _, labels, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    means = np.array([values[labels == at].mean(axis=0) for at in range(len(sizes))])
    weight = float((1 / sizes).sum() / len(sizes) ** 2)
    return means.mean(axis=0), values - means[labels], weight, len(values) - len(sizes)


def slopes(name: str, rows: pd.DataFrame, value: str, along: str) -> Finding:
    """A t test of each `subject`'s least-squares slope of one column along another."""
    rows = rows.dropna(subset=[value, along])
    people = rows["subject"]
    x = rows[along] - rows[along].groupby(people).transform("mean")
    spread = (x * x).groupby(people).sum()
    each = (x * rows[value]).groupby(people).sum() / spread.where(spread > 0)
    return replace(one_sample(name, each), method="t test of people's slopes")


def two_samples(name: str, first: ArrayLike, second: ArrayLike) -> Finding:
    """Welch's test of `first` minus `second`."""
    one, other = _known(first), _known(second)
    difference = float(one.mean() - other.mean()) if len(one) and len(other) else nan
    found = Finding(name, "Welch's t test", len(one) + len(other), difference)
    if min(len(one), len(other)) < 2 or np.ptp(one) + np.ptp(other) == 0:
        return found
    a, b = one.var(ddof=1) / len(one), other.var(ddof=1) / len(other)
    df = (a + b) ** 2 / (a**2 / (len(one) - 1) + b**2 / (len(other) - 1))
    sd = float(np.sqrt((one.var(ddof=1) + other.var(ddof=1)) / 2))
    return with_g(with_t(found, np.sqrt(a + b), df), sd)


def binomial(name: str, hits: int, n: int) -> Finding:
    """A count of two-choice answers against guessing."""
    test = scipy.stats.binomtest(hits, n)
    low, high = (float(n * share) for share in test.proportion_ci())
    found = Finding(name, "binomial test", n, hits, n / 2, low, high, p=float(test.pvalue))
    return sized(found, "share", hits / n, low / n, high / n)


def correlation(name: str, first: ArrayLike, second: ArrayLike) -> Finding:
    pairs = np.array([first, second], float)
    x, y = pairs[:, np.isfinite(pairs).all(axis=0)]
    if len(x) < 3 or min(np.ptp(x), np.ptp(y)) < 1e-12:
        return Finding(name, "Pearson's r", len(x))
    test = scipy.stats.pearsonr(x, y)
    r, df = float(test.statistic), len(x) - 2
    low, high = map(float, test.confidence_interval())
    t = r * (df / (1 - r * r)) ** 0.5 if abs(r) < 1 else nan
    found = Finding(name, "Pearson's r", len(x), r, 0.0, low, high, t, df, float(test.pvalue))
    return sized(found, "r", r, low, high)


def slope_difference(name: str, x: ArrayLike, first: ArrayLike, second: ArrayLike) -> Finding:
    """The slope of `first` on `x` less that of `second`, with one of each per person.

    This is the interaction in a mixed model with a random intercept per person. With two values
    a person, that reduces to a regression of their difference.
    """
    pairs = np.array([x, np.subtract(first, second)], float)
    across, difference = pairs[:, np.isfinite(pairs).all(axis=0)]
    found = Finding(name, "regression of people's differences", len(across))
    if len(across) < 3 or np.ptp(across) < 1e-12:
        return found
    fit = scipy.stats.linregress(across, difference)
    return with_t(replace(found, estimate=float(fit.slope)), fit.stderr, len(across) - 2)


def mixed_model(
    data: pd.DataFrame, outcome: str, predictors: Sequence[str], names: dict[str, str]
) -> list[Finding]:
    """Fit by REML with a random intercept per `subject`; report the terms that `names` names.

    It takes each effect to be the same in everyone, and finds false ones where people differ. So
    it serves only for tests as published.

    The intercept's term is "intercept". Degrees of freedom are nlme's for a predictor that
    varies within people, since the normal approximation is too bold for a small group.
    """
    from statsmodels.regression.mixed_linear_model import MixedLM

    data = data.dropna(subset=[outcome, *predictors])
    design = data[list(predictors)].astype(float).assign(intercept=1.0)
    people = data["subject"].nunique()
    df = len(data) - people - len(predictors)
    found = {term: Finding(name, "mixed model", len(data)) for term, name in names.items()}
    if people < 2 or df < 1 or np.linalg.matrix_rank(design) < design.shape[1]:
        return list(found.values())
    values = data[outcome].astype(float)
    plain = pd.Series(np.linalg.lstsq(design, values)[0], design.columns)
    if (values - design @ plain).groupby(data["subject"]).std().max() < 1e-9:  # no noise to test
        return [replace(found[term], estimate=float(plain[term])) for term in names]
    with warnings.catch_warnings():
        # People who do not differ put the variance on its boundary, which is a sound fit, and
        # one that Powell's method reaches where the gradient methods give up.
        warnings.simplefilter("ignore")
        fit = MixedLM(values, design, data["subject"]).fit(method="powell")
    # Generalised least squares at the fitted variances: the Hessian is singular on the boundary.
    ratio = float(fit.cov_re.iloc[0, 0] / fit.scale)
    groups = design.groupby(data["subject"])
    shrink = 1 - (1 + ratio * groups["intercept"].transform("size")) ** -0.5
    whitened = (design - groups.transform("mean").mul(shrink, axis=0)).to_numpy()
    errors = np.sqrt(fit.scale * np.diag(np.linalg.inv(whitened.T @ whitened)))
    error = dict(zip(design.columns, errors, strict=True))
    return [
        with_t(replace(found[term], estimate=float(fit.fe_params[term])), error[term], df)
        for term in names
    ]


def bonferroni(findings: Sequence[Finding]) -> list[Finding]:
    return [
        replace(one, p_corrected=float(np.minimum(one.p * len(findings), 1))) for one in findings
    ]


def false_discovery(findings: Sequence[Finding]) -> list[Finding]:
    """Benjamini and Hochberg's correction, over those that have a p."""
    p = np.array([one.p for one in findings])
    p[np.isfinite(p)] = scipy.stats.false_discovery_control(p[np.isfinite(p)])
    return [replace(one, p_corrected=float(q)) for one, q in zip(findings, p, strict=True)]


def permutation_p(observed: ArrayLike, shuffled: ArrayLike) -> NDArray[np.float64]:
    """One-sided, for a high value, with the shuffles along the first axis. A tie counts against."""
    as_high = np.asarray(shuffled) >= np.asarray(observed) - 1e-9
    return np.asarray((1 + as_high.sum(axis=0)) / (1 + len(as_high)))


def _known(values: ArrayLike) -> NDArray[np.float64]:
    array = np.asarray(values, np.float64)
    return array[np.isfinite(array)]


def with_t(found: Finding, error: float, df: float) -> Finding:
    """Add the t test and interval that follow from the estimate's standard error."""
    if not error > 1e-12:
        return found
    t = float((found.estimate - found.null) / error)
    margin = float(special.stdtrit(df, 0.975) * error)
    low, high = found.estimate - margin, found.estimate + margin
    p = float(2 * special.stdtr(df, -abs(t)))
    return replace(found, ci_low=low, ci_high=high, t=t, df=float(df), p=p)
