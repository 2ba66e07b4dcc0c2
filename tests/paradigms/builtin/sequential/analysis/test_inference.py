"""The decoder against scikit-learn's, tuning, the permutation test, and comparing regions."""

import json

import nibabel
import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.svm import SVC

from paradigms.analysis.stats import statistics
from paradigms.builtin.sequential.analysis import tuning
from paradigms.builtin.sequential.analysis.folds import (
    accuracies,
    by_decoder,
    make_folds,
    shuffled_accuracies,
)
from paradigms.builtin.sequential.analysis.shuffles import shuffled_orders
from testbed import planted_study as study

SAMPLES = pd.DataFrame(
    [
        (run, trial, cue, "XY"[trial % 2], ("juice", "neutral")[(trial + run) % 2])
        for run in (1, 2, 3, 4)
        for trial in range(13)
        for cue in ("csd", "csp")
    ],
    columns=["run", "trial", "cue", "proximal", "outcome"],
)
FOLDS = make_folds(SAMPLES)


@pytest.fixture(scope="module")
def group(tmp_path_factory):
    root = tmp_path_factory.mktemp("group")
    for subject in "12345":
        visit = study.walk_visit(subject, trials_per_run=16, iti_min_s=3, iti_max_s=5)
        study.write_visit(root, subject, visit)
        rng = np.random.default_rng(int(subject))
        study.write_bold(root, subject, study.bold_runs(visit.events, study.Brain(0.5, 0.5), rng))
    masks = study.write_masks(root)
    return "analyze", "decode", root, "--mask", masks["value"], "--mask", masks["nothing"]


@pytest.mark.parametrize(("voxels", "components"), [(123, 0), (60, 16), (9, 16), (60, 40)])
def test_accuracies_are_scikit_learns(voxels, components):
    patterns = np.random.default_rng(0).normal(size=(len(SAMPLES), voxels))
    theirs = []
    for fold in FOLDS:
        reduced = patterns
        if 0 < components < min(voxels, len(fold.train)):
            reduced = (
                PCA(components, svd_solver="full").fit(patterns[fold.train]).transform(patterns)
            )
        svm = SVC(kernel="linear").fit(reduced[fold.train], fold.labels[fold.train])
        theirs.append(fold.weights @ (svm.predict(reduced[fold.test]) == fold.labels[fold.test]))
    assert accuracies(patterns, FOLDS, components) == pytest.approx(theirs)


def test_a_shuffle_moves_whole_trials_within_their_run():
    true, *shuffled = shuffled_orders(SAMPLES, 3, "01")
    assert true.tolist() == list(range(len(SAMPLES)))
    for order in shuffled:
        moved = SAMPLES.iloc[order].reset_index(drop=True)
        assert sorted(order) == true.tolist() != order.tolist()
        assert moved[["run", "cue"]].equals(SAMPLES[["run", "cue"]])
        assert moved["trial"][::2].tolist() == moved["trial"][1::2].tolist()


def test_the_permutation_test_holds_its_level():
    rng, p = np.random.default_rng(0), []
    orders = shuffled_orders(SAMPLES, 19, "01")
    for _ in range(100):
        scores = by_decoder(shuffled_accuracies(rng.normal(size=(104, 60)), FOLDS, orders))
        p += list(statistics.permutation_p(scores[0], scores[1:]))
    assert 0.015 < np.mean(np.array(p) <= 0.05) < 0.085


def test_each_person_is_tested_against_shuffles(pavctl, group):
    report = json.loads(pavctl(*group, "--shuffles", 39, "--json").out)
    table = pd.DataFrame(report["within_person"])
    planted = (table["region"] == "value") & (table["decoder"] != "identity")
    assert (table["p_corrected"][planted] == 1 / 40).all()
    assert (table["p_corrected"][~planted] < 0.05).sum() <= 1
    assert table["shuffled"].to_numpy() == pytest.approx(0.5, abs=0.04)
    tests = {row["name"]: row for row in report["statistics"]}
    assert tests["value: value against shuffles"]["p"] == 1 / 40
    assert tests["value against nothing: value with rating_change"]["df"] == 3


