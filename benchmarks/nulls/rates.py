"""Running a scenario's groups, and judging how often each test reached p < 0.05."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan

import numpy as np
from scipy import stats

from benchmarks.nulls.registry import Scenario
from paradigms.analysis.findings import Finding, concluded

ALPHA = 0.05
ANY_PRIMARY = "any primary test, corrected"
_BY_CHANCE = 0.001  # of one valid test failing here; there are over a hundred rates
_LEAST_POWER = 0.5


@dataclass(frozen=True)
class Rate:
    scenario: str
    question: str
    planted: bool
    share: float
    """Of the tests of this question. A group may have several, such as one for each region."""
    groups: int
    """Those in which the question got a p."""

    @property
    def passes(self) -> bool:
        """Whether it is consistent with at most 5 % of false positives, or with half the power."""
        if not self.groups:
            return False
        hits = self.share * self.groups
        if self.planted:
            return bool(hits > stats.binom.ppf(_BY_CHANCE, self.groups, _LEAST_POWER))
        return bool(hits <= stats.binom.isf(_BY_CHANCE, self.groups, ALPHA))


def rates(scenario: Scenario, groups: int) -> list[Rate]:
    """The first groups of a longer run are the same ones."""
    seed = zlib.crc32(scenario.name.encode())
    drawn = [
        default_tests(scenario.findings(np.random.default_rng([seed, at]))) for at in range(groups)
    ]
    found = []
    for question in (*scenario.absent, *scenario.planted):
        hits = [[one.p < ALPHA for one in tests if one.question == question] for tests in drawn]
        shares = [np.mean(own) for own in hits if own]
        share = float(np.mean(shares)) if shares else np.nan
        found.append(
            Rate(scenario.name, question, question in scenario.planted, share, len(shares))
        )
    primary = [[one for one in tests if one.role == "primary"] for tests in drawn]
    all_absent = {one.question for tests in primary for one in tests} <= set(scenario.absent)
    if all_absent and max(map(len, primary)) > 1:
        share = float(np.mean([any(one.p_corrected < ALPHA for one in own) for own in primary]))
        found.append(Rate(scenario.name, ANY_PRIMARY, False, share, groups))
    return found


def default_tests(findings: Sequence[Finding]) -> list[Finding]:
    """Those that are printed with a p, unless the paper's are asked for."""
    return [one for one in concluded(findings) if not isnan(one.p)]


def unguarded(findings: Sequence[Finding], scenarios: Sequence[Scenario]) -> list[str]:
    """The names of the default tests that lack a null, or a planted effect."""
    absent = {question for one in scenarios for question in one.absent}
    planted = {question for one in scenarios for question in one.planted}
    return [one.name for one in default_tests(findings) if one.question not in absent & planted]
