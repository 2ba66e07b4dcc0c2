"""fMRIPrep's files, under the names of its versions, and the confounds that are read from them."""

import numpy as np
import pandas as pd
import pytest

from labfiles.errors import BadInput
from paradigms.analysis.imaging.confounds import read_confounds
from paradigms.analysis.imaging.fmriprep import brain_mask, confounds_table, find_bold
from paradigms.analysis.reading.dataset import open_dataset

BOLD = "desc-preproc_bold.nii.gz"


@pytest.fixture
def lay(tmp_path):
    """Makes empty derivatives of one run, from what follows the task in their names."""
    folder = tmp_path / "derivatives/fmriprep/sub-1/func"
    for place in (folder, tmp_path / "sub-1/func"):
        place.mkdir(parents=True)
    (tmp_path / "sub-1/func/sub-1_task-a_run-1_events.tsv").touch()

    def make(*names):
        paths = [folder / f"sub-1_task-a_{name}" for name in names]
        for path in paths:
            path.touch()
        return paths

    return make


ECHOES = ["run-1_echo-1", "run-1_echo-2"]
RECS = ["rec-norm_run-1_space-T1w", "rec-raw_run-1_space-T1w"]
COHORTS = ["run-1_space-Kid_cohort-1_res-2", "run-1_space-Kid_cohort-2_res-2"]


@pytest.mark.parametrize(
    ("names", "space", "only"),
    [
        (["run-1_echo-1_space-T1w"], None, []),
        (["run-1_space-T1w", *ECHOES], None, []),
        (["run-1_echo-1_space-T1w", *ECHOES], "T1w", []),
        (["run-1_part-mag_space-T1w", "run-1_part-phase_space-T1w"], None, []),
        (ECHOES, None, ["echo-1"]),
        (RECS, None, ["rec-norm"]),
        (["rec-norm_run-1_space-T1w", "run-1_space-T1w"], None, ["rec-norm"]),
        (COHORTS, "Kid_cohort-1", []),
        (COHORTS, None, ["cohort-1"]),
        (["run-1_space-MNI", "run-1_space-MNI_res-2"], "MNI", []),
    ],
)
def test_the_right_image_is_found(tmp_path, lay, names, space, only):
    wanted, *_ = lay(*(f"{name}_{BOLD}" for name in names))
    assert find_bold(open_dataset(tmp_path), None, space, only) == {"1": {1: wanted}}


@pytest.mark.parametrize(
    ("names", "only", "advice"),
    [
        (RECS, [], "--only rec-norm or --only rec-raw"),
        (ECHOES, [], "--only echo-1 or --only echo-2"),
        (COHORTS, [], "Kid_cohort-1_res-2, Kid_cohort-2_res-2"),
        (RECS, ["norm"], "as in rec-norm"),
    ],
)
def test_a_choice_between_images_is_put_to_the_user(tmp_path, lay, names, only, advice):
    lay(*(f"{name}_{BOLD}" for name in names))
    with pytest.raises(BadInput, match=advice):
        find_bold(open_dataset(tmp_path), None, None, only)


@pytest.mark.parametrize("suffix", ["timeseries", "regressors"])
@pytest.mark.parametrize("echo", ["", "_echo-1"])
def test_an_image_gets_its_own_confounds_and_mask(lay, suffix, echo):
    bold, table, mask, *_ = lay(
        f"rec-b_run-1_echo-1_space-Kid_cohort-2_{BOLD}",
        f"rec-b_run-1{echo}_desc-confounds_{suffix}.tsv",
        f"rec-b_run-1{echo}_space-Kid_cohort-2_desc-brain_mask.nii.gz",
        "rec-a_run-1_desc-confounds_timeseries.tsv",
        "rec-b_run-10_desc-confounds_timeseries.tsv",
        "rec-b_run-1_desc-brain_mask.nii.gz",
        "rec-b_run-1_space-Kid_cohort-1_desc-brain_mask.nii.gz",
    )
    assert (confounds_table(bold), brain_mask(bold)) == (table, mask)


def test_motion_and_drift_are_read_unasked_and_named_columns_add_to_them(lay):
    bold, table = lay(f"run-1_{BOLD}", "run-1_desc-confounds_timeseries.tsv")
    motion = [f"{kind}_{axis}" for kind in ("trans", "rot") for axis in "xyz"]
    names = [*motion, "cosine00", "non_steady_state_outlier00", "csf", "trans_x_power2"]
    pd.DataFrame([range(10)] * 5, columns=names).to_csv(table, sep="\t", index=False)

    def columns(named, usual):
        found = read_confounds(bold, 5, 2, named, usual)
        assert not found.lacks_motion
        return found.values[0].tolist()

    assert columns([], True) == list(range(8))
    assert columns(["csf"], True) == list(range(9))
    assert columns(["csf"], False) == [8]


def test_without_a_table_drift_is_still_modelled_and_a_named_column_is_refused(lay):
    (bold,) = lay(f"run-1_{BOLD}")
    found = read_confounds(bold, 320, 2, [], True)
    assert found.lacks_motion
    for period_s, left in ((320, 0), (40, 1)):
        wave = np.cos(2 * np.pi * (np.arange(320) + 0.5) * 2 / period_s)
        rest = wave - found.values @ np.linalg.lstsq(found.values, wave)[0]
        assert rest.std() / wave.std() == pytest.approx(left, abs=0.01)
    with pytest.raises(BadInput, match="leave out --confound"):
        read_confounds(bold, 320, 2, ["csf"], True)
