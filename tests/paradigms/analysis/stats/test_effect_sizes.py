import numpy as np
import pytest
from scipy import stats

from paradigms.analysis.stats import anova, statistics


@pytest.mark.parametrize("size", [0, 0.8, -2, 12])
def test_g_is_unbiased_and_its_interval_covers_the_true_size(size):
    groups = np.random.default_rng(1).normal(size, 1, (400, 10))
    found = [statistics.one_sample("", 50 + 3 * group, 50) for group in groups]
    assert np.mean([one.effect_size for one in found]) == pytest.approx(size, rel=0.04, abs=0.05)
    covered = np.mean([one.effect_size_low < size < one.effect_size_high for one in found])
    assert 0.92 < covered < 0.98


def test_the_interval_of_eta_squared_is_that_of_the_noncentral_f():
    found = anova.repeated("", np.random.default_rng(0).normal([0, 1, 2], 1, (20, 3)), [0])
    dfs = found.df_effect, found.df
    for limit, tail in ((found.effect_size_low, 0.975), (found.effect_size_high, 0.025)):
        shift = limit * (sum(dfs) + 1) / (1 - limit)
        assert stats.ncf.cdf(found.f, *dfs, shift) == pytest.approx(tail, abs=1e-4)
    assert found.effect_size_low < found.effect_size < found.effect_size_high
