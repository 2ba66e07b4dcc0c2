import json
import shutil
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import pytest

from paradigms.analysis.imaging.fmriprep import find_bold
from paradigms.analysis.reading.dataset import open_dataset
from paradigms.builtin.sequential.analysis import decode, decode_maps
from paradigms.builtin.sequential.analysis.folds import training_runs
from paradigms.builtin.sequential.analysis.patterns import Model
from paradigms.builtin.sequential.analysis.trials import read_events
from testbed import planted_study as study
from testbed.planted_study import Brain

SHORT = {"trials_per_run": 16, "iti_min_s": 3, "iti_max_s": 5}


def plant(root, subject, brain):
    visit = study.walk_visit(subject, **SHORT)
    study.write_visit(root, subject, visit)
    rng = np.random.default_rng(int(subject))
    return study.write_bold(root, subject, study.bold_runs(visit.events, brain, rng))


def decoded(root, masks, **model):
    dataset = open_dataset(root)
    return decode.in_regions(dataset, find_bold(dataset, None, None), masks, Model(**model), 16)


@pytest.fixture(scope="module")
def masks(tmp_path_factory):
    return study.write_masks(tmp_path_factory.mktemp("masks"))


@pytest.fixture(scope="module")
def group(tmp_path_factory):
    root = tmp_path_factory.mktemp("group")
    for subject in "1234":
        plant(root, subject, Brain(0.5, 0.5))
    return root


@pytest.fixture
def one(group, tmp_path):
    """A copy of one person that a test may damage, and their images."""
    others = shutil.ignore_patterns("sub-[2-9]", "pavctl-analysis")
    shutil.copytree(group, tmp_path / "bids", ignore=others)
    return tmp_path / "bids", sorted(tmp_path.rglob("*_bold.nii"))


def flags(name, values):
    return [part for value in values for part in (name, value)]


def resave(path, change=lambda data: data, affine=study.AFFINE, tr=study.TR_S, unit="sec"):
    image = nibabel.Nifti1Image(change(nibabel.load(path, mmap=False).get_fdata()), affine)
    image.header["pixdim"][4] = tr
    image.header.set_xyzt_units("mm", unit)
    image.to_filename(path)


def test_each_is_decoded_where_it_was_planted_and_nowhere_else(pavctl, group, masks):
    result = pavctl("analyze", "decode", group, *flags("--mask", masks.values()), "--json")
    report = json.loads(result.out)
    for region, decoders in report["regions"].items():
        for decoder, accuracy in decoders.items():
            assert accuracy == pytest.approx(1 if decoder.startswith(region) else 0.5, abs=0.1)
    tests = {row["name"]: row for row in report["statistics"]}
    primary = [row for row in report["statistics"] if row["role"] == "primary"]
    assert report["statistics"][:6] == primary
    assert {row["question"] for row in primary} == {"identity", "value"}
    tested = [row for row in primary if row["p"]]  # people who all score 100 % give no t
    best = min(tested, key=lambda row: row["p"])
    assert best["p_corrected"] == pytest.approx(len(tested) * best["p"]) and best["p"] < 0.001
    assert tests["value: value"]["effect_size_low"] > 1
    saved = (Path(report["folder"]) / "results.json").read_text()
    assert '"derivatives/fmriprep/sub-1/' in saved and group.name not in saved
    assert "B-splines" in report["methods"] and "missing for 4 of" in report["methods"]
    assert not [name for name in report["files"] if "published" in name]
    assert tests["nothing: value with rating_change"]["n"] == 4
    assert {"accuracies.png", "correlations.svg", "folds.tsv"} <= set(report["files"])


@pytest.mark.parametrize(
    ("brain", "response"),
    [
        (Brain(csd=0), "onsets"),
        (Brain(csd=0, boxcars=True), "boxcars"),
        (Brain(csd=0, csp=1, late_s=-1), "guarded"),
    ],
)
def test_signal_at_the_csp_alone_does_not_leak(tmp_path, masks, brain, response):
    for subject in "123":
        plant(tmp_path, subject, brain)
    found = decoded(tmp_path, [masks["identity"], masks["value"]], response=response).summary
    for planted in ("identity", "value"):
        assert found["regions"][planted][planted] == pytest.approx(0.5, abs=0.1)


def test_the_papers_model_comes_marked_and_only_when_asked_for(pavctl, tmp_path, masks):
    for subject in "123":
        plant(tmp_path, subject, Brain(csd=0, csp=2, late_s=-1))
    command = "analyze", "decode", tmp_path, "--mask", masks["value"], "--json"
    both = json.loads(pavctl(*command, "--as-published").out)
    assert both["value"] < 0.65 < 0.75 < both["published"]["value"]
    roles = {row["name"]: row["role"] for row in both["statistics"]}
    assert (roles["value: value"], roles["value: value (onsets)"]) == ("primary", "published")
    assert "as_published" in pd.read_csv(f"{both['folder']}/published_folds.tsv", sep="\t")
    papers = json.loads(pavctl(*command, "--model", "onsets").out)
    assert papers["value"] == both["published"]["value"]
    assert {row["role"] for row in papers["statistics"]} == {"published"}
    boxcars = json.loads(pavctl(*command, "--model", "boxcars").out)
    assert {row["p"] for row in boxcars["statistics"]} == {None}