def test_a_searchlight_is_tested_against_shuffles(pavctl, group, tmp_path):
    options = *group, "--subject", 1, "--searchlight", "--radius", 1.5, "--out", tmp_path, "--json"
    (person,) = json.loads(pavctl(*options, "--shuffles", 24).out)["subjects"]
    p, corrected = (nibabel.load(person[f"value_{k}"]).get_fdata() for k in ("p", "p_corrected"))
    assert (corrected[study.REGIONS["value"]] < 0.05).mean() > 0.8
    assert not (corrected[study.REGIONS["nothing"]] < 0.05).any()
    assert (corrected >= p)[np.isfinite(p)].all()
    pavctl(*options, "--model", "onsets")
    assert not list(tmp_path.glob("maps/*_p*"))


def test_tuning_never_looks_at_the_person_it_is_for():
    grid = np.random.default_rng(0).normal(0.5, 0.05, (10, 25))
    changed = grid.copy()
    changed[3, 7] = 9
    before, after = tuning.chosen_shares(grid), tuning.chosen_shares(changed)
    assert after[3].tolist() == before[3].tolist()
    assert (np.delete(after, 3, axis=0)[:, 7] > 0.8).all()
    assert after.sum(axis=1) == pytest.approx(1)


def test_the_test_of_tuned_accuracies_holds_its_level_and_finds_a_signal():
    grids = np.random.default_rng(0).normal(0.5, 0.05, (100, 12, 25))
    assert sum(tuning.flip_test(grid, 19)[1] <= 0.05 for grid in grids) <= 10
    grids[0, :, 7] += 0.15
    accuracy, p = tuning.flip_test(grids[0], 99)
    assert (accuracy, p) == (pytest.approx(0.65, abs=0.04), 0.01)


def test_tuning_keeps_a_signal_and_makes_none(pavctl, group):
    report = json.loads(pavctl(*group, "--tune", "--json").out)
    assert report["regions"]["value"]["value"] > 0.9
    assert list(report["regions"]["nothing"].values()) == pytest.approx([0.5] * 3, abs=0.07)
    assert len(report["tuning"]) == 6
    assert sum("sign flips" in row["name"] for row in report["statistics"]) == 6
    primary = [row for row in report["statistics"] if row["role"] == "primary"]
    assert ["sign flips" in row["name"] for row in primary] == [True] * 4
    assert all(row["ci_low"] <= row["estimate"] <= row["ci_high"] for row in primary)
    assert all((row["components"], row["C"]) in tuning.SETTINGS for row in report["tuning"])


def test_the_comparison_of_regions_is_the_mixed_models_interaction():
    rng = np.random.default_rng(0)
    score, own = rng.normal(size=(2, 25))
    first, second = 0.4 * score + own + rng.normal(0, 0.5, 25), own + rng.normal(0, 0.5, 25)
    data = pd.DataFrame(
        {"subject": [*range(25)] * 2, "score": [*score] * 2, "accuracy": [*first, *second]}
    ).assign(region=[1] * 25 + [0] * 25, both=lambda rows: rows["region"] * rows["score"])
    (mixed,) = statistics.mixed_model(data, "accuracy", ["region", "score", "both"], {"both": ""})
    found = statistics.slope_difference("", score, first, second)
    assert (found.estimate, found.t) == pytest.approx((mixed.estimate, mixed.t), rel=1e-3)
    assert found.df == 23


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--tune", "--subject", 1], "needs 5 people"),
        (["--tune", "--shuffles", 9], "one after the other"),
        (["--tune", "--components", 4], "chooses the components"),
        (["--tune", "--searchlight"], "for regions"),
        (["--subject", 1, "--compare", "value", "valeu"], "of: value, nothing"),
        (["--subject", 1, "--compare", "value", "value"], "two different"),
    ],
)
def test_options_that_cannot_work_are_refused(pavctl, group, options, complaint):
    result = pavctl(*group, *options)
    assert result.code == 2
    assert complaint in result.err
