from functools import partial

import nibabel
import numpy as np
import pytest
from nilearn.decoding import SearchLight
from nilearn.glm.first_level import compute_regressor
from sklearn.model_selection import KFold, cross_val_score
from sklearn.svm import SVC

from paradigms.analysis.imaging import glm, images, maps
from paradigms.analysis.imaging.images import Grid
from paradigms.analysis.imaging.searchlight import searchlight


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("duration_s", [0, 5.3])
def test_regressors_are_nilearns(duration_s):
    times_s = np.arange(100) * 0.6
    theirs, _ = compute_regressor(np.array([[7.1], [duration_s], [1]]), "spm", times_s)
    ours = glm.regressors(times_s, [7.1], [duration_s])
    assert ours / ours.max() == pytest.approx(theirs / theirs.max(), abs=0.01)


def test_estimates_are_exact_past_trend_confound_and_dropped_volumes(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "_BLOCK_VALUES", 3 * 7)  # many blocks, and a short last one
    times_s = np.arange(100) * 0.6
    design, motion = glm.regressors(times_s, [5, 9, 30], 0), np.sin(times_s)[:, None]
    series = 900 + design @ [2, -1, 3] + 0.01 * times_s**2 + 4 * motion[:, 0]
    series[:3] += 500
    data = np.array([series, np.full(100, 7), np.where(times_s > 9, series, np.nan)])
    nibabel.Nifti1Image(data[:, None, None], np.eye(4)).to_filename(tmp_path / "a.nii.gz")
    weights = glm.estimator(design, motion, 3)
    found = glm.estimates(tmp_path / "a.nii.gz", np.ones((3, 1, 1), bool), weights)
    assert found[:, 0] == pytest.approx([2, -1, 3])
    assert np.isnan(found[:, 1:]).all()


def score(labels, patterns):
    return [cross_val_score(SVC(kernel="linear"), patterns, labels, cv=KFold(2)).mean()]


@pytest.mark.filterwarnings("ignore")
def test_the_searchlight_is_nilearns():
    rng, grid, labels = np.random.default_rng(0), Grid((4, 3, 3), np.eye(4)), np.arange(40) % 2
    data, voxels = rng.normal(size=(*grid.shape, 40)), rng.random(grid.shape) < 0.7
    theirs = SearchLight(grid.image(voxels), radius=2, estimator=SVC(kernel="linear"), cv=KFold(2))
    theirs.fit(grid.image(data), labels)
    ours = searchlight(data[voxels].T, voxels, voxels, 2, partial(score, labels), jobs=1)
    assert ours[voxels, 0] == pytest.approx(theirs.scores_[voxels])
    assert np.isnan(ours[~voxels]).all()


def test_smoothing_does_not_pull_the_rim_toward_zero():
    values = np.pad(np.full((3, 3, 3), 0.5), 2, constant_values=np.nan)
    smoothed = maps.smooth(values, Grid(values.shape, np.eye(4)), 5.4)
    np.testing.assert_allclose(smoothed, values, atol=1e-6)


@pytest.mark.parametrize("correction", ["fdr", "tfce"])
def test_the_group_test_finds_what_is_above_chance_and_not_what_is_below(correction):
    effects = np.random.default_rng(0).normal(0, 0.05, (12, 9, 3, 3))
    effects[:, :2] += 0.15
    effects[:, 7:] -= 0.15
    effects[:, 2] = 0
    effects[0, 4, 0, 0] = np.nan
    test = maps.above_chance(effects, Grid((9, 3, 3), np.eye(4)), correction, 60, 1)
    assert (test.p_corrected[:2] < 0.05).all()
    assert test.clusters()[0].sum() == 18
    assert not (test.p_corrected[7:] < 0.05).any()
    assert np.isnan(test.t[4, 0, 0])
