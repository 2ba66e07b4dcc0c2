import json

import pandas as pd
import pytest

from paradigms.builtin.sequential.design import outcomes
from paradigms.builtin.sequential.knowledge import questions
from paradigms.builtin.sequential.settings import Sequential
from paradigms.plan.paradigm import Subject
from paradigms.plan.past import Past

QUICK = [
    "rig.tracker.kind=none", "trials_per_run=16", "fractals=6", "expectancy=true",
    "expectancy_s=3", "revaluation=true", "mock.noise=0.2", "mock.learning_rate=0.4",
]  # fmt: skip


@pytest.mark.parametrize(("model", "follows"), [("td", "led_to"), ("model_based", "implied")])
def test_the_probe_parts_the_two_kinds_of_learner(pavctl, tmp_path, model, follows):
    sets = [word for one in (*QUICK, f"mock.learning_model={model}") for word in ("--set", one)]
    assert pavctl("simulate", "smoke", "--subject", "01", "--out", tmp_path, *sets).code == 0
    probe = pd.read_csv(next(tmp_path.rglob("*acq-probe_beh.tsv")), sep="\t")
    assert (probe["led_to"] != probe["implied"]).all()
    assert ((probe["expectancy"] > 0) == (probe[follows] == "juice")).all()
    found = json.loads(pavctl("analyze", "learning", tmp_path, "--json").out)
    assert (found["response"], found["people"][0]["trials"]) == ("expectancy", 20)
    scores = {one["model"]: one["score"] for one in found["models"]}
    assert (max(scores, key=scores.get) == "model_based") == (model == "model_based")


def test_the_knowledge_test_asks_for_the_liquids_that_came_last():
    settings, subject = Sequential(runs=1, revaluation=True), Subject("01")
    run = Past("run", 1, tuple(range(1, 31)))

    def truth_of_x(*past):
        return next(one.truth for one in questions(settings, subject, past) if one.probe == "X")

    before = outcomes(settings, subject, 1)["X"]
    assert truth_of_x(run) == before != truth_of_x(run, Past("revaluation", None, (1, 2, 3, 4)))
