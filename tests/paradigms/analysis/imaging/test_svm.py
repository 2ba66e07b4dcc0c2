import numpy as np
import pytest
from sklearn.svm import SVC

from paradigms.analysis.imaging.svm import decisions


@pytest.mark.parametrize("cost", [0.001, 1.0, 10.0])
@pytest.mark.parametrize("voxels", [1, 5, 30, 123])
def test_decisions_are_scikit_learns(voxels, cost):
    rng = np.random.default_rng(voxels)
    for size in (4, 23, 48):
        patterns = rng.normal(size=(size + 20, voxels)) + rng.normal(size=(size + 20, 1))
        patterns[1] = patterns[0]  # twins, with opposite labels
        labels = np.r_[0, 1, rng.random(size - 2) < 0.4].astype(np.intp)
        train, test = np.split(np.arange(size + 20), [size])
        theirs = SVC(kernel="linear", C=cost).fit(patterns[train], labels)
        ours = decisions(patterns @ patterns.T, train, labels, test, cost)
        assert ours == pytest.approx(theirs.decision_function(patterns[test]), abs=0.01)


@pytest.mark.parametrize("value", [0.0, np.nan])
def test_patterns_without_information_end_the_search(value):
    train = np.arange(6)
    assert len(decisions(np.full((6, 6), value), train, train % 2, train, 1.0)) == 6
