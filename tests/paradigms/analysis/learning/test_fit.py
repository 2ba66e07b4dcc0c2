import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.learning_groups import noise, responses, trial_orders
from paradigms.analysis.learning.comparison import Comparison
from paradigms.analysis.learning.readout import read_out

DESIGN = "sequential with revaluation"


def compared(people, made):
    group = read_out(people, made)
    return Comparison(group, group.learning_test(), simulated_groups=10)


@pytest.mark.parametrize("model", ["pearce_hall", "td", "model_based"])
def test_a_model_is_given_back(model):
    people = trial_orders(DESIGN, 10)
    assert compared(people, responses(model, people, np.random.default_rng(1))[0]).best == model


def test_people_who_habituate_and_like_one_cue_get_none():
    people, rng = trial_orders("threat", 25), np.random.default_rng(2)
    assert compared(people, [noise(one, rng, liking=1) for one in people]).best == "none"


def test_one_persons_liking_for_a_cue_is_no_learning():
    orders, rng = trial_orders("threat", 1), np.random.default_rng(0)

    def share_found(draw):
        return np.mean([read_out(orders, draw()).learning_test().p < 0.05 for _ in range(100)])

    assert share_found(lambda: [noise(orders[0], rng, 2)]) <= 0.12
    assert share_found(lambda: responses("rescorla_wagner", orders, rng)[0]) >= 0.4


def test_clear_learning_is_told_from_none_in_the_simulations_too():
    orders = trial_orders("threat", 8)
    group = read_out(orders, responses("rescorla_wagner", orders, np.random.default_rng(0))[0])
    recovery = Comparison(group, group.learning_test()).recovery
    assert recovery.confusion().loc["none", "none"] >= 0.9
    assert not any("none" in pair for pair in recovery.inseparable())


def test_weak_responses_show_learning_but_name_no_winner():
    people = trial_orders("threat", 25)
    made, _ = responses("rescorla_wagner", people, np.random.default_rng(3), r=0.25)
    found = compared(people, made)
    assert (found.best, found.candidates()) == (None, ["rescorla_wagner", "pearce_hall"])
    assert found.recovery.inseparable() == [("rescorla_wagner", "pearce_hall")]


def test_other_softwares_tables_give_back_each_persons_rate(pavctl, tmp_path):
    rng, rates = np.random.default_rng(4), np.linspace(0.1, 0.6, 6)
    for subject, rate in enumerate(rates):
        value, rows = {"A": 0.0, "B": 0.0}, []
        for trial, cue in enumerate(rng.permutation(list("AB") * 40)):
            shock = int(rng.random() < (0.8 if (cue == "A") == (trial < 40) else 0.2))
            rows.append((10 * trial, 4, cue, shock, 20 - 60 * value[cue] + rng.normal(0, 5)))
            value[cue] += rate * (shock - value[cue])
        path = tmp_path / f"sub-{subject}" / "func" / f"sub-{subject}_task-fear_events.tsv"
        path.parent.mkdir(parents=True)
        table = pd.DataFrame(rows, columns=["onset", "duration", "Stimulus", "shock", "liking"])
        table.to_csv(path, sep="\t", index=False)

    refused = pavctl("analyze", "learning", tmp_path)
    assert refused.code == 2 and "--cue COLUMN" in refused.err and "liking" in refused.err
    asked = ("--cue", "Stimulus", "--outcome", "shock", "--column", "liking", "--json")
    found = json.loads(pavctl("analyze", "learning", tmp_path, *asked).out)
    assert found["best_model"] == "rescorla_wagner"
    assert [one["subject"] for one in found["people"]] == list("012345")
    fitted = [one["rescorla_wagner"]["alpha"] for one in found["people"]]
    np.testing.assert_allclose(fitted, rates, atol=0.06)
    assert found["confusion"]["pearce_hall"]["pearce_hall"] >= 0.9
    assert {"curves.png", "trials.tsv", "recovery.tsv"} <= set(found["files"])


def test_plan_says_what_a_study_could_tell(pavctl):
    def planned(*more):
        return json.loads(pavctl("plan", "threat", "--json", "--learning", *more).out)["learning"]

    large, weak = planned("25", "--readout", "0.95"), planned("3", "--readout", "0.2")
    assert large["inseparable"] == []
    assert ["rescorla_wagner", "pearce_hall"] in weak["inseparable"]
    assert not any("none" in pair for pair in planned("10")["inseparable"])
    assert planned("1")["readout"] == 0.8
    assert pavctl("plan", "rulememory", "--learning", "3").code == 2
