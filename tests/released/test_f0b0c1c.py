"""What release f0b0c1c wrote opens whole. Its pictures were shrunk, and nothing else changed."""

import gzip
import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

SHORT = (
    "trials_per_run=2", "fractals=6", "lead_in_s=0.5", "lead_out_s=0.5", "rig.tracker.rate_hz=250",
)  # fmt: skip
STORED = Path(__file__).parent / "f0b0c1c"


@pytest.fixture
def lab(tmp_path):
    return Path(shutil.copytree(STORED, tmp_path / "lab"))


def table(path):
    return pd.read_csv(path, sep="\t")


def correct_csp_durations(before, now):
    """The release ended a CSp where its dose starts. It stays until that ends, or the run does."""
    cue, dose = before.trial_type == "csp", before.trial_type == "us"
    shown_s = before.duration[cue].to_numpy() + before.duration[dose].to_numpy()
    stalled = (before.dose_status[dose] == "partial").to_numpy()
    assert now.duration[cue][~stalled].to_numpy() == pytest.approx(shown_s[~stalled], abs=1 / 60)
    assert (now.duration[cue][stalled] >= shown_s[stalled]).all()
    before.loc[cue, "duration"] = now.duration[cue]


def simulate(pavctl, lab, subject):
    changes = [part for change in SHORT for part in ("--set", change)]
    out = lab / "data"
    return pavctl("simulate", "smoke", "--subject", subject, "--out", out, "--json", *changes)


@pytest.mark.parametrize("from_journals_alone", [False, True])
def test_both_visits_export_all_that_they_did(pavctl, lab, from_journals_alone):
    for path in (lab / "data").iterdir() if from_journals_alone else ():
        if path.name != "sourcedata":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert pavctl("export", lab / "data").code == 0
    tables = sorted((STORED / "data").rglob("*.tsv"))
    recordings = sorted((STORED / "data").rglob("*.tsv.gz"))
    assert (len(tables), len(recordings)) == (7, 6)
    for path in tables:
        before, now = table(path), table(lab / path.relative_to(STORED))
        if "trial_type" in before:
            correct_csp_durations(before, now)
        pd.testing.assert_frame_equal(now[before.columns], before)
    for path in recordings:
        now = (lab / path.relative_to(STORED)).read_bytes()
        before = gzip.decompress(path.read_bytes())
        if path.name.endswith("physioevents.tsv.gz"):  # it repeats the events table's durations
            name = path.name.partition("_recording")[0] + "_events.tsv"
            events = table(lab / path.relative_to(STORED).with_name(name))
            for cue in events[events.trial_type == "csp"].itertuples():
                rest = f"\ttask\tcsp, trial {cue.trial}\n".encode()
                before = re.sub(rb"[\d.]+" + rest, str(cue.duration).encode() + rest, before)
        assert gzip.decompress(now) == before


def test_the_finished_visit_stays_finished(pavctl, lab):
    result = json.loads(simulate(pavctl, lab, "01").out)
    assert (result["complete"], result["total_ml"], len(result["runs"])) == (True, 1.528, 1)


def test_the_interrupted_visit_goes_on_with_its_total_and_its_calibration(pavctl, lab):
    result = json.loads(simulate(pavctl, lab, "02").out)
    assert [run["doses"] for run in result["runs"]] == [{"partial": 1}, {"completed": 1}]
    assert (result["complete"], result["total_ml"]) == (True, 1.528)
    journal = "data/sourcedata/sub-02/journal-01.jsonl"
    assert (lab / journal).read_bytes() == (STORED / journal).read_bytes()


def test_the_rigs_state_keeps_its_latches_and_volumes(pavctl, lab):
    shutil.copytree(lab / "data/sourcedata/rig/sub-02", lab / "lab/rig.state")
    status = json.loads(pavctl("pump", "status", "--rig", lab / "lab/rig.toml", "--json").out)
    juice, neutral = status["lines"].values()
    assert status["mouthpiece_in"]
    assert (juice["left_ml"], juice["primed"], juice["alarm"]) == (60, True, None)
    assert (neutral["left_ml"], neutral["filled_ml"], neutral["primed"]) == (59.25, 60, False)
    assert "stalled" in neutral["alarm"]


def test_the_calibration_is_still_in_use(pavctl, lab):
    shown = pavctl("calibrate", "show", "juice", "--out", lab / "data", "--json")
    entries = json.loads(shown.out)["lines"]["juice"]
    assert [(e["kind"], e["passed"], e["current"]) for e in entries] == [
        ("calibration", True, True),
        ("check", True, False),
    ]


def test_the_protocol_file_means_the_same(pavctl, lab):
    stored, built_in = (
        json.loads(pavctl("plan", protocol, "--json").out)
        for protocol in (lab / "lab/protocol.toml", "sequential")
    )
    assert stored["phases"] == built_in["phases"]


def test_a_labs_paradigm_runs_on_the_rig_file(pavctl, lab):
    out, rig = lab / "own", lab / "lab/rig.toml"
    result = pavctl("simulate", lab / "lab/liking.py", "--subject", "1", "--out", out, "--rig", rig)
    assert result.code == 0
    events = table(out / "sub-1/func/sub-1_task-liking_run-1_events.tsv")
    assert list(events.trial_type) == ["cs", "us"] * 2
    assert list(events.counter_ml.dropna()) == [0.4, 0.4]
