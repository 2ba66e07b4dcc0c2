import json

import pandas as pd
import pytest

from labfiles import bids
from labfiles.errors import BadInput
from paradigms.analysis.imaging.fmriprep import find_bold
from paradigms.analysis.imaging.images import assign_bold
from paradigms.analysis.reading.dataset import open_dataset
from paradigms.analysis.results import Results, save_results


def touch(root, *names):
    for name in names:
        path = root / name.partition("_")[0] / "func" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def test_finished_runs_are_found_in_order_and_ids_stay_as_typed(tmp_path):
    runs = ("run-10", "run-02", "acq-attempt1_run-2", "acq-mb5_run-1")
    touch(tmp_path, *(f"sub-010_task-a_{run}_events.tsv" for run in runs), "sub-10_task-a_beh.tsv")
    dataset = open_dataset(tmp_path, ["sub-010"])
    assert dataset.subjects == ("010",)
    assert list(dataset.events("010")) == [1, 2, 10]
    assert "attempt" not in dataset.events("010")[2].name


@pytest.mark.parametrize(
    ("subjects", "task", "complaint"),
    [([], None, "--task"), (["3"], None, "It has: 1, 2"), (["1", "2"], "a", "sub-2 has no task")],
)
def test_what_is_unclear_is_refused(tmp_path, subjects, task, complaint):
    touch(tmp_path, "sub-1_task-a_events.tsv", "sub-2_task-b_events.tsv")
    with pytest.raises(BadInput, match=complaint):
        open_dataset(tmp_path, subjects, task)


def test_two_files_for_one_run_are_refused(tmp_path):
    touch(tmp_path, *(f"sub-1_task-a_acq-{acq}_run-1_events.tsv" for acq in "xy"))
    with pytest.raises(BadInput, match="both hold run 1"):
        open_dataset(tmp_path).events("1")


def test_the_nearest_sidecar_wins_and_others_do_not_apply(tmp_path):
    touch(tmp_path, "sub-1_task-a_run-1_bold.nii.gz")
    for name, content in {
        "bold.json": {"C": 0},
        "task-a_bold.json": {"A": 1, "B": 1},
        "task-b_bold.json": {"D": 1},
        "sub-1/func/sub-1_task-a_run-1_bold.json": {"B": 2},
        "sub-1/func/sub-1_task-a_run-2_bold.json": {"B": 3},
    }.items():
        (tmp_path / name).write_text(json.dumps(content))
    image = tmp_path / "sub-1/func/sub-1_task-a_run-1_bold.nii.gz"
    assert bids.sidecar(image, tmp_path) == {"A": 1, "B": 2, "C": 0}


def test_results_replace_their_own_files_and_no_others(tmp_path):
    touch(tmp_path, "sub-1_task-a_events.tsv")
    dataset, out, table = open_dataset(tmp_path), tmp_path / "out", pd.DataFrame({"x": [None]})
    save_results(Results(tables={"old": table}), dataset, "one", out)
    (out / "mine.txt").write_text("notes")
    save_results(Results(tables={"new": table}), dataset, "one", out)
    names = ["methods.txt", "mine.txt", "new.tsv", "results.json"]
    assert sorted(path.name for path in out.iterdir()) == names
    assert (out / "new.tsv").read_text() == "x\nn/a\n"
    with pytest.raises(BadInput, match="another analysis"):
        save_results(Results(), dataset, "two", out)
    (out / "results.json").unlink()
    with pytest.raises(BadInput, match="other files"):
        save_results(Results(), dataset, "one", out)


