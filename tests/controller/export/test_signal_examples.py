"""The examples that follow a grip and the gaze: each crashes, resumes, and is exported."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from controller.journal.history import History

EXAMPLES = Path(__file__).parents[3] / "examples"


def table(root, pattern, **options):
    paths = sorted(root.rglob(pattern))
    return [pd.read_csv(path, sep="\t", **options) for path in paths]


def crash_and_resume(pavctl, root, name, subject):
    example = EXAMPLES / f"{name}.py"
    assert len(example.read_text().splitlines()) < 80
    command = ["simulate", example, "--subject", subject, "--out", root, "--set", "trials=5"]
    command += ["--fault", "crash@1:9", "--set", "rig.tracker.rate_hz=250"]
    assert [pavctl(*command).code for _ in range(2)] == [1, 0]
    return History.read(root / "sourcedata" / f"sub-{subject}")


def test_both_are_true_to_their_signals_and_valid(pavctl, empty):
    root = empty.root
    history = crash_and_resume(pavctl, root, "grip", "01")
    (calibration,) = table(root / "sub-01/beh", "*_events.tsv")
    assert calibration.duration.tolist() == pytest.approx([3] * 3, abs=0.02)
    half = calibration.signal_peak.max() / 2
    levels = {one.level for flip in history.attempts[-1].flips for one in flip.conditions}
    assert max(levels) == pytest.approx(half)  # from before the crash
    (events,) = table(root / "sub-01/func", "*grip_run-1_events.tsv")
    (sidecar,) = (root / "sub-01/func").glob("*grip_run-1_recording-grip_physio.json")
    about = json.loads(sidecar.read_text())
    force = pd.read_csv(sidecar.with_suffix(".tsv.gz"), header=None)[0].to_numpy()
    times_s = about["StartTime"] + np.arange(len(force)) / about["SamplingFrequency"]
    crossed_s = times_s[1:][(force[1:] > half) & (force[:-1] <= half)]
    squeezes = events[events.trial_type == "squeeze"]
    assert len(squeezes) == 3 * (events.trial_type == "reward").sum() == 12
    assert events.duration[events.trial_type == "outcome"].between(1.97, 2.01).all()
    for end_s in squeezes.onset + squeezes.duration:
        assert np.abs(end_s - 0.01 - crossed_s).min() < 0.025

    crash_and_resume(pavctl, root, "gaze", "02")
    (events,) = table(root / "sub-02/func", "*gaze_run-1_events.tsv")
    (eye,) = table(root / "sub-02/func", "*gaze_run-1_recording-eye1_physio.tsv.gz", header=None)
    outcomes = events[events.trial_type.isin(["shock", "reward"])]
    assert set(outcomes.trial_type) == {"shock", "reward"}
    assert set(outcomes.stimulus_status.dropna()) == {"completed"}
    for outcome in outcomes.itertuples():
        x_px = eye[1][eye[0].between(outcome.onset - 0.09, outcome.onset)]
        left = (outcome.threat_side == "left") == (outcome.trial_type == "shock")
        assert x_px.to_numpy() == pytest.approx(640 + (-252 if left else 252), abs=15)
    choices = events[events.condition_met.notna() & (events.trial_type == "choice")]
    assert (choices.duration - choices.response_time).between(0, 0.025).all()
    assert empty.validate() == []
