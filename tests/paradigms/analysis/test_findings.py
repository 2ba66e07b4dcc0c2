import math

import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

from paradigms.analysis.findings import Finding, concluded
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.results import Results, save_results

P = [0.03, 0.004, 0.04, 0.7]


def test_primary_tests_come_first_and_are_corrected_over_each_other_alone():
    primary = [Finding(f"p{p}", "t test", 9, p=p).primary("q") for p in [*P, math.nan]]
    other = [Finding("s", "", 9, p=0.01), Finding("old", "", 9, p=1e-9).published()]
    found = concluded([*other, *primary])
    assert [one.role for one in found] == ["primary"] * 5 + ["secondary"]
    assert [one.p_corrected for one in found[:4]] == pytest.approx(
        multipletests(P, method="holm")[1]
    )
    assert math.isnan(found[4].p_corrected)
    assert found[5].p_corrected == 0.01


def test_an_effect_keeps_nothing_that_would_test_it():
    effect = Finding("a", "t test", 9, 2.0, 0.0, 1.0, 3.0, 4.0, 8.0, 0.001).effect()
    assert effect.estimate == 2
    assert all(map(math.isnan, (effect.p, effect.t, effect.ci_low, effect.effect_size_low)))


@pytest.mark.parametrize("asked", [False, True])
def test_the_papers_parts_come_only_when_asked_for_and_are_marked(tmp_path, asked):
    results = Results(
        findings=[
            Finding("Old", "mixed model", 90, p=1e-9).published(),
            Finding("New", "t test", 9, p=0.06).primary("q"),
        ],
        tables={"theirs": pd.DataFrame({"a": [1]})},
        published=["theirs"],
        methods=["Ratings were averaged."],
        departures=["People differ."],
    )
    index = save_results(results, Dataset(tmp_path, "x", ("1",), as_published=asked), "a", tmp_path)
    assert [one["name"] for one in index["statistics"]] == ["New", "Old"][: 1 + asked]
    assert (tmp_path / "theirs.tsv").exists() == asked
    assert not asked or "as_published" in (tmp_path / "theirs.tsv").read_text()
    methods = (tmp_path / "methods.txt").read_text()
    assert methods == index["methods"]
    assert "averaged.\n\nThe primary test was: New (t test)." in methods
    assert "People differ." in methods
    assert ("Old (mixed model)" in methods) == asked


def test_the_methods_say_whose_data_they_are(tmp_path):
    def methods(question, *subjects, **more):
        results = Results(findings=[Finding("a", "t test", 9, p=0.01).primary(question)])
        return save_results(results, Dataset(tmp_path, "x", subjects, **more), "a")["methods"]

    group = methods("difference", "1", "2", excluded={"3": "slept"}, pooled=["runs"])
    assert "2 people, without 1 excluded. Visits were pooled that differ in: runs." in group
    assert "slept" not in group and "over trials" not in group
    assert "over trials" in methods("difference", "1")
    assert "over trials" in methods("one_person's_learning", "1", "2")
