"""Export names each run after its converted image, as the validator and nilearn need."""

import json
import shutil

import numpy as np
import pytest

from controller.export.dataset import export
from controller.export.images.bold import count_volumes
from controller.study.page import write_page
from controller.study.sharing.share import share
from controller.study.status import StudyStatus
from paradigms.analysis.reading.dataset import open_dataset
from pavctl import load

nibabel = pytest.importorskip("nibabel")

PLACEHOLDER = "onset\tduration\ttrial_type\tTODO"
# Each person's folder, the names of the three scans, and what tells a scan's files apart.
LAYOUTS = {
    "sub-padded": (["run-01", "run-02", "run-03"], [""]),
    "sub-session/ses-1": (["run-1", "run-2", "run-3"], [""]),
    "sub-acq": (["acq-mb4_run-1", "acq-mb4_run-2", "acq-mb4_run-3"], [""]),
    "sub-dir": (["dir-PA_run-1", "dir-PA_run-2", "dir-AP_run-3"], [""]),
    "sub-echoes": (["run-01", "run-02", "run-03"], ["_echo-1", "_echo-2", "_echo-3"]),
    "sub-parts": (["run-01", "run-02", "run-03"], ["_part-mag", "_part-phase"]),
}


@pytest.fixture(scope="module")
def original(tmp_path_factory, smoke_original):
    """Two runs in three scans: the scanner stopped in the first."""
    data = type(smoke_original)(tmp_path_factory.mktemp("three") / "data")
    for code in (1, 0):
        arguments = ["--set", "runs=2", "--set", "fractals=8", "--fault", "scanner-stops@1:12"]
        data.simulate(*arguments, code=code)
    return data


@pytest.fixture
def visit(original, tmp_path):
    return original.copy(tmp_path / "data")


@pytest.fixture(scope="module")
def volumes(original):
    return [int(row["volumes_heard"]) for row in original.rows("*_attempts.tsv")]


def stem_of(folder, name):
    return f"{folder}/func/{folder.replace('/', '_')}_task-sequential_{name}"


def write_image(path, volumes, **sidecar):
    path.parent.mkdir(parents=True, exist_ok=True)
    noise = np.random.default_rng(0).normal(100, 1, (3, 3, 3, volumes))
    image = nibabel.Nifti1Image(noise.astype(np.float32), np.eye(4))
    image.header.set_zooms((1, 1, 1, 0.6))
    image.header.set_xyzt_units("mm", "sec")
    nibabel.save(image, f"{path}.nii.gz")
    sidecar = {"TaskName": "sequential", "RepetitionTime": 0.6, "EchoTime": 0.03} | sidecar
    path.with_suffix(".json").write_text(json.dumps(sidecar))


def convert(data, volumes, folder="sub-01", names=("run-01", "run-02", "run-03"), files=("",)):
    """As converters do it: every scan is a further run, with a reference and a placeholder."""
    for n, (name, count) in enumerate(zip(names, volumes, strict=True), 1):
        stem, time = data.root / stem_of(folder, name), f"09:{10 * n}:7.500000"
        for k, part in enumerate(files):
            more = {"Units": "rad"} if "phase" in part else {}
            path = stem.with_name(f"{stem.name}{part}_bold")
            write_image(path, count, SeriesNumber=10 * n + k, AcquisitionTime=time, **more)
        write_image(stem.with_name(f"{stem.name}_sbref"), 1, SeriesNumber=10 * n - 1)
        for part in ("", files[0]):
            stem.with_name(f"{stem.name}{part}_events.tsv").write_text(PLACEHOLDER)


def tables(data, folder="sub-01"):
    return sorted(path.name for path in (data.root / folder).glob("**/func/*_events.tsv"))


def contents(data):
    """Of the events tables, in the order of the attempts."""
    rows = data.rows("sub-01_attempts.tsv")
    return [(data.root / row["events"]).read_bytes() for row in rows]


@pytest.fixture(scope="module")
def study(original, volumes, tmp_path_factory):
    data = type(original)(tmp_path_factory.mktemp("study"))
    for folder in LAYOUTS:
        person = folder.partition("/")[0]
        shutil.copytree(original.journal().parent, data.root / "sourcedata" / person)
    export(data.root)
    for folder, (names, files) in LAYOUTS.items():
        convert(data, volumes, folder, names, files)
    export(data.root)
    return data


@pytest.mark.parametrize("folder", LAYOUTS)
def test_each_attempt_has_its_images_name_and_no_twin(study, original, folder):
    stems, person = [stem_of(folder, name) for name in LAYOUTS[folder][0]], folder.split("/")[0]
    assert [(study.root / f"{s}_events.tsv").read_bytes() for s in stems] == contents(original)
    assert len(tables(study, person)) == 3 and not tables(study, f"derivatives/pavctl/{person}")
    recordings = (study.root / person).rglob("*_recording-eye1_physio.tsv.gz")
    assert sorted(recordings) == sorted(
        study.root / f"{stem}_recording-eye1_physio.tsv.gz" for stem in stems
    )


