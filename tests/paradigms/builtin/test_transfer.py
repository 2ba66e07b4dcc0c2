import json
from collections import Counter

import pandas as pd
import pytest

from paradigms.builtin.transfer.plan import assign
from paradigms.loading.catalogue import load_protocol
from paradigms.plan.paradigm import Subject

QUICK = ["rig.tracker.kind=none", "lead_in_s=2", "lead_out_s=1", "iti_min_s=1", "iti_max_s=2"]


def simulate(pavctl, out, *settings, more=()):
    sets = [word for one in (*QUICK, *settings) for word in ("--set", one)]
    return pavctl("simulate", "transfer", "--subject", "01", "--out", out, *sets, *more)


def effects(pavctl, out):
    asked = (("behaviour", out), ("own", out, "devaluation"))
    return [json.loads(pavctl("analyze", *one, "--json").out)["statistics"][0] for one in asked]


def table(out, ending):
    (path,) = out.glob(f"sub-01/*/*{ending}.tsv")
    return pd.read_csv(path, sep="\t")


def test_a_learner_presses_for_the_cued_juice_and_the_valued_one(pavctl, tmp_path, bids_errors):
    assert simulate(pavctl, tmp_path, "wording=de").code == 0
    assert all(one["estimate"] > 1 and one["p"] < 0.05 for one in effects(pavctl, tmp_path))
    assert bids_errors(tmp_path) == []

    events = table(tmp_path, "pressing_events")
    rewards = events[events["trial_type"] == "reward"].set_index("trial")
    assert list(rewards["dose_status"]) == ["completed"] * 20
    assert rewards.groupby("key")["liquid"].nunique().tolist() == [1, 1]
    asked = events[events["trial_type"] == "button"].groupby("trial").size()
    assert asked.equals(rewards["cost"].astype(int))
    assert "dose_status" not in table(tmp_path, "run-2_events")
    ratings = table(tmp_path, "devaluation_beh").set_index(["role", "moment"])["rating"]
    assert ratings.idxmin() == ("devalued", "after")


def test_a_non_learner_shows_neither_effect(pavctl, tmp_path):
    assert simulate(pavctl, tmp_path, "mock.learning_rate=0").code == 0
    assert all(one["p"] > 0.05 for one in effects(pavctl, tmp_path))


def test_a_broken_test_goes_on_with_its_next_trial(pavctl, tmp_path):
    few = ("trials_per_button=1", "trials_per_cue=1", "tests_per_cue=1")
    assert simulate(pavctl, tmp_path, *few, more=("--fault", "crash@2:18")).code == 1
    assert simulate(pavctl, tmp_path, *few).code == 0
    assert table(tmp_path, "test_run-2_beh")["trial"].tolist() == [1, 3]


def test_four_people_have_each_juice_devalued_on_each_button():
    settings = load_protocol("transfer").settings
    people = [assign(settings, Subject(f"{number:02}")) for number in range(1, 5)]
    assert len(Counter((own.juice["devalued"], own.key["devalued"]) for own in people)) == 4


@pytest.mark.parametrize(
    "setting, words",
    [
        ('juices=["a", "A"]', "two different"),
        ("outcome_s=1", "takes 1.20 s"),
        ("iti_min_s=9", "above"),
    ],
)
def test_settings_that_do_not_fit_are_refused(pavctl, setting, words):
    refused = pavctl("plan", "transfer", "--set", setting)
    assert refused.code == 2 and words in " ".join(refused.err.split())


def test_odd_and_even_ids_each_meet_both_devalued_juices_and_buttons():
    settings = load_protocol("transfer").settings
    for ids in ("13", "24"):
        one, other = (assign(settings, Subject(number)) for number in ids)
        assert one.juice != other.juice and one.key != other.key
