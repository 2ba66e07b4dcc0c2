"""`physio import` through the command line, on recordings that are made from the events tables."""

import json
import shutil

import nibabel
import numpy as np
import pytest

from controller.cli.main import main
from controller.export.dataset import export
from controller.study.rename import rename_subject
from controller.study.sharing.share import share
from labfiles.errors import BadInput
from testbed.faces import RIG
from testbed.recorder import Recorder, write_acq, write_text

PLAN = """
import random
from paradigms.api import *

class Still:
    def __init__(self, traits, rng): pass
    def see(self, scene): return Reaction()

def plan(settings, subject):
    rng = random.Random(subject.id)
    for run in (1, 2):
        yield Run("run", run, tr_s=1)
        yield Show(Cross(), 1)
        for trial in range(1, 11):
            yield Trial(trial)
            yield Show(Text("cue"), 1, event=rng.choice(["plus", "minus"]))
            yield Show(Cross(), 2, event="rest")

PARADIGM = Paradigm("own", Settings, plan, participant=Still)
"""
RECORDER, ZEROS_S = Recorder(500, 140, drift_ppm=100), {1: 40.0003, 2: 93.7717}
OURS = "sub-01_*run-{}_recording-recorder_physio"


@pytest.fixture(scope="module")
def original(tmp_path_factory, dataset_at):
    folder = tmp_path_factory.mktemp("recorder")
    (folder / "own.py").write_text(PLAN)
    (folder / "own.toml").write_text('paradigm = "own.py"')
    box = 'markers = {kind = "byte", port = "box", baud = 115200, mock = true}'
    (folder / "rig.toml").write_text(RIG + box)
    data = dataset_at(folder / "data")
    for subject in ("01", "02"):
        data.simulate("--rig", folder / "rig.toml", protocol=folder / "own.toml", subject=subject)
    return data


@pytest.fixture
def data(original, tmp_path):
    return original.copy(tmp_path / "data")


def channels(data, subject="01", runs=(1, 2), lost_pulses=(5, 6, 17)):
    """`clock` tells each sample's true time. Every fourth marker is lost, the first included."""
    markers, pulses = [], []
    for run in runs:
        rows = data.rows(f"sub-{subject}_*run-{run}_events.tsv")
        sent = [(ZEROS_S[run] + float(r["marker_onset"]), int(r["marker"])) for r in rows]
        markers += [one for number, one in enumerate(sent) if number % 4]
        volumes = len(data.cells(f"sub-{subject}_*run-{run}_recording-trigger_physio.tsv.gz"))
        pulses += [(ZEROS_S[run] + n, 5) for n in range(volumes) if n not in lost_pulses]
    lines = {"Marker": RECORDER.line(markers), "scanner": RECORDER.line(pulses)}
    return {"clock (s)": RECORDER.times_s, **lines}


def pavctl(capsys, data, *arguments, subject="01", code=0):
    capsys.readouterr()
    with pytest.raises(SystemExit) as stop:
        main(["physio", *map(str, arguments), "--out", str(data.root), "--subject", subject])
    said = capsys.readouterr()
    assert stop.value.code == code, said
    return said.err if code else said.out


def import_text(capsys, data, recorded, *options, **how):
    path = write_text(data.root.parent / "lab.txt", recorded)
    return pavctl(capsys, data, "import", path, "--rate", 500, *options, **how)


def worst_error_s(data, run):
    sidecar = data.sidecar(f"{OURS.format(run)}.json")
    true_s = data.numbers(f"{OURS.format(run)}.tsv.gz")[:, 0] - ZEROS_S[run]
    stated_s = sidecar["StartTime"] + np.arange(len(true_s)) / sidecar["SamplingFrequency"]
    assert stated_s[0] < -14 and stated_s[-1] > 44
    return np.abs(stated_s - true_s).max()


@pytest.mark.parametrize("how", [("--markers", "marker"), ("--pulses", "3")])
def test_offset_drift_and_lost_marks_align_within_a_sample(capsys, data, how):
    said = json.loads(import_text(capsys, data, channels(data), *how, "--json"))
    assert max(worst_error_s(data, 1), worst_error_s(data, 2)) < 1 / 500
    assert all(run["found"] < run["sent"] and 0 < run["residual_ms"] < 1 for run in said["runs"])
    assert any("order" in note for note in said["notes"]) == (how[0] == "--pulses")
    assert data.sidecar(f"{OURS.format(1)}.json")["Columns"] == ["clock (s)", "Marker", "scanner"]
    assert "clock (s) around each kind of event" in data.report().text


