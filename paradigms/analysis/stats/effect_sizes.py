"""Standardised effect sizes, with the 95 % intervals of the noncentral t and F distributions."""

from dataclasses import replace
from math import exp, lgamma, sqrt
from typing import TypeVar

from scipy import special

from paradigms.analysis.findings import Finding

F = TypeVar("F", bound=Finding)
_TAILS = (0.975, 0.025)
_LARGEST_EXACT_T = 30  # SciPy's search is slow and frail beyond, where the normal form is close


def with_g(found: F, sd: float) -> F:
    """Add Hedges' g to a t test: the estimate's distance from its null, in units of `sd`."""
    if not (found.df > 1 and sd > 0):
        return found
    t, df, d = found.t, found.df, (found.estimate - found.null) / sd
    unbias = exp(lgamma(df / 2) - lgamma((df - 1) / 2)) / sqrt(df / 2)
    error = (found.ci_high - found.estimate) / special.stdtrit(df, 0.975)
    if abs(t) < _LARGEST_EXACT_T:
        limits = special.nctdtrinc(df, _TAILS, t)
    else:
        limits = t + special.ndtri(_TAILS[::-1]) * sqrt(1 + t * t / (2 * df))
    low, high = (float(limit * error / sd) for limit in limits)
    return sized(found, "Hedges' g", unbias * d, low, high)


def with_eta_squared(found: F, f: float, df_effect: float) -> F:
    """Add partial η² to an F test whose error has `found.df` degrees of freedom."""
    df = found.df

    def limit(tail: float) -> float:
        if special.fdtr(df_effect, df, f) <= tail:
            return 0.0
        shift = float(special.ncfdtrinc(df_effect, df, tail, f))
        return shift / (shift + df_effect + df + 1)

    size = f * df_effect / (f * df_effect + df)
    return sized(found, "partial η²", size, *map(limit, _TAILS))


def sized(found: F, name: str, size: float, low: float, high: float) -> F:
    return replace(
        found, effect_size=size, effect_size_low=low, effect_size_high=high, effect_size_name=name
    )
