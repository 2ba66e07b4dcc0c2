import json

import numpy as np
import pandas as pd
import pytest

from paradigms.plan.paradigm import Subject
from paradigms.plan.participant import Traits
from testbed.people import play, recovery


def test_cues_follow_the_responses_and_a_broken_run_still_fits(pavctl, tmp_path, bids_errors):
    visit = ["simulate", "rulememory", "--subject", "01", "--out", tmp_path, "--set", "runs=2"]
    visit += ["--set", "mock.noise=3", "--set", "criterion=0.6", "--set", "deadline_s=4"]
    assert pavctl(*visit, "--fault", "scanner-stops@2:100").code == 1
    assert pavctl(*visit).code == 0

    def table(pattern):
        (path,) = tmp_path.glob(f"sub-01/*/sub-01_task-rulememory_{pattern}.tsv")
        return pd.read_csv(path, sep="\t")

    events, trials = table("run-1_events"), table("acq-run_run-1_beh")
    cues = events[events["trial_type"] == "cue"]
    intervals_s = (np.ceil(trials["response_time"]) + 7).fillna(17)
    planned_s = 8 + intervals_s.cumsum().shift(fill_value=0)
    assert trials["trial"].tolist() == list(range(1, 41))
    assert trials["response_time"].isna().any()
    assert cues["planned_onset"].tolist() == pytest.approx(planned_s.tolist())
    assert cues["onset"].tolist() == pytest.approx(planned_s.tolist(), abs=1 / 60)
    corrected = events["trial"][events["trial_type"] == "feedback"]
    assert corrected.tolist() == trials["trial"][trials["correct"] == 0].tolist()
    assert table("acq-run_run-2_beh")["trial"].tolist() == list(range(1, 41))

    fixed = ("--alpha", 0.1, "--lambda", 2.5, "--gamma", 0.5, "--json")
    printed = json.loads(pavctl("analyze", "strategy", tmp_path, *fixed).out)
    (person,) = printed["participants"]
    assert person["rule_trials"] + person["memory_trials"] == 64
    assert printed["simulated"] and "strategy.png" in printed["files"]
    plain = json.loads(pavctl("analyze", "behaviour", tmp_path, "--json").out)
    estimates = [
        {one["name"]: one["estimate"] for one in r["statistics"]} for r in (plain, printed)
    ]
    assert estimates[0].items() < estimates[1].items()
    assert bids_errors(tmp_path) == []


def test_the_scanner_is_set_for_the_slowest_run(pavctl):
    phases = json.loads(pavctl("plan", "rulememory", "--json").out)["phases"]
    assert [phase["volumes"] for phase in phases] == [None] + [8 + 40 * 17 + 8] * 6


def test_training_ends_with_the_first_round_above_the_criterion():
    for number in range(5):
        tables, _ = play("rulememory", Subject(str(number)), Traits(), until="run")
        rounds = tables["training", None].groupby("round")[["correct", "passed"]].mean()
        assert (rounds["correct"] > 0.9).tolist() == [False] * (len(rounds) - 1) + [True]
        assert rounds["passed"].tolist() == (rounds["correct"] > 0.9).tolist()


def test_training_gives_up_on_someone_who_does_not_learn():
    tables, _ = play("rulememory", Subject("1"), Traits(learning_rate=0), "run", most_rounds=3)
    assert len(tables["training", None]) == 60 and not tables["training", None]["passed"].any()


def test_transition_points_are_recovered_from_simulated_participants():
    found = recovery(3)
    assert found["within_2"] >= 0.75 and found["r"] > 0.9