def test_a_recording_is_rebuilt_paired_renamed_and_shared_with_its_run(capsys, data, tmp_path):
    import_text(capsys, data, channels(data), "--markers", "Marker")
    assert data.one("original.txt").read_bytes() == (tmp_path / "lab.txt").read_bytes()
    before = data.exported()
    import_text(capsys, data, channels(data), "--markers", "Marker")
    shutil.rmtree(data.root / "sub-01")
    export(data.root, "01")
    assert data.exported() == before and data.one("import.json")
    table = data.one(f"{OURS.format(2)}.tsv.gz").read_bytes()
    rename_subject(data.root, "01", "07")
    for run in (1, 2):
        volumes = len(data.cells(f"sub-07_*run-{run}_recording-trigger_physio.tsv.gz"))
        image = nibabel.Nifti1Image(np.full((2, 2, 2, volumes), run, np.int16), np.eye(4))
        stem = data.root / f"sub-07/func/sub-07_task-own_acq-mb_run-{run + 4}_bold"
        nibabel.save(image, f"{stem}.nii.gz")
        stem.with_suffix(".json").write_text(f'{{"RepetitionTime": 1, "SeriesNumber": {run}}}')
    export(data.root, "07")
    share(data.root, tmp_path / "public")
    [shared] = (tmp_path / "public").glob("sub-07/func/*run-6_recording-recorder_physio.tsv.gz")
    assert shared.read_bytes() == table and not list((tmp_path / "public").rglob("original*"))


def test_another_visits_recording_is_refused_though_only_the_codes_differ(capsys, data):
    theirs = channels(data, "02")
    assert "sub-02" in import_text(capsys, data, theirs, "--markers", "Marker", code=2)
    shutil.rmtree(data.root / "sourcedata/sub-02")
    assert "not from sub-01" in import_text(capsys, data, theirs, "--markers", "Marker", code=2)
    assert not list(data.root.rglob("imported"))


def test_pulses_are_given_to_one_person_until_they_are_taken_back(capsys, data):
    how = (channels(data), "--pulses", "scanner")
    import_text(capsys, data, *how)
    assert "sub-01" in import_text(capsys, data, *how, subject="02", code=2)
    pavctl(capsys, data, "remove")
    assert not list(data.root.rglob("*recording-recorder*"))
    import_text(capsys, data, *how, subject="02")


@pytest.mark.parametrize("lacking", [{"runs": [2]}, {"lost_pulses": [0]}])
def test_pulses_that_leave_a_doubt_wait_for_the_labs_word(capsys, data, lacking):
    how = (channels(data, **lacking), "--pulses", "scanner")
    assert "--at" in import_text(capsys, data, *how, code=2)
    import_text(capsys, data, *how, "--at", "run 2=93.8", code=int("lost_pulses" in lacking))
    assert worst_error_s(data, 2) < 1 / 500
    assert not list(data.root.rglob(f"{OURS.format(1)}.*"))


def test_an_acq_file_with_a_channel_for_each_line_and_two_rates(capsys, data, tmp_path):
    codes = channels(data)["Marker"].astype(int)
    stored = {f"D{bit}": (5.0 * (codes >> bit & 1), 5.0, 1) for bit in range(8)}
    stored["Débit"] = (RECORDER.times_s, 0.005, 4)
    path = write_acq(tmp_path / "lab.acq", 500, stored)
    lines = [word for bit in range(8) for word in ("--markers", f"D{bit}")]
    pavctl(capsys, data, "import", path, *lines)
    slow = data.sidecar("*run-1_recording-recorder125hz_physio.json")
    assert slow["Columns"] == ["Débit"] and slow["Débit"]["Units"] == "Volts"
    first = data.numbers("*run-1_recording-recorder125hz_physio.tsv.gz")[0, 0]
    assert first - ZEROS_S[1] == pytest.approx(slow["StartTime"], abs=0.0045)
    path.write_bytes(path.read_bytes()[:50_000])
    assert "cut short" in pavctl(capsys, data, "import", path, *lines, code=2)


@pytest.mark.parametrize("name", ["01-01.samples", "import.json"])
def test_a_damaged_import_is_named_and_replaces_nothing(capsys, data, name):
    import_text(capsys, data, channels(data), "--markers", "Marker")
    before, path = data.exported(), data.one(name)
    path.write_bytes(path.read_bytes().replace(b"4", b"5"))
    with pytest.raises(BadInput, match=f"{name} is damaged"):
        export(data.root, "01")
    assert data.exported() == before