def test_folds_never_let_identity_stand_in_for_value():
    def samples(*outcomes):
        return pd.DataFrame(
            {"run": range(1, len(outcomes) + 1), "proximal": "X", "outcome": outcomes}
        )

    assert training_runs(samples(*["juice", "neutral"] * 2)) == [(1, 2), (1, 4), (2, 3), (3, 4)]
    assert training_runs(samples("juice", "juice", "neutral", "neutral"))[0] == (1, 3)
    assert training_runs(samples("juice", "neutral", "juice")) == []


def test_named_images_and_a_spreadsheets_events_give_the_same(pavctl, one, masks):
    root, bold = one
    expected = decoded(root, [masks["identity"]]).summary
    shutil.rmtree(root / "sub-1" / "beh")
    for path in root.rglob("*_events.tsv"):
        table = pd.read_csv(path, sep="\t").drop(columns="location").rename(columns=str.title)
        table["Oddball"] = table["Oddball"].astype(bool)
        table[::-1].to_csv(path, sep=";", decimal=",", index=False, encoding="utf-16")
    shutil.copy(path, path.with_name(path.name.replace("_run", "_acq-attempt1_run")))
    command = ["analyze", "decode", root, "--subject", "1", "--mask", masks["identity"], "--json"]
    report = json.loads(pavctl(*command, *flags("--bold", bold[::-1])).out)
    assert (report["identity"], report["value"]) == (expected["identity"], expected["value"])
    assert report["notes"][0] == "sub-1: unfinished attempts are left out (1)."


@pytest.mark.parametrize("source", ["milliseconds", "sidecar", "events", "option"])
def test_the_tr_is_found(one, masks, source):
    root, bold = one
    for path in bold:
        resave(
            path,
            **{"tr": 600, "unit": "msec"} if source == "milliseconds" else {"tr": 1, "unit": None},
        )
        beside = {
            "sidecar": path.with_suffix(".json"),
            "events": root / "task-sequential_events.json",
        }
        if source in beside:
            beside[source].write_text('{"RepetitionTime": 0.6}')
    found = decoded(root, [masks["value"]], tr_s=0.6 if source == "option" else None).summary
    assert found["settings"]["tr_s"] == [0.6]
    assert found["value"] > 0.9


def test_confounds_are_taken_out(one, masks):
    root, bold = one
    rng = np.random.default_rng(0)
    for path in bold:
        motion = rng.normal(size=(2, nibabel.load(path).shape[3]))
        artefact = rng.normal(0, 300, (*study.SHAPE, 2)) @ motion
        resave(path, lambda data, artefact=artefact: data + artefact)
        name = path.name.replace("space-MNI_desc-preproc_bold.nii", "desc-confounds_timeseries.tsv")
        pd.DataFrame({"trans_x": motion[0], "rot_y": motion[1], "dvars": np.nan}).to_csv(
            path.with_name(name), sep="\t", index=False, na_rep="n/a"
        )

    def value(**model):
        return decoded(root, [masks["value"]], **model).summary["value"]

    assert value(motion_and_drift=False) < 0.75
    assert value(motion_and_drift=False, confounds=("trans_?", "rot_y", "dvars")) > 0.9
    assert value() > 0.9


def test_an_atlas_on_a_finer_flipped_grid_gives_its_regions(one, tmp_path):
    labels = np.zeros((28, 8, 8), np.int16)
    labels[:8], labels[20:] = 7, 3
    affine = np.diag([-0.9, 0.9, 0.9, 1])
    affine[0, 3] = 24.3
    nibabel.Nifti1Image(labels, affine).to_filename(tmp_path / "atlas.nii")
    results = decoded(one[0], [tmp_path / "atlas.nii"])
    assert results.summary["regions"]["atlas-3"]["identity"] > 0.9
    assert results.summary["regions"]["atlas-7"]["value"] > 0.9
    assert "resampled" in results.notes[0]


