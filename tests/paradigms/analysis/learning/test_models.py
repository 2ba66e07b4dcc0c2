import numpy as np
import pytest

from benchmarks import learning_groups
from paradigms.analysis.learning.experience import Experience
from paradigms.analysis.learning.models import MODELS, learner


def experience(trials):
    cues, thens, outcomes = zip(*trials, strict=True)
    return Experience(cues, thens, np.array(outcomes, float), np.zeros(len(cues), int))


TRIALS = experience([("d", "p", 1), ("d", "p", 0), ("d", "q", 1), ("d", "", np.nan)])


@pytest.mark.parametrize(
    ("name", "parameters", "expected"),
    [
        ("none", {}, {"value": [0, 0, 0, 0]}),
        ("rescorla_wagner", {"alpha": 0.5}, {"value": [0, 0.5, 0.25, 0.625]}),
        (
            "pearce_hall",
            {"kappa": 0.5, "eta": 0.5},
            {"value": [0, 0.5, 0.25, 0.53125], "associability": [1, 1, 0.75, np.nan]},
        ),
        (
            "td",
            {"alpha": 0.5, "lambda": 0.5},
            {
                "value": [0, 0.25, 0.25, 0.375],
                "then_error": [0, 0.25, -0.25, np.nan],
                "prediction_error": [1, -0.5, 1, np.nan],
            },
        ),
        (
            "model_based",
            {"alpha": 0.5, "eta": 0.5},
            {"value": [0, 0.25, 0.1875, 0.34375], "state_error": [1, 0.5, 1, np.nan]},
        ),
    ],
)
def test_each_model_gives_the_values_worked_out_by_hand(name, parameters, expected):
    found = TRIALS.signals(MODELS[name](0.0, **parameters))
    for signal, values in expected.items():
        np.testing.assert_allclose(found[signal], values)


@pytest.mark.parametrize("name", ["rescorla_wagner", "pearce_hall", "td"])
def test_a_grid_gives_what_the_equations_give_one_at_a_time(name):
    (trials,) = learning_groups.trial_orders("sequential with revaluation", 1)
    grid = np.array([[0.1, 0.6], [0.3, 0.7], [0.0, 0.5]])
    parameters = dict(zip(MODELS[name].typical, grid, strict=False))
    expected = [learning_groups.values(name, trials, *point) for point in grid.T]
    np.testing.assert_allclose(trials.values(MODELS[name](grid[2], **parameters)).T, expected)


@pytest.mark.parametrize("name", list(MODELS)[1:])
def test_only_the_model_based_learner_follows_a_revaluation(name):
    model = learner(name, 0.3, 0.5)
    for then, outcome in [("p", 1)] * 15:
        model.learn("d", then, outcome)
    for _ in range(8):
        model.learn("p", None, 0)
    assert (model.value("d") < 0.1) if name == "model_based" else (model.value("d") > 0.9)