def test_the_validator_finds_every_images_events(study):
    issues = study.validate()
    assert [i for i in issues if i["severity"] == "error" or "EVENTS" in i["code"]] == []


@pytest.mark.filterwarnings("ignore")
def test_nilearn_builds_every_model(study, original, volumes, tmp_path):
    first_level = pytest.importorskip("nilearn.glm.first_level")
    for folder, (names, _) in LAYOUTS.items():  # preprocessing joins echoes and parts
        for name, count in zip(names, volumes, strict=True):
            write_image(tmp_path / f"{stem_of(folder, name)}_space-T1w_desc-preproc_bold", count)
    models, images, events, _ = first_level.first_level_from_bids(
        study.root, "sequential", "T1w", derivatives_folder=str(tmp_path), mask_img=False
    )
    assert len(models) == len(LAYOUTS)
    for model, runs, rows in zip(models, images, events, strict=True):
        model.fit(runs, [table[["onset", "duration", "trial_type"]].dropna() for table in rows])
        assert sorted(map(len, model.design_matrices_)) == sorted(volumes)
        assert all("csd" in design for design in model.design_matrices_)


@pytest.mark.parametrize("lengths", ["all", "without the aborted", "in doubt"])
def test_the_analyses_find_each_run_under_its_new_name(visit, volumes, pavctl, tmp_path, lengths):
    from paradigms.analysis.imaging.fmriprep import find_bold

    def pupil():
        result = pavctl("analyze", "pupil", visit.root, "--event", "csd", "--by", "run", "--json")
        assert result.code == 0, result.err
        return json.loads(result.out, parse_float=lambda text: round(float(text), 8))

    before, names = pupil(), ["acq-mb_dir-PA_run-1", "acq-mb_dir-PA_run-2", "acq-mb_dir-AP_run-1"]
    expected = {1: names[1], 2: names[2]}
    if lengths == "without the aborted":
        names, volumes = names[1:], volumes[1:]
    elif lengths == "in doubt":
        volumes, expected = [count + 4 for count in volumes], {}
    convert(visit, volumes, names=names)
    assert pavctl("export", visit.root).code == (lengths == "in doubt")
    assert pupil() == before
    assert list(open_dataset(visit.root).events("01")) == [1, 2]
    for name in names:
        write_image(tmp_path / "prep" / f"{stem_of('sub-01', name)}_desc-preproc_bold", 2)
    found = find_bold(open_dataset(visit.root), tmp_path / "prep", None)["01"]
    assert found.keys() == expected.keys()
    assert all(expected[run] in path.name for run, path in found.items())


def test_the_names_follow_the_images_as_they_change(visit, volumes, pavctl):
    before, expected = visit.exported(), contents(visit)
    convert(visit, volumes, names=["run-1", "run-2", "run-3"])
    assert json.loads(pavctl("export", visit.root, "--json").out)["paired"] == 3
    assert contents(visit) == expected and len(tables(visit)) == 3

    def remove_images():
        for path in [*visit.root.rglob("*_bold.*"), *visit.root.rglob("*_sbref.*")]:
            path.unlink()

    remove_images()
    convert(visit, volumes[1:], names=["run-01", "run-02"])  # without the aborted scan
    assert pavctl("export", visit.root).code == 0
    assert contents(visit) == expected
    assert tables(visit) == [f"sub-01_task-sequential_run-0{n}_events.tsv" for n in (1, 2)]
    remove_images()
    assert pavctl("export", visit.root).code == 0
    assert visit.exported() == before


def test_a_doubt_pairs_nothing_until_the_series_are_noted(visit, volumes, pavctl):
    expected = contents(visit)
    convert(visit, volumes[2:], names=["run-1"])
    (visit.root / f"{stem_of('sub-01', 'run-1')}_events.tsv").write_bytes(expected[1])
    result = pavctl("export", visit.root)
    assert result.code == 1 and "sub-01_task-sequential_run-1 (" in result.err
    assert tables(visit) == [] and contents(visit) == expected
    noted = ["run 1, attempt 2=4", "run 2=9"]  # 9 is the reference's
    assert pavctl("series", visit.root, "--subject", "01", *noted).code == 0
    assert (visit.root / "sub-01/func" / tables(visit)[0]).read_bytes() == expected[2]


def test_an_image_with_its_dummies_is_not_paired(visit, volumes, pavctl):
    convert(visit, [count + 4 for count in volumes])
    result = pavctl("export", visit.root)
    assert result.code == 1 and f"run-03 ({volumes[2] + 4} volumes" in result.err
    assert {path.read_text() for path in visit.root.glob("sub-01/func/*.tsv")} == {PLACEHOLDER}


def test_the_labs_tables_are_kept_and_named(visit, volumes, pavctl):
    convert(visit, volumes)
    theirs = [visit.root / f"{stem_of('sub-01', name)}_events.tsv" for name in ("run-02", "run-1")]
    for path in theirs:
        path.write_text("onset\tduration\n1\t2\n")
    result = pavctl("export", visit.root)
    assert result.code == 1
    for path in theirs:
        assert path.read_text() == "onset\tduration\n1\t2\n" and str(path) in result.err
        assert not path.with_suffix(".json").exists()


