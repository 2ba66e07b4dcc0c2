import json

import pandas as pd
import pytest

QUICK = [
    "rig.tracker.kind=none", "lead_in_s=2", "lead_out_s=1", "cue_s=2", "outcome_s=1",
    "iti_min_s=1", "iti_max_s=2",
]  # fmt: skip


def simulate(pavctl, out, *settings, session=None):
    sets = [word for one in (*QUICK, *settings) for word in ("--set", one)]
    day = ("--session", session) if session else ()
    return pavctl("simulate", "threat", "--subject", "01", "--out", out, *day, *sets)


def effect(pavctl, out, *more):
    return json.loads(pavctl("analyze", "behaviour", out, *more, "--json").out)["statistics"][0]


def tables(folder, ending):
    paths = sorted(folder.rglob(f"sub-01*_{ending}.tsv"))
    return pd.concat([pd.read_csv(p, sep="\t").assign(run=n) for n, p in enumerate(paths, 1)])


def test_a_learner_expects_the_noise_and_unlearns_that(pavctl, tmp_path, bids_errors):
    assert simulate(pavctl, tmp_path, session="1").code == 0
    assert simulate(pavctl, tmp_path, session="2").code == 0
    learned = effect(pavctl, tmp_path, "--session", "1")
    assert learned["estimate"] > 1 and learned["p"] < 0.001
    assert pavctl("analyze", "own", tmp_path, "days").code == 0
    assert bids_errors(tmp_path) == []

    first, second = (tmp_path / "sub-01" / f"ses-{day}" for day in "12")
    events = tables(first, "events").set_index(["run", "trial"])
    noises, cues = (events[events["trial_type"] == name] for name in ("us", "csplus"))
    assert list(noises["sound_status"]) == ["completed"] * 10 and len(cues) == 16
    assert list(noises["onset"] - cues["onset"][noises.index]) == pytest.approx([2] * 10, abs=0.02)
    later = tables(second, "events")
    assert set(later["trial_type"]) == {"csplus", "csminus"}
    assert set(later["cue"][later["trial_type"] == "csplus"]) == set(cues["cue"])
    ratings = tables(second, "beh").query("role == 'csplus'")["rating"]
    assert ratings.iloc[:3].mean() > 2 and ratings.iloc[-6:].mean() < 1.5


@pytest.mark.parametrize("rate", [0.25, 0])
def test_a_stimulator_conditions_only_a_learner(pavctl, tmp_path, bids_errors, rate):
    settings = ("us=stimulator", "pulses=3", f"mock.learning_rate={rate}")
    assert simulate(pavctl, tmp_path, *settings).code == 0
    statuses = tables(tmp_path / "sub-01", "events")["stimulus_status"].dropna()
    assert list(statuses) == ["completed"] * 10 and not list(tmp_path.rglob("*.wav"))
    p = effect(pavctl, tmp_path)["p"]
    assert p < 0.001 and bids_errors(tmp_path) == [] if rate else p > 0.05


@pytest.mark.parametrize("session, words", [("2", "no such visit"), ("3", "has no session 3")])
def test_extinction_needs_its_first_day(pavctl, tmp_path, session, words):
    refused = simulate(pavctl, tmp_path, session=session)
    assert refused.code == 2 and words in " ".join(refused.err.split())
    assert not list(tmp_path.rglob("*.jsonl"))