def swap_one_outcome(root, bold):
    path = next(root.rglob("*run-1_events.tsv"))
    table = pd.read_csv(path, sep="\t")
    first = table["trial"] == 1
    table.loc[first, "outcome"] = "juice" if table["outcome"][0] == "neutral" else "neutral"
    table.to_csv(path, sep="\t", index=False)


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda root, bold: bold[2].unlink(), "run 3 has no image"),
        (lambda root, bold: bold[0].write_bytes(bold[0].read_bytes()[:9999]), "copy it again"),
        (lambda root, bold: bold[0].write_text("text"), "cannot be read as a NIfTI"),
        (lambda root, bold: resave(bold[0], tr=1, unit=None), "has no TR"),
        (lambda root, bold: resave(bold[0], tr=1), "at a TR of 1 s"),
        (lambda root, bold: resave(bold[0], lambda data: data[..., :200]), "whole image"),
        (lambda root, bold: resave(bold[0], lambda data: data[..., 0]), "series of volumes"),
        (lambda root, bold: resave(bold[0], lambda data: data * 0), "no signal"),
        (lambda root, bold: resave(bold[1], affine=np.eye(4)), "different grids"),
        (lambda root, bold: shutil.copy(bold[0], str(bold[0]).replace("MNI", "T1w")), "--space"),
        (lambda root, bold: shutil.rmtree(root / "derivatives"), "Run fMRIPrep"),
        (swap_one_outcome, "one liquid all run"),
    ],
)
def test_unusable_data_is_refused_with_its_cause(pavctl, one, masks, damage, complaint):
    damage(*one)
    result = pavctl("analyze", "decode", one[0], "--mask", masks["value"])
    assert (result.code, result.out) == (2, "")
    assert complaint in result.err


def test_unusable_options_are_refused_with_their_cause(pavctl, group, masks):
    bold, mask = sorted(group.rglob("sub-1_*bold.nii")), ["--mask", masks["value"]]
    for options, complaint in (
        ([], "--mask"),
        ([*mask, "--tr", "600"], "seconds"),
        ([*mask, "--tr", "nan"], "seconds"),
        ([*mask, *flags("--bold", bold)], "one --subject"),
        ([*mask, "--subject", 2, *flags("--bold", bold)], "named for sub-1"),
        ([*mask, "--subject", 1, *flags("--bold", [*bold[:3], bold[0]])], "twice"),
        (["--subject", 1, "--mask", bold[0]], "single volume"),
    ):
        result = pavctl("analyze", "decode", group, *options)
        assert result.code == 2
        assert complaint in result.err


@pytest.fixture
def line(tmp_path):
    """A row of voxels through the three regions."""
    mask = np.zeros(study.SHAPE, np.uint8)
    mask[:, 1, 1] = 1
    nibabel.Nifti1Image(mask, study.AFFINE).to_filename(tmp_path / "line.nii")
    return tmp_path / "line.nii"


def test_the_searchlight_peaks_where_each_was_planted(pavctl, group, line):
    options = ["--searchlight", "--mask", line, "--radius", 2, "--fwhm", 2, "--json"]
    report = json.loads(pavctl("analyze", "decode", group, *options).out)
    peaks = {row["cluster"]: row["x_mm"] / study.VOXEL_MM for row in report["clusters"]}
    assert peaks["identity-1"] < 5 < 8 < min(peaks["value-1"], peaks["value_csd-1"])
    accuracy = nibabel.load(f"{report['folder']}/identity_accuracy.nii.gz").get_fdata()[:, 1, 1]
    assert accuracy[:4].min() > 0.85
    assert accuracy[7:] == pytest.approx(0.5, abs=0.1)
    first, second = report["statistics"][:2]
    assert (first["name"], second["name"]) == ("identity: best voxel", "value: best voxel")
    assert first["p_corrected"] == 2 * first["p"] < 0.05
    assert "identity-1: identity with rating_change" in [
        row["name"] for row in report["statistics"]
    ]


def test_maps_are_kept_until_their_input_changes_and_jobs_change_nothing(one, line, tmp_path):
    def search(jobs):
        dataset = open_dataset(one[0])
        bold, how = find_bold(dataset, None, None), decode_maps.Search(radius_voxels=1)
        decode_maps.as_searchlight(dataset, bold, [line], Model(), how, tmp_path / "maps", jobs)
        path = tmp_path / "maps" / "sub-1_value.nii.gz"
        return path.stat().st_mtime_ns, nibabel.load(path).get_fdata()

    made_ns, first = search(1)
    assert search(1)[0] == made_ns
    resave(one[1][0])
    remade_ns, second = search(2)
    assert remade_ns != made_ns
    np.testing.assert_equal(first, second)


def test_a_dose_that_was_never_sent_is_not_modelled(one):
    path = next(one[0].rglob("*run-1_events.tsv"))
    table = pd.read_csv(path, sep="\t")
    table.loc[(table["trial_type"] == "us") & (table["trial"] == 2), "dose_status"] = "dropped"
    table.to_csv(path, sep="\t", index=False)
    counts = read_events(path)["trial_type"].value_counts()
    assert counts.to_dict() == {"csd": 16, "csp": 16, "us": 15}
