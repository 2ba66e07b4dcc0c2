import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from paradigms.analysis.results import Finding
from paradigms.analysis.stats import statistics

RNG = np.random.default_rng(1)
A, B = RNG.normal(1, 1, 12), RNG.normal(0, 3, 12)


def test_t_tests_agree_with_scipy_and_skip_missing_values():
    for ours, theirs in (
        (statistics.one_sample("", [*A, np.nan], 0.5), stats.ttest_1samp(A, 0.5)),
        (statistics.two_samples("", A, B[:7]), stats.ttest_ind(A, B[:7], equal_var=False)),
    ):
        assert (ours.t, ours.df, ours.p) == pytest.approx(
            (theirs.statistic, theirs.df, theirs.pvalue)
        )
        assert (ours.ci_low, ours.ci_high) == pytest.approx(theirs.confidence_interval())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [[], [1], [2, 2, 2], [np.nan, 1]])
def test_too_little_data_gives_no_p_value(values):
    table = pd.DataFrame({"y": values * 2, "x": [0] * len(values) + [1] * len(values)})
    table["subject"] = list(range(len(values))) * 2
    for found in (
        statistics.one_sample("", values),
        statistics.two_samples("", values, values),
        statistics.correlation("", values, values),
        *statistics.mixed_model(table, "y", ["x"], {"x": ""}),
    ):
        assert math.isnan(statistics.bonferroni([found])[0].p_corrected)


def test_a_mixed_model_of_pairs_is_the_paired_t_test():
    people = np.linspace(-9, 9, 12)
    table = pd.DataFrame({"subject": [*range(12)] * 2, "x": [1] * 12 + [0] * 12})
    table["y"] = np.r_[A + people, B + people]
    (found,) = statistics.mixed_model(table, "y", ["x"], {"x": "effect"})
    paired = stats.ttest_rel(A, B)
    assert (found.t, found.df, found.p) == pytest.approx(
        (paired.statistic, 11, paired.pvalue), 1e-3
    )


def test_people_who_do_not_differ_give_the_plain_regression():
    table = pd.DataFrame({"subject": [*range(12)] * 2, "x": [1] * 12 + [0] * 12})
    table["y"] = np.r_[A, -A]
    (found,) = statistics.mixed_model(table, "y", ["x"], {"x": "effect"})
    assert found.t == pytest.approx(stats.ttest_ind(A, -A).statistic, 1e-3)


def test_bonferroni_multiplies_by_the_number_of_tests():
    found = [Finding("", "", 9, p=p) for p in (0.01, 0.2, 0.6)]
    assert [one.p_corrected for one in statistics.bonferroni(found)] == pytest.approx(
        [0.03, 0.6, 1]
    )
