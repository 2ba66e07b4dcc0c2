import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from labfiles.errors import BadInput
from paradigms.builtin.threat.plan import counterbalanced_cue
from paradigms.loading.catalogue import load_protocol, restore_protocol
from paradigms.media.sounds import to_wav, tone
from paradigms.plan.paradigm import Subject
from paradigms.plan.steps import Trial
from paradigms.walking.walk import dry_walk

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


def test_odd_and_even_ids_each_meet_both_pictures_as_the_csplus():
    settings = load_protocol("threat").settings
    cues = [counterbalanced_cue(settings, Subject(f"{number:02}")) for number in range(1, 9)]
    for treatment in (cues[::2], cues[1::2], cues[:4], cues[1:5]):
        assert sorted(treatment) == ["cue-1", "cue-1", "cue-2", "cue-2"]


@pytest.mark.parametrize("task", ["threat", "transfer"])
def test_the_cues_are_as_bright_on_a_linearised_screen(task):
    protocol = load_protocol(task)
    pictures = map(np.asarray, protocol.paradigm.stimuli(protocol.settings).values())
    light = [
        (one[..., :3] @ [0.2126, 0.7152, 0.0722])[one[..., 3] > 127].mean() for one in pictures
    ]
    assert max(light) / min(light) < 1.005


def test_settings_stored_without_a_design_give_the_order_of_their_time():
    steps = (step for _, _, step in dry_walk(restore_protocol("threat", {}).plan(Subject("01"))))
    trials = [step.columns for step in steps if isinstance(step, Trial)][:16]
    assert "".join("-+"[one["role"] == "csplus"] for one in trials) == "-+-+-++-+-+-+-+-"
    assert {one["cue"] for one in trials if one["role"] == "csplus"} == {"cue-2"}


def test_a_person_keeps_their_design_on_resuming_and_on_day_2(pavctl, tmp_path):
    few = ("runs=1", "trials_per_cue=2")
    sets = [word for one in (*QUICK, *few, "design=1") for word in ("--set", one)]
    first = ("simulate", "threat", "--subject", "01", "--out", tmp_path, "--session", "1", *sets)
    assert pavctl(*first, "--fault", "crash@1:1").code == 1
    assert "design was 1, now 2" in simulate(pavctl, tmp_path, *few, "design=2", session="1").err
    assert simulate(pavctl, tmp_path, *few, session="1").code == 0
    assert simulate(pavctl, tmp_path, *few, "design=2", session="2").code == 2
    assert simulate(pavctl, tmp_path, *few, session="2").code == 0
    pictures = {path.read_bytes() for path in tmp_path.glob("sourcedata/**/cue-2.png")}
    summaries = [json.loads(path.read_text()) for path in tmp_path.rglob("*_summary.json")]
    assert len(pictures) == 1 and [one["protocol"]["design"] for one in summaries] == ["1", "1"]


def test_a_labs_own_cues_and_sound(tmp_path):
    (tmp_path / "cues").mkdir()
    for name, colour in (("b.jpg", "teal"), ("a.png", "olive")):
        Image.new("RGB", (16, 16), colour).save(tmp_path / "cues" / name)
    (tmp_path / "scream.wav").write_bytes(to_wav(tone(800, 1.5)))
    own = {"images": str(tmp_path / "cues"), "sound": str(tmp_path / "scream.wav")}
    protocol = load_protocol("threat", own)
    assert [cue.info["source_file"] for cue in protocol.stimuli().values()] == ["a.png", "b.jpg"]
    assert protocol.sounds()["noise"].duration_s == 1.5 and "scream.wav" in protocol.methods()
    with pytest.raises(BadInput, match=r"lasts 1\.5 s"):
        load_protocol("threat", own | {"outcome_s": 1}).sounds()
