"""`pavctl pair`, and the images that export names without pairing them."""

import json

import numpy as np
import pytest

from controller.export.dataset import export
from controller.study.status import StudyStatus

nibabel = pytest.importorskip("nibabel")


@pytest.fixture(scope="module")
def original(tmp_path_factory, smoke_original):
    data = type(smoke_original)(tmp_path_factory.mktemp("three") / "data")
    return data.simulate(
        "--set", "runs=3", "--set", "fractals=10", "--set", "rig.tracker.kind=none"
    )


@pytest.fixture
def visit(original, tmp_path):
    return original.copy(tmp_path / "data")


@pytest.fixture
def scan(visit):
    """Writes the image of a run under a converter's name, and returns where its table belongs."""
    heard = [int(row["volumes_heard"]) for row in visit.rows("*_attempts.tsv")]

    def write(run, name, extra=0, folder="sub-01", task="sequential", end="", **sidecar):
        stem = visit.root / folder / "func" / f"{folder.replace('/', '_')}_task-{task}_{name}"
        stem.parent.mkdir(parents=True, exist_ok=True)
        voxels = np.random.default_rng(run).normal(size=(3, 3, 3, heard[run - 1] + extra))
        nibabel.save(nibabel.Nifti1Image(voxels, np.eye(4)), f"{stem}_bold{end}.nii.gz")
        text = json.dumps({"RepetitionTime": 0.6, **sidecar})
        stem.with_name(f"{stem.name}_bold{end}.json").write_text(text)
        return stem.with_name(f"{stem.name}_events.json")

    return write


@pytest.fixture
def pair(visit, pavctl):
    return lambda *words: pavctl("pair", visit.root, "--subject", "01", *words)


def runs(*sidecars):
    return [json.loads(path.read_bytes())["Run"] if path.exists() else None for path in sidecars]


def test_a_lost_image_is_settled_for_every_later_export(visit, scan, pair):
    tables = scan(1, "run-01"), scan(3, "run-02")
    assert pair().code == 1
    assert pair("Run 2 = LOST").code == 0 and runs(*tables) == [1, 3]
    before = visit.exported()
    export(visit.root)
    assert visit.exported() == before
    stored = json.loads((visit.journal().parent / "pairs.json").read_bytes())
    day = stored["decisions"][0]["when"][:10].encode()
    assert stored["format"] == 1
    assert not [name for name in before if name.startswith("sub-") and day in before[name]]
    found = StudyStatus.read(visit.root)
    assert not found.unpaired_by_words and not found.visits[0].complete
    assert pair("run 2=-").code == 1 and runs(*tables) == [None, None]


@pytest.mark.parametrize("extra", [3, -3])
def test_noise_volumes_are_accepted_by_hand(scan, pair, extra):
    tables = scan(1, "run-1"), scan(2, "run-2", extra), scan(3, "run-3")
    result = pair(f"run 2={tables[1].with_name('sub-01_task-sequential_run-2_bold.nii.gz')}")
    assert result.code == 0 and "only if the difference is at its end" in result.out
    assert runs(*tables) == [1, 2, 3]


def test_a_decision_follows_its_voxels_and_not_their_name(visit, scan, pair):
    first, second = scan(1, "run-1"), scan(2, "run-2")
    assert pair("run 1=run-1", "run 2=run-2", "run 3=lost").code == 0
    scan(2, "run-1"), scan(1, "run-2")
    export(visit.root)
    assert runs(first, second) == [2, 1]
    scan(3, "run-2")
    assert "is gone or has changed" in pair().err
    assert pair("--undo", "run 1=lost", "run 2=run-1").code == 0 and runs(first, second) == [2, 3]


def test_another_task_label_is_named_and_then_taken(visit, scan, pair, pavctl):
    tables = [scan(n, f"run-{n}", folder="sub-01/ses-1", task="juice") for n in (1, 2, 3)]
    assert 'task = "juice"' in pavctl("export", visit.root).out
    assert pair("run 1=run-1").code == 0 and runs(*tables) == [1, 2, 3]
    assert not list(visit.root.glob("sub-01/**/*task-sequential*"))
    assert StudyStatus.read(visit.root).visits[0].task == "juice"
    assert "runs one of: " in pavctl("analyze", "own", visit.root).err  # the paradigm is known


def test_a_false_start_and_a_duplicate_are_set_apart(scan, pair):
    tables = [scan(n, f"run-{n + 1}") for n in (1, 2, 3)]
    scan(1, "run-1", -20), scan(1, "run-2", end="__dup-01", SeriesNumber=5)
    result = pair("--other", "run-1", "--json")
    assert result.code == 0 and runs(*tables) == [1, 2, 3]
    assert "_bold__dup-01.nii.gz (series 5)" in json.loads(result.out)["notes"][0]


