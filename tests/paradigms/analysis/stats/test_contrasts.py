"""The tests across conditions, held to SciPy's and statsmodels'."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.anova import AnovaRM

from paradigms.analysis.stats import anova, statistics
from paradigms.api import compare_rows


def study(people=8, cues="abc", phases="xy"):
    cells = product(map(str, range(people)), cues, phases, range(3))
    rows = pd.DataFrame(cells, columns=["subject", "cue", "phase", "trial"])
    effect = (rows["cue"] == "a") & (rows["phase"] == "y")
    return rows.assign(value=effect + np.random.default_rng(0).normal(size=len(rows)))


def findings(rows, *by):
    return {one.name: one for one in compare_rows(rows, "value", by).findings}


def test_main_effects_and_the_interaction_are_statsmodels():
    rows = study()
    found = findings(rows, "cue", "phase")
    theirs = AnovaRM(rows, "value", "subject", ["cue", "phase"], aggregate_func="mean").fit()
    for effect, f in theirs.anova_table["F Value"].items():
        assert found[f"value, effect of {effect.replace(':', ' × ')}"].f == pytest.approx(f)
    means = rows[rows["phase"] == "y"].pivot_table("value", "subject", "cue")
    pair, expected = found["value, y, a minus c"], stats.ttest_rel(means["a"], means["c"])
    assert (pair.t, pair.p) == pytest.approx((expected.statistic, expected.pvalue))
    primary = [name for name, one in found.items() if one.role == "primary"]
    assert primary == ["value, effect of cue", "value, effect of cue × phase"]


def test_unequal_variances_do_not_raise_the_anovas_error_rate():
    noise = np.random.default_rng(0).normal(size=(1500, 12, 5)) * [6, 1, 1, 1, 1]
    tests = [anova.repeated("", cells, [0]) for cells in noise]
    assert np.mean([one.p < 0.05 for one in tests]) < 0.07
    assert np.mean([stats.f.sf(one.f, 4, 44) < 0.05 for one in tests]) > 0.09


def test_groups_of_people_are_compared_by_their_means():
    rows = study(cues="ab")
    rows["group"] = np.where(rows["subject"] < "4", "patient", "control")
    means = rows.pivot_table("value", ["group", "subject"], "cue")
    for by, name, values in (
        (["group"], "value, control minus patient", means.mean(axis=1)),
        (["cue", "group"], "value, effect of cue × group", means["a"] - means["b"]),
    ):
        expected = stats.ttest_ind(values["control"], values["patient"], equal_var=False)
        assert findings(rows, *by)[name].p == pytest.approx(expected.pvalue)


def test_one_person_is_tested_over_rows():
    rows = study(people=1, cues="ab").sort_values("trial", ignore_index=True)
    (found,) = findings(rows, "cue").values()
    values = [own["value"] for _, own in rows.groupby("cue")]
    assert found.p == pytest.approx(stats.ttest_ind(*values, equal_var=False).pvalue)
    assert findings(study(people=1), "cue")["value, effect of cue"].n == 18


def test_one_persons_blocks_are_tested_over_stretches():
    rows = pd.DataFrame(
        {"subject": "1", "cue": [*"a" * 21, *"b" * 21], "value": np.arange(42) % 21}
    )
    (found,) = findings(rows.assign(value=rows["value"] + 3 * (rows["cue"] == "a")), "cue").values()
    assert (found.estimate, found.df, found.n) == (pytest.approx(3), pytest.approx(6), 42)


def test_counterbalancing_groups_are_a_factor_of_the_regression():
    import statsmodels.api as sm

    values, groups = np.random.default_rng(0).normal(size=11), np.arange(11) % 3 == 0
    theirs = sm.OLS(values, np.c_[np.ones(11), groups - 0.5]).fit()
    assert statistics.over_groups("", values, groups).p == pytest.approx(theirs.pvalues[0])
    assert anova.repeated("", np.c_[values, 0 * values], [0], groups).p == pytest.approx(
        theirs.pvalues[0]
    )


def test_whoever_lacks_a_condition_is_named():
    rows = study().query("not (subject == '3' and cue == 'b')")
    for by in (["cue"], ["cue", "phase"]):
        results = compare_rows(rows, "value", by)
        assert results.findings[0].n == 7
        assert len(results.notes) == 1 and "sub-3" in results.notes[0]


def test_numbers_are_in_order_of_size_and_equal_values_give_no_p():
    rows = study(cues=[10.0, 2.0]).assign(value=1)
    found = findings(rows, "cue")["value, cue 2 minus cue 10"]
    assert found.estimate == 0 and np.isnan(found.p)
