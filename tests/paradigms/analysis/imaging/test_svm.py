import numpy as np
import pytest
from sklearn.svm import SVC

from paradigms.analysis.imaging.svm import UNUSED, decisions


def alone(gram, train, labels, test, cost):
    return decisions(gram, np.arange(len(gram)), train[None], labels[None], test[None], cost)[0]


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
        ours = alone(patterns @ patterns.T, train, labels, test, cost)
        assert ours == pytest.approx(theirs.decision_function(patterns[test]), abs=0.01)


@pytest.mark.parametrize("cost", [0.001, 1.0])
def test_machines_of_several_sizes_decide_together_as_each_does_alone(cost):
    rng, sizes = np.random.default_rng(0), (30, 2, 17, 30, 5)
    patterns = rng.normal(size=(60, 20))
    gram, order = patterns @ patterns.T, rng.permutation(60)
    train, test = np.split(np.array([rng.permutation(60) for _ in sizes]), [30], axis=1)
    labels = np.array([[k % 2 if k < size else UNUSED for k in range(30)] for size in sizes])
    together = decisions(gram, order, train.copy(), labels, test.copy(), cost)
    for m, size in enumerate(sizes):
        own = alone(gram, order[train[m, :size]], labels[m, :size], order[test[m]], cost)
        assert together[m].tolist() == own.tolist()


@pytest.mark.parametrize("value", [0.0, np.nan])
def test_patterns_without_information_end_the_search(value):
    train = np.arange(6)
    assert len(alone(np.full((6, 6), value), train, train % 2, train, 1.0)) == 6