def test_a_slip_stores_nothing(visit, scan, pair):
    scan(1, "run-1"), scan(2, "run-2", 11), scan(3, "run-3", RepetitionTime=2)
    scan(3, "run-4", task="other")
    for words, said in [
        (["run 1"], "not a run and its image"),
        (["run 9=run-1"], "It has: run 1; run 2; run 3"),
        (["run 1=run-7"], "names none"),
        (["run 1=task-sequential"], "names several"),
        (["run 1=run-1", "run 2=run-1"], "both run 1 and run 2"),
        (["run 1=run-1", "run 1=lost"], "named twice"),
        (["run 1=run-1", "run 3=run-4"], "differ in their session or task"),
        (["run 2=run-2"], "--any-length"),
        (["run 3=run-3"], "a TR of 2 s"),
    ]:
        result = pair(*words)
        assert result.code == 2 and said in result.err, words
    assert not (visit.journal().parent / "pairs.json").exists()


@pytest.mark.parametrize(
    "text", ['{"format": 1, "decis', '{"format": 2}', '{"format": 1, "decisions": [], "crc32": 7}']
)
def test_decisions_that_cannot_be_read_change_no_file(visit, scan, pavctl, text):
    scan(1, "run-1")
    before = visit.exported()
    (visit.journal().parent / "pairs.json").write_text(text)
    result = pavctl("export", visit.root)
    assert result.code == 2 and "pairs.json" in result.err and visit.exported() == before


def test_a_run_goes_by_its_number_unless_that_is_in_doubt(visit, scan, pair):
    renamed = {"name": "acquisition"}
    visit.rewrite(lambda e: [e | renamed if e["kind"] == "phase.start" else e])
    tables = scan(2, "run-1"), scan(3, "run-2")
    assert pair("run 1=lost").code == 0 and runs(*tables) == [2, 3]
    visit.rewrite(lambda e: [e | {"number": 1} if e["kind"] == "phase.start" else e])
    assert "several scans called" in pair("run 1=lost").err


@pytest.fixture
def converted(visit, scan, pair):
    """With a field map, a converter's tables, and a run that was paired by hand."""
    scan(1, "run-1"), scan(2, "run-2", 3), scan(3, "run-3")
    assert pair("run 2=run-2").code == 0
    image = "func/sub-01_task-sequential_run-1_bold.nii.gz"
    (visit.root / "sub-01/fmap").mkdir()
    (visit.root / "sub-01/fmap/sub-01_epi.json").write_text(json.dumps({"IntendedFor": [image]}))
    (visit.root / "sub-01/sub-01_scans.tsv").write_text(f"filename\tnote\n{image}\tsub-011\n")
    (visit.root / "participants.tsv").write_text("participant_id\tage\nsub-01\t23\n")
    return {path.name: path.read_bytes() for path in visit.root.glob("sub-01/func/*_bold.*")}


def images_of(visit, subject):
    found = visit.root.glob(f"sub-{subject}/func/*_bold.*")
    return {path.name.replace(f"sub-{subject}", "sub-01"): path.read_bytes() for path in found}


def test_images_follow_a_corrected_id(visit, converted, pavctl):
    assert pavctl("rename", visit.root, "--subject", "01", "--to", "07").code == 0
    assert not (visit.root / "sub-01").exists() and images_of(visit, "07") == converted
    assert runs(*sorted(visit.root.glob("sub-07/func/*_events.json"))) == [1, 2, 3]
    image = "func/sub-07_task-sequential_run-1_bold.nii.gz"
    assert visit.sidecar("sub-07_epi.json") == {"IntendedFor": [image]}
    assert visit.rows("sub-07_scans.tsv") == [{"filename": image, "note": "sub-011"}]
    assert visit.rows("participants.tsv") == [{"participant_id": "sub-07", "age": "23"}]
    assert visit.sidecar("pairs.json")["decisions"][0]["image"].startswith("sub-07/func/sub-07_")


@pytest.mark.parametrize("why", ["asked", "has its own", "cannot be moved"])
def test_images_stay_whole_where_they_must_not_or_cannot_follow(visit, converted, pavctl, why):
    (visit.root / "sub-07/anat").mkdir(parents=True)
    if why != "asked":  # a file in the place of a folder stops the move half way
        name = "anat/sub-07_T1w.nii" if why == "has its own" else "fmap"
        (visit.root / "sub-07" / name).write_text("theirs")
        (visit.root / "sub-01/anat").mkdir()
        (visit.root / "sub-01/anat/sub-01_T2w.nii").write_text("ours")
    flags = ["--leave-images"] * (why == "asked")
    said = pavctl("rename", visit.root, "--subject", "01", "--to", "07", *flags)
    assert said.code == 0 and (why if not flags else "stay there") in " ".join(said.out.split())
    assert images_of(visit, "01") == converted and not images_of(visit, "07")
    assert bool(flags) or (visit.root / "sub-01/anat/sub-01_T2w.nii").exists()
