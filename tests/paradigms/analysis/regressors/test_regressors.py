import json
import shutil
from dataclasses import replace

import nibabel
import numpy as np
import pandas as pd
import pytest
from bsmschema.models import BIDSStatsModel
from nilearn.glm.first_level import FirstLevelModel
from scipy import io, stats

from controller.cli.main import main
from labfiles.errors import BadInput
from paradigms.analysis.reading.dataset import open_dataset
from paradigms.analysis.regressors.fitted import saved_fit

QUICK = ["rig.tracker.kind=none", "us=stimulator", "cue_s=2", "iti_min_s=2", "iti_max_s=6"]
STEM = "sub-01_ses-1_task-threat_run-1"
ERROR = "cue_offset:prediction_error"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """One person, whose second scan broke off and was continued, with the fit of their ratings."""
    root = tmp_path_factory.mktemp("threat")
    simulate = ["simulate", "threat", "--subject", "01", "--out", str(root)]
    simulate += [word for one in QUICK for word in ("--set", one)]
    broken, fit = [*simulate, "--fault", "scanner-stops@2:60"], ["analyze", "learning", str(root)]
    for command, code in ((broken, 1), (simulate, 0), (fit, 0)):
        with pytest.raises(SystemExit) as stop:
            main(command)
        assert stop.value.code == code
    return root


def written(pavctl, study, out, form, *modulate):
    asked = [word for one in modulate for word in ("--modulate", one)]
    done = pavctl("regressors", study, "--format", form, "--out", out, "--json", *asked)
    assert done.code == 0, done.err
    return json.loads(done.out)


def events_of(study):
    return pd.read_csv(study / f"sub-01/ses-1/func/{STEM}_events.tsv", sep="\t")


def test_nilearn_finds_a_prediction_error_where_it_was_planted(pavctl, study, tmp_path):
    cues = events_of(study).query("trial_type != 'us'")
    value, times_s, bold = {}, np.arange(150.0), np.zeros((2, 150))
    for cue in cues.itertuples():  # as the simulated person learns
        error = cue.reinforced - value.setdefault(cue.cue, 0.4)
        value[cue.cue] += 0.25 * error
        lags_s = times_s - cue.onset - cue.duration
        response = stats.gamma.pdf(lags_s, 6) - stats.gamma.pdf(lags_s, 16) / 6
        bold += np.outer([1 + error, 1 + cue.reinforced], response)
    data = np.random.default_rng(0).normal(100, 0.01, (3, 3, 3, 150))
    data[:2] += bold[:, None, None]  # the error; the shock alone; nothing

    written(pavctl, study, tmp_path, "bids", ERROR)
    design = pd.read_csv(tmp_path / f"sub-01/ses-1/func/{STEM}_events.tsv", sep="\t")
    glm = FirstLevelModel(1.0, hrf_model="spm", noise_model="ols", mask_img=False)
    glm.fit(nibabel.Nifti1Image(data, np.eye(4)), design.iloc[:, :4])
    weights = glm.design_matrices_[0].columns == "cue_offset_by-prediction_error"
    z = glm.compute_contrast(weights.astype(float)).get_fdata()
    assert z[0].min() > 4 and np.abs(z[1:].mean(axis=(1, 2))).max() < 1.5

    model = BIDSStatsModel(**json.loads((tmp_path / "model-threat_smdl.json").read_text()))
    assert model.Nodes[0].GroupBy == ["run", "acquisition", "session", "subject"]
    assert design.notna().all(axis=None)
    assert set(model.Nodes[0].Model.X) == {1, *design.columns[4:]}


def test_fsl_gets_centred_modulators_brief_shocks_and_both_parts_of_a_run(pavctl, study, tmp_path):
    found = written(pavctl, study, tmp_path, "fsl", "csplus:rating", "csplus:pearce_hall.value")
    assert len(found["scans"]) == 3 and any("attempt1" in one for one in found["scans"])
    events = events_of(study)
    shocks = np.loadtxt(tmp_path / f"{STEM}_us.txt")
    np.testing.assert_allclose(shocks[:, 0], events.query("trial_type == 'us'")["onset"])
    assert (shocks[:, 1:] == [0.1, 1]).all()
    answers = pd.read_csv(next(study.glob("sub-01/ses-1/beh/*run-1_beh.tsv")), sep="\t")
    ratings = answers.query("role == 'csplus'")["rating"]
    heights = np.loadtxt(tmp_path / f"{STEM}_csplus_by-rating.txt")[:, 2]
    np.testing.assert_allclose(heights, (ratings - ratings.mean()).fillna(0))
    assert (tmp_path / f"{STEM}_csplus_by-pearce_hall-value.txt").exists()


def test_spm_gets_the_fields_of_a_file_of_multiple_conditions(pavctl, study, tmp_path):
    written(pavctl, study, tmp_path, "spm", "cue_offset:received", "cue_offset:value")
    found = io.loadmat(tmp_path / f"{STEM}_conditions.mat")
    assert found["__header__"] == b"MATLAB 5.0 MAT-file"  # and no date
    assert [one[0] for one in found["names"][0]] == ["csminus", "csplus", "cue_offset", "us"]
    for name in ("names", "onsets", "durations", "orth"):
        assert (found[name].shape, found[name].dtype) == ((1, 4), object)
    assert not any(one.item() for one in found["orth"][0])
    plain, modulated = found["pmod"][0, 1], found["pmod"][0, 2]
    assert plain["name"].size == 0
    assert [one[0] for one in modulated["name"][0]] == ["received", "value"]
    assert [one.shape for one in modulated["param"][0]] == [found["onsets"][0, 2].shape] * 2
    assert [one.item() for one in modulated["poly"][0]] == [1, 1]


def test_a_dropped_shock_and_a_scan_that_does_not_count_are_left_out(pavctl, study, tmp_path):
    shutil.copytree(study, copy := tmp_path / "copy", ignore=shutil.ignore_patterns(".pavctl"))
    table = copy / f"sub-01/ses-1/func/{STEM}_events.tsv"
    table.write_text(table.read_text().replace("completed", "dropped", 1))
    sidecar = next(copy.glob("sub-01/ses-1/func/*attempt1*_events.json"))
    sidecar.write_text(json.dumps(json.loads(sidecar.read_text()) | {"Counts": False}))
    assert len(written(pavctl, copy, tmp_path / "fsl", "fsl")["scans"]) == 2
    assert len(np.loadtxt(tmp_path / "fsl" / f"{STEM}_us.txt")) == 4


def test_a_fit_with_somebody_who_is_now_excluded_is_refused(pavctl, study, tmp_path):
    shutil.copytree(study, copy := tmp_path / "copy")
    dataset = replace(open_dataset(copy), subjects=["02"])
    assert pavctl("exclude", copy, "--subject", "01", "--withdrew").code == 0
    with pytest.raises(BadInput, match="sub-01, who is now excluded"):
        saved_fit(dataset, None, "value")


@pytest.mark.parametrize(
    ("modulate", "said"),
    [
        ("rating", "EVENT:COLUMN"),
        ("tone:rating", "The events are: csminus"),
        ("csplus:ratings", "no column 'ratings'"),
        ("us:received", "varies in no scan"),
        ("us:td.value", "no model td"),
        ("csplus:role", "holds words"),
    ],
)
def test_a_bad_modulator_is_named_and_nothing_is_written(pavctl, study, tmp_path, modulate, said):
    done = pavctl("regressors", study, "--format", "fsl", "--out", tmp_path, "--modulate", modulate)
    assert done.code == 2 and said in done.err
    assert list(tmp_path.iterdir()) == []
