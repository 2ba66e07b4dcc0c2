import json

import numpy as np
import pytest

from labfiles.errors import BadInput
from paradigms.analysis.learning.task import Learning
from paradigms.analysis.learning.trials import read_trials, responses
from paradigms.analysis.reading.dataset import open_dataset

HEADINGS = "onset duration trial_type trial cue juice dose_status"
TASK = Learning("cue", "juice", event="cs")


def write(root, name, lines, **sidecar):
    path = root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("\t".join(line.split()) + "\n" for line in lines))
    if sidecar:
        path.with_suffix(".json").write_text(json.dumps(sidecar))


def scan(root, name, trials, last_s=4, **sidecar):
    """Each trial is a cue, and its dose's status if it has one."""
    lines = [HEADINGS]
    for number, (cue, *status) in enumerate(map(str.split, trials), 1):
        about, lasts_s = f"{number} {cue} {len(status)}", last_s if number == len(trials) else 4
        lines.append(f"{10 * number} {lasts_s} cs {about} n/a")
        lines += [f"{10 * number + 4} 1 us {about} {one}" for one in status]
    folder = "sub-1/" + (f"{name.split('_')[0]}/" if name.startswith("ses") else "")
    write(root, f"{folder}func/sub-1_{name}_events.tsv", lines, **sidecar)


def table(root, task=TASK, **options):
    return read_trials(open_dataset(root, across_sessions=True, **options), task, []).table


def test_a_dropped_dose_is_no_outcome_and_a_doubtful_one_counts(tmp_path):
    scan(tmp_path, "task-a", ["A completed", "A dropped", "B", "A unknown", "A partial"])
    assert table(tmp_path)["outcome"].tolist() == [1, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("last", "last_s", "outcome"),
    [("A dropped", 4, np.nan), ("B", 2, np.nan), ("B", 4, 0), ("A completed", 4, 1)],
)
def test_a_trial_that_broke_off_teaches_only_if_it_reached_its_end(tmp_path, last, last_s, outcome):
    scan(tmp_path, "task-a_acq-attempt1_run-1", ["A completed", "B", last], last_s)
    np.testing.assert_equal(table(tmp_path)["outcome"].tolist(), [1, 0, outcome])


def test_a_run_that_was_redone_later_taught_twice_and_has_its_own_answers(tmp_path):
    done = [("acq-attempt1_run-1", 1, 1, "A"), ("run-2", 2, 1, "B"), ("run-1", 1, 2, "C")]
    for place, (name, run, attempt, cue) in enumerate(done):
        said = {"Phase": "run", "Run": run, "Attempt": attempt, "Counts": place > 0}
        said["Order"] = place + 1
        scan(tmp_path, f"task-a_{name}", [f"{cue} completed", "Z"], **said)
        acq = "run" if place else "runattempt1"
        beh = f"sub-1/beh/sub-1_task-a_acq-{acq}_run-{run}_beh.tsv"
        write(tmp_path, beh, ["trial rating", f"1 {place}", "2 n/a"])
    trials = read_trials(open_dataset(tmp_path), TASK, notes := [])
    assert "".join(trials.table["cue"]) == "AZBZCZ"
    assert trials.table["_counts"].tolist() == [False] * 2 + [True] * 4
    assert responses(trials, "rating").tolist()[::2] == [0, 1, 2]
    assert notes[0].endswith("not fitted: 2.")


def test_sessions_come_in_order_and_an_earlier_one_still_teaches(tmp_path):
    for session, cue in (("10", "B"), ("2", "A")):
        scan(tmp_path, f"ses-{session}_task-a", [f"{cue} completed", "Z"])
    assert "".join(table(tmp_path, session="10")["cue"]) == "AZBZ"


def test_sessions_whose_order_is_unknown_are_refused_until_they_are_listed(tmp_path):
    for session, cue in (("pre", "A"), ("post", "B")):
        scan(tmp_path, f"ses-{session}_task-a", [f"{cue} completed", "Z"])
    with pytest.raises(BadInput, match="session_id"):
        table(tmp_path)
    write(tmp_path, "sub-1/sub-1_sessions.tsv", ["session_id", "ses-pre", "ses-post"])
    assert "".join(table(tmp_path)["cue"]) == "AZBZ"


def test_tables_without_run_numbers_are_not_put_in_a_guessed_order(tmp_path):
    for phase in ("habituation", "acquisition"):
        scan(tmp_path, f"task-a_acq-{phase}", ["A completed", "Z"])
    with pytest.raises(BadInput, match="number the runs"):
        table(tmp_path)


def test_a_gap_in_a_row_moves_no_trial_and_no_outcome(tmp_path):
    lines = ["onset trial_type cue juice", "n/a cs A 1", "9 cs B 0", "19 cs n/a 1", "29 cs A 0"]
    write(tmp_path, "sub-1/func/sub-1_task-a_events.tsv", lines)
    assert table(tmp_path)[["cue", "outcome"]].values.tolist() == [["A", 1], ["B", 0], ["A", 0]]


def test_without_trial_numbers_each_cue_begins_a_trial(tmp_path):
    lines = ["onset trial_type", "0 cross", "9 CS-", "1 CS+", "5 shock", "20 CS+"]
    write(tmp_path, "sub-1/func/sub-1_task-a_events.tsv", lines)
    found = table(tmp_path, Learning("trial_type", "trial_type=shock", event=("CS+", "CS-")))
    assert found[["cue", "outcome"]].values.tolist() == [["CS+", 1], ["CS-", 0], ["CS+", 0]]
    with pytest.raises(BadInput, match="--event"):
        table(tmp_path, Learning("trial_type", "trial_type=shock"))


def test_a_second_cue_in_the_same_column_and_an_outcome_in_words(tmp_path):
    lines = ["onset trial role got", "0 1 D juice", "1 1 X juice", "2 2 E water", "3 2 Y water"]
    write(tmp_path, "sub-1/func/sub-1_task-a_events.tsv", lines)
    found = table(tmp_path, Learning("role", "got=juice", then="role"))
    assert found[["cue", "then", "outcome"]].values.tolist() == [["D", "X", 1], ["E", "Y", 0]]
    with pytest.raises(BadInput, match="got=juice"):
        table(tmp_path, Learning("role", "got", then="role"))
    with pytest.raises(BadInput, match="It is: juice, water"):
        table(tmp_path, Learning("role", "got=milk", then="role"))
