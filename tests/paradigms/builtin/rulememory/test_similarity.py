import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

from paradigms.builtin.rulememory.analysis.trials import COLUMNS
from paradigms.builtin.rulememory.similarity import effects, measures
from paradigms.builtin.rulememory.similarity.variables import Pairs, model_variables
from testbed import planted_similarity as planted
from testbed.planted_strategies import simulated_trials
from tests.paradigms.builtin.sequential.analysis.test_cluster import LOOPBACK

VALUES = {"alpha": 0.14, "lambda": 2.5, "gamma": 0.4}
FIXED = [f"--{name}={value}" for name, value in VALUES.items()]
EMPTY = 40


@pytest.fixture(scope="module")
def group(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("group"), np.random.default_rng(0)
    for subject in "12345678":
        planted.write_person(root, subject, VALUES, 0.4, EMPTY, rng)
    planted.write_atlas(root, EMPTY)
    return root


@pytest.fixture
def one(group, tmp_path):
    """A copy of one person that a test may damage."""
    others = shutil.ignore_patterns("sub-[2-9]", "pavctl-analysis")
    return shutil.copytree(group, tmp_path / "bids", ignore=others)


def command(root, placements=0):
    options = "--mask", root / "atlas.nii.gz", "--placements", placements, "--json"
    return "analyze", "similarity", root, *FIXED, *options


def variables(values=VALUES):
    trials = simulated_trials("1", "M0", VALUES, 0.3, np.random.default_rng(0))
    return trials, model_variables(trials[list(COLUMNS)], np.array(list(values.values())))


def test_each_effect_is_found_where_it_was_planted_and_nowhere_else(pavctl, group):
    report = json.loads(pavctl(*command(group, 39)).out)
    for number, effect in enumerate(planted.PLANTED[:5], 1):
        assert report["found"][effect] == [f"atlas-{number}"]
    tests, papers = (
        pd.DataFrame(one["effects"]).set_index(["region", "effect"])
        for one in (report, report["published"])
    )
    assert tests["p"]["atlas-6", "boundary"] < 0.01
    assert tests["p"][:, "separation"].isna().all()
    assert tests["estimate"][:, "separation"].idxmin() == "atlas-7"
    assert set(tests.query("role == 'primary'").index.unique("effect")) == {
        "rule",
        "cue",
        "boundary",
    }
    assert "atlas-7" in report["published"]["found"]["separation"]
    assert papers["p_placements"]["atlas-6", "boundary"] <= 0.05
    empty = [f"atlas-{number}" for number in range(8, 8 + EMPTY)]
    assert 0.02 < (tests["p"].loc[empty].dropna() < 0.05).mean() < 0.08
    assert (papers["p_placements"].loc[empty].dropna() <= 0.05).mean() < 0.1
    assert "as_published" in pd.read_csv(f"{report['folder']}/published_effects.tsv", sep="\t")
    assert {"effects.png", "strongest.svg", "effects.tsv", "subjects.tsv"} <= set(report["files"])


def test_processes_and_a_cluster_give_the_same_results(pavctl, tmp_path, monkeypatch):
    for subject in "12":
        planted.write_person(tmp_path, subject, VALUES, 0.4, 0, np.random.default_rng(int(subject)))
    planted.write_atlas(tmp_path, 0)

    def run(*options):
        result = pavctl(*command(Path()), "--derivatives", "derivatives", *options)
        return pd.DataFrame(json.loads(result.out)["effects"])

    with LocalCluster(n_workers=1, **LOOPBACK) as cluster:
        monkeypatch.chdir(tmp_path)  # which the worker's own folder is not
        expected = run()
        assert expected["p"].notna().any()
        pd.testing.assert_frame_equal(run("--jobs", 2), expected)
        pd.testing.assert_frame_equal(run("--cluster", cluster.scheduler_address), expected)


def test_the_variables_are_the_models():
    truth, trials = variables()
    assert (trials["memory"] == truth["memory"]).all()
    assert trials["decision"].to_numpy() == pytest.approx(truth["advantage"].abs())
    assert trials["strength"].to_numpy() == pytest.approx(-truth["doubt"])
    # B is A4, A3, A1, A5, A2, and at first all counting starts at position 1.
    firsts = trials[trials["run"] == 1].drop_duplicates("cue").set_index("cue")
    shared = Pairs(firsts.loc[["A2", "A3", "A4", "B2", "B3"]]).shared_tasks()
    assert shared[:3, 3:].tolist() == [[0, 1], [1, 2], [2, 3]]


def test_a_regression_gives_back_exact_slopes():
    trials = variables()[1].query("position > 1")
    pairs, rule = Pairs(trials), np.outer(~trials["memory"], ~trials["memory"])
    own = np.random.default_rng(0).normal(size=len(trials))
    similarity = 0.2 * pairs.shared_tasks() * rule + 0.1 * pairs.closeness("decision")
    similarity += np.add.outer(own, own) + 5 * pairs.same("run") + pairs.same("correct_key")
    found = effects.content(trials)(similarity[..., None])[:, 0]
    expected = dict.fromkeys(effects.CONTENT, 0) | {
        "rule": 0.2,
        "rule_on_rule": 0.2,
        "decision": 0.1,
    }
    assert dict(zip(effects.CONTENT, found, strict=True)) == pytest.approx(expected, abs=1e-8)


def test_the_size_of_one_pattern_leaves_no_trace_in_the_products():
    rng, runs = np.random.default_rng(0), np.arange(60) // 20
    sizes = 3 - runs + rng.random(60)
    patterns = np.outer(sizes, rng.normal(size=2000)) + rng.normal(size=(60, 2000))
    apart, both = np.not_equal.outer(runs, runs), np.outer(sizes, sizes)
    assert np.corrcoef(measures.correlations(patterns)[apart], both[apart])[0, 1] > 0.8
    assert abs(np.corrcoef(measures.products(patterns, runs)[apart], both[apart])[0, 1]) < 0.05


def test_someone_who_never_changes_strategy_gives_only_what_can_be_told():
    trials = variables({"alpha": 0.001, "lambda": 100, "gamma": 0.2})[1].query("position > 1")
    similarity = np.random.default_rng(0).normal(size=(len(trials), len(trials), 1))
    found = dict(zip(effects.CONTENT, effects.content(trials)(similarity), strict=True))
    assert np.isfinite([found["rule_on_rule"], found["cue_on_rule"]]).all()
    assert np.isnan([found["rule"], found["cue"], found["cue_on_memory"]]).all()
    assert np.isnan(effects.placed_effects(trials, similarity, 2, np.random.default_rng(0))).all()


def test_one_person_with_a_spreadsheets_events_and_a_lost_image(pavctl, one):
    next(one.rglob("*run-6*bold.nii")).unlink()
    expected = json.loads(pavctl(*command(one, 19)).out)
    assert "sub-1: run 6 has no image." in expected["notes"]
    assert expected["subjects"][1]["cue_on_memory"] > 0.05
    assert not any(expected["found"].values())
    for path in one.rglob("*_events.tsv"):
        table = pd.read_csv(path, sep="\t")[["onset", "trial_type", "trial"]][::-1]
        table.rename(columns=str.title).to_csv(path, sep=";", decimal=",", index=False)
    report = json.loads(pavctl(*command(one)).out)
    assert "published" not in report and {row["role"] for row in report["statistics"]} == {"effect"}
    pd.testing.assert_frame_equal(*(pd.DataFrame(r["subjects"]) for r in (report, expected)))


def edit_events(root, change):
    path = next(root.rglob("*run-2_events.tsv"))
    change(pd.read_csv(path, sep="\t")).to_csv(path, sep="\t", index=False)


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda root: edit_events(root, lambda t: t.assign(cue="A1")), "another cue"),
        (
            lambda root: edit_events(root, lambda t: t.assign(trial=t["trial"] + 40)),
            "no such trial",
        ),
        (lambda root: edit_events(root, lambda t: t.assign(trial=1)), "already has a cue"),
        (lambda root: edit_events(root, lambda t: t.assign(trial_type="x")), "trial_type cue"),
        (
            lambda root: edit_events(root, lambda t: t.assign(onset=t["onset"] * 1000)),
            "whole image",
        ),
        (
            lambda root: edit_events(
                root, lambda t: t.assign(trial_type=["cue.", *t["trial_type"][1:]])
            ),
            "row 2: this trial has no",
        ),
        (lambda root: [path.unlink() for path in root.rglob("*run-[2-6]*.nii")], "in two runs"),
        (lambda root: (root / "atlas.nii.gz").write_text("text"), "cannot be read"),
    ],
)
def test_unusable_data_is_refused_with_its_cause(pavctl, one, damage, complaint):
    damage(one)
    result = pavctl(*command(one))
    assert (result.code, result.out) == (2, "")
    assert complaint in result.err


def test_regions_must_be_named(pavctl, group):
    result = pavctl("analyze", "similarity", group)
    assert result.code == 2
    assert "--mask" in result.err