def test_an_only_copy_is_not_overwritten_by_another_runs_name(visit, volumes, pavctl):
    convert(visit, volumes, names=["run-1", "run-2", "run-3"])
    max((visit.root / "sourcedata").rglob("eye-*.samples")).unlink()
    before = visit.exported()
    result = pavctl("export", visit.root)
    assert result.code == 2 and "only copies" in result.err
    assert visit.exported() == before


def test_sessions_are_never_guessed(visit, volumes, pavctl):
    for session in ("01", "02"):
        convert(visit, volumes, f"sub-01/ses-{session}")
    result = pavctl("export", visit.root)
    assert result.code == 1 and "It has no session" in result.err
    folder = visit.journal().parent
    moved = folder.rename(folder.with_name("moved"))
    folder.mkdir()
    moved.rename(folder / "ses-2")
    result = pavctl("export", visit.root)
    assert result.code == 1 and "seem to be in sub-01/ses-02" in result.err
    (folder / "ses-2").rename(folder / "ses-02")
    assert json.loads(pavctl("export", visit.root, "--json").out)["paired"] == 3


def test_a_persons_only_session_is_paired_with_images_that_have_none(visit, volumes, pavctl):
    assert pavctl("rename", visit.root, "--subject", "01", "--to-session", "1").code == 0
    convert(visit, volumes, "sub-01")
    assert json.loads(pavctl("export", visit.root, "--json").out)["paired"] == 3
    assert len(list(visit.root.glob("sub-01/func/*_events.tsv"))) == 3
    assert not list(visit.root.glob("sub-01/ses-1/*/*"))


def test_a_visit_that_moves_to_its_images_session_stays_paired(visit, volumes, pavctl):
    expected = contents(visit)
    convert(visit, volumes, "sub-01/ses-1")
    assert pavctl("export", visit.root).code == 0
    folder = visit.journal().parent
    moved = folder.rename(folder.with_name("moved"))
    folder.mkdir()
    moved.rename(folder / "ses-1")
    assert pavctl("export", visit.root).code == 0
    assert [path.read_bytes() for path in sorted(visit.root.rglob("*_events.tsv"))] == expected


@pytest.mark.parametrize("kind", ["Nifti1Image", "Nifti2Image"])
@pytest.mark.parametrize(("name", "order"), [("a.nii", ">"), ("a.nii.gz", "<")])
def test_volumes_are_counted_as_nibabel_wrote_them(tmp_path, kind, name, order):
    make = getattr(nibabel, kind)
    for shape, count in [((2, 3, 4, 300), 300), ((2, 3, 4), 1)]:
        header = make.header_class(endianness=order)
        nibabel.save(make(np.zeros(shape, np.int16), np.eye(4), header), tmp_path / name)
        assert count_volumes(tmp_path / name) == count
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:20])
    assert count_volumes(tmp_path / name) is None


def test_load_gives_the_plans_runs_whatever_the_images_are_called(visit, volumes):
    before = load(visit.root)
    events, pupil = before.events, before.pupil("01", 2)
    convert(visit, volumes)
    export(visit.root)
    after = load(visit.root)
    assert after.events.equals(events) and after.pupil("01", 2).equals(pupil)


def test_status_names_the_runs_without_an_image_before_and_after_an_export(visit, volumes, pavctl):
    def rows():
        found = StudyStatus.read(visit.root)
        return [(row["state"], row["unpaired"]) for row in map(found.row, found.visits)]

    shutil.copytree(visit.journal().parent, visit.root / "sourcedata" / "sub-02")
    export(visit.root)
    assert rows() == [("exported", None)] * 2
    convert(visit, volumes)
    every = ["run 1, attempt 1", "run 1, attempt 2", "run 2"]
    assert rows() == [("stale", []), ("exported", every)]
    convert(visit, [*volumes[:2], volumes[2] + 5])
    pavctl("series", visit.root, "--subject", "01", "run 1, attempt 2=20", "run 2=30")
    assert rows() == [("exported", ["run 2"]), ("exported", every)]
    page = write_page(StudyStatus.read(visit.root)).read_text()
    assert "No image is paired with run 2." in page and "No image is named for" in page
    assert '2 <span class="quiet">of 3</span>' in page
    (visit.root / f"{stem_of('sub-01', 'run-02')}_bold.nii.gz").unlink()
    assert rows()[0] == ("stale", every[1:])


def test_a_shared_copy_keeps_each_run_with_its_image(visit, volumes, tmp_path):
    convert(visit, volumes)
    export(visit.root)
    share(visit.root, (copy := type(visit)(tmp_path / "copy")).root)
    assert len(tables(copy)) == 3 and tables(copy) == tables(visit)
    assert "AcquisitionTime" not in copy.sidecar("*run-01_bold.json")
    assert [issue for issue in copy.validate() if issue["severity"] == "error"] == []
