import json

import pandas as pd
import pytest

from labfiles.errors import BadInput
from paradigms.analysis import bids
from paradigms.analysis.dataset import open_dataset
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
    assert sorted(path.name for path in out.iterdir()) == ["mine.txt", "new.tsv", "results.json"]
    assert (out / "new.tsv").read_text() == "x\nn/a\n"
    with pytest.raises(BadInput, match="another analysis"):
        save_results(Results(), dataset, "two", out)
    (out / "results.json").unlink()
    with pytest.raises(BadInput, match="other files"):
        save_results(Results(), dataset, "one", out)