def test_a_session_must_be_chosen_where_someone_has_several(tmp_path):
    touch(tmp_path, "sub-1_task-a_events.tsv", "sub-1_ses-2_task-a_events.tsv")
    touch(tmp_path, "sub-2_ses-2_task-a_events.tsv", "sub-3_ses-3_task-b_events.tsv")
    with pytest.raises(BadInput, match=r'--session: "" \(no label\), 2'):
        open_dataset(tmp_path, task="a")
    with pytest.raises(BadInput, match="no session '02'"):
        open_dataset(tmp_path, session="02")
    assert open_dataset(tmp_path, session="ses-3").task == "b"
    first, second = (open_dataset(tmp_path, session=label) for label in ("", "2"))
    assert (first.subjects, second.subjects) == (("1",), ("1", "2"))
    assert "ses-2" in second.events("1")[1].name and "ses-2" not in first.events("1")[1].name
    assert len({save_results(Results(), one, "x")["folder"] for one in (first, second)}) == 2
    save_results(Results(), first, "x", tmp_path / "out")
    with pytest.raises(BadInput, match="another session"):
        save_results(Results(), second, "x", tmp_path / "out")


def test_excluded_people_are_left_out_unless_named_alone(tmp_path):
    touch(tmp_path, *(f"sub-{subject}_task-a_events.tsv" for subject in "123"))
    listed = "participant_id\texcluded\texclusion_reason\nsub-1\tno\tn/a\nsub-2\tYes\tAsleep\n"
    (tmp_path / "participants.tsv").write_text(listed)
    index = save_results(Results(), group := open_dataset(tmp_path), "x")
    assert group.subjects == ("1", "3") and open_dataset(tmp_path, "12").subjects == ("1",)
    assert index["excluded"] == [{"subject": "2"}] and "Asleep" not in str(index)
    alone = open_dataset(tmp_path, ["2"])
    assert alone.subjects == ("2",) and alone.warnings == ("sub-2 is excluded from the study.",)
    (tmp_path / "participants.tsv").write_text(listed.replace("Yes", "maybe"))
    with pytest.raises(BadInput, match="row 3, column excluded"):
        open_dataset(tmp_path)


def test_no_typed_exclusion_is_passed_over_in_silence(tmp_path):
    touch(tmp_path, *(f"sub-0{subject}_task-a_events.tsv" for subject in "1234"))
    rows = "\texcluded\nsub-01\tyes\nsub-01\tno\nSub-02\tyes\n3\tyes\n"
    (tmp_path / "participants.tsv").write_text("participant_id" + rows)
    dataset = open_dataset(tmp_path)
    assert dataset.subjects == ("03", "04") and "sub-03 is still included" in dataset.warnings[0]
    (tmp_path / "participants.tsv").write_text("subject" + rows)
    with pytest.raises(BadInput, match="row 2, column participant_id"):
        open_dataset(tmp_path)


def test_tables_named_after_their_images_count_by_the_plans_runs(tmp_path):
    """The second image is of an aborted attempt, and run 3's table found no image."""
    moved, images = tmp_path / "derivatives" / "pavctl", []
    for root, name, run, completed in (
        (tmp_path, "dir-AP_run-01", 1, True),
        (tmp_path, "dir-AP_run-02", 2, False),
        (tmp_path, "dir-AP_run-03", 2, True),
        (moved, "run-3", 3, True),
    ):
        touch(root, f"sub-1_task-a_{name}_events.tsv")
        said = json.dumps({"Phase": "run", "Run": run, "Completed": completed, "Counts": completed})
        (root / f"sub-1/func/sub-1_task-a_{name}_events.json").write_text(said)
    for number in range(1, 5):
        name = f"sub-1_task-a_dir-AP_run-{number}_desc-preproc_bold.nii"
        touch(tmp_path / "derivatives" / "fmriprep", name)
        images.append(tmp_path / "derivatives/fmriprep/sub-1/func" / name)
    dataset = open_dataset(tmp_path)
    assert [bids.run_number(path) for path in dataset.events("1").values()] == [1, 3, 3]
    assert dataset.unfinished_note("1") and not dataset.before_breaks("1")
    expected = {1: images[0], 2: images[2]}
    assert find_bold(dataset, None, None)["1"] == expected
    assert assign_bold([images[2], images[0]], "1", [1, 2, 3], dataset) == expected
    with pytest.raises(BadInput, match="unfinished attempt"):
        assign_bold(images[:3], "1", [1, 2, 3], dataset)
