"""What release 7ae8a1b wrote opens whole. Its pictures were shrunk, and its reports left out.

01 to 03 are in German. 01 did both days of `threat` with a stimulator. 02 did day 1 with noise,
and is excluded. 03's controller crashed during a stimulus, and 04's pump stalled in `smoke`.
"""

import gzip
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import pavctl as public
from controller.journal.attempt import CRASHED

STORED = Path(__file__).parent / "7ae8a1b"


@pytest.fixture
def lab(tmp_path):
    return Path(shutil.copytree(STORED, tmp_path / "lab"))


def table(path):
    return pd.read_csv(path, sep="\t")


def simulate(pavctl, lab, protocol, subject, session, *changes):
    settings = [
        part for change in ("rig.tracker.kind=none", *changes) for part in ("--set", change)
    ]
    who = ("--subject", subject, "--session", session)
    result = pavctl("simulate", protocol, *who, "--out", lab / "data", "--json", *settings)
    assert result.code == 0, result.err
    for path in (STORED / "data/sourcedata").rglob("*.jsonl"):
        assert (lab / path.relative_to(STORED)).read_bytes() == path.read_bytes()
    return json.loads(result.out)


@pytest.mark.parametrize("from_journals_alone", [False, True])
def test_every_visit_exports_all_that_it_did(pavctl, lab, from_journals_alone):
    for path in (lab / "data").iterdir() if from_journals_alone else ():
        if path.name != "sourcedata":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert pavctl("export", lab / "data").code == 0
    tables, recordings = (sorted((STORED / "data").rglob(kind)) for kind in ("*.tsv", "*.tsv.gz"))
    assert (len(tables), len(recordings)) == (22, 5)
    for path in tables:
        before, now = table(path), table(lab / path.relative_to(STORED))
        if path.name == "sub-03_ses-1_attempts.tsv":  # its crash now has words
            assert list(now["problem"].dropna()) == [CRASHED]
            del before["problem"]
        if path.name == "participants.tsv":  # reasons are private now
            assert "exclusion_reason" not in now
            del before["exclusion_reason"]
        pd.testing.assert_frame_equal(now[before.columns], before, obj=path.name)
    for path in recordings:
        now = (lab / path.relative_to(STORED)).read_bytes()
        assert gzip.decompress(now) == gzip.decompress(path.read_bytes())
    for path in (STORED / "data/stimuli").iterdir():
        assert (lab / path.relative_to(STORED)).read_bytes() == path.read_bytes()


def test_the_study_opens_as_it_was_left_with_its_exclusion(pavctl, lab):
    visits = json.loads(pavctl("status", lab / "data", "--json").out)["visits"]
    assert [(v["subject"], v["session"], v["complete"], v["excluded"]) for v in visits] == [
        ("01", "1", True, False),
        ("01", "2", True, False),
        ("02", "1", True, True),
        ("03", "1", False, False),
        ("04", "1", False, False),
    ]
    assert visits[2]["exclusion_reason"] == "fell asleep"
    pavctl("export", lab / "data")
    study = public.load(lab / "data")
    assert set(study.events.subject) - set(study.without_excluded().events.subject) == {"02"}


def test_it_is_shared_without_its_reason_or_dates(pavctl, lab):
    said = json.loads(pavctl("share", lab / "data", lab / "copy", "--json").out)
    assert (said["subjects"], said["excluded"]) == (["01", "02", "03", "04"], ["02"])
    content = b"".join(path.read_bytes() for path in (lab / "copy").rglob("*.*"))
    assert b"asleep" not in content and b"2027-01" not in content


def test_the_crashed_visit_goes_on_in_its_wording_and_counts_its_unknown_stimulus(pavctl, lab):
    assert simulate(pavctl, lab, lab / "lab/protocol.toml", "03", "1")["complete"]
    trains = Path("data/derivatives/pavctl/sub-03/ses-1/sub-03_ses-1_stimulation.tsv")
    before, now = table(STORED / trains), table(lab / trains)
    assert list(before.stimulus_status) == ["unknown"]
    assert (now.stimulus_status[0], set(now.stimulus_status[1:])) == ("unknown", {"completed"})
    journal = lab / "data/sourcedata/sub-03/ses-1/journal-02.jsonl"
    assert "sicher nicht" in journal.read_text("utf-8")


def test_the_stalled_visit_goes_on_with_its_total(pavctl, lab):
    short = ("trials_per_run=2", "fractals=6", "lead_in_s=0.5", "lead_out_s=0.5")
    result = simulate(pavctl, lab, "smoke", "04", "1", *short)
    assert [run["doses"] for run in result["runs"]] == [{"partial": 1}, {"completed": 1}]
    assert (result["complete"], result["total_ml"]) == (True, 1.5)


def test_day_two_follows_a_stored_day_one(pavctl, lab):
    simulate(pavctl, lab, lab / "lab/protocol.toml", "02", "2", "us=noise", "noise_s=0.05")
    days = [table(next(lab.glob(f"data/sub-02/ses-{day}/beh/*_beh.tsv"))) for day in (1, 2)]
    first, second = (set(day.cue[day.role == "csplus"]) for day in days)
    assert first == second and len(first) == 1


@pytest.mark.parametrize("with_the_rigs_copy", [True, False])
def test_the_pumps_records_keep_stop_and_each_line(pavctl, lab, monkeypatch, with_the_rigs_copy):
    monkeypatch.setenv("PAVCTL_STATE_DIR", str(lab / "pump-records"))
    if not with_the_rigs_copy:
        shutil.rmtree(lab / "pumps/rig.state")
    now = json.loads(pavctl("pump", "status", "--rig", lab / "pumps/rig.toml", "--json").out)
    before = json.loads((STORED / "pumps/status.json").read_text())
    assert now["stopped"] == before["stopped"] == "pavctl pump stop"
    for name, line in before["lines"].items():
        kept = ("filled_ml", "left_ml", "holds", "alarm", "tip_named")
        assert [now["lines"][name][key] for key in kept] == [line[key] for key in kept]
