import json
import shutil
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from paradigms.analysis.pupil.epochs import PupilMethod
from paradigms.analysis.reading.dataset import open_dataset
from paradigms.builtin.sequential.analysis import behaviour, behaviour_tests, pupil
from testbed import planted_study as study

EFFECTS = [behaviour_tests.RATING_EFFECT, behaviour_tests.KNOWLEDGE_EFFECT, pupil.PUPIL_EFFECT]
BRISK = {"iti_min_s": 1, "iti_max_s": 1, "distal_max_s": 4, "proximal_max_s": 4}


def write(root, subject, learning_rate=None, eye_runs=(1,)):
    visit = study.walk_visit(subject, learning_rate, **BRISK)
    study.write_visit(root, subject, visit)
    for run in eye_runs:
        samples = study.eye_samples(visit.events[run], np.random.default_rng([int(subject), run]))
        study.write_eye(root, subject, run, samples)
    return visit


@pytest.mark.parametrize("learns", [True, False])
def test_the_three_effects_are_found_in_25_learners_and_not_in_non_learners(tmp_path, learns):
    for subject in range(25):
        write(tmp_path, str(subject), None if learns else 0)
    dataset = open_dataset(tmp_path)
    found = behaviour.analyze(dataset).findings + pupil.analyze(dataset, PupilMethod()).findings
    rating, knowledge, dilation = ({one.name: one for one in found}[name] for name in EFFECTS)
    assert (rating.df, dilation.df, knowledge.df, knowledge.null) == (24, 24, 24, 10)
    assert {one.name for one in found if one.role == "primary"} == set(EFFECTS)
    papers = behaviour.analyze(replace(dataset, as_published=True)).findings[1]
    assert (papers.role, papers.df) == ("published", 174)  # as in the paper
    for effect in (rating, knowledge, dilation):
        assert effect.t > 2.6 if learns else abs(effect.t) < 2.6


def test_the_primary_test_is_printed_first_and_the_papers_only_when_asked(pavctl, tmp_path):
    for subject in "123":
        write(tmp_path, subject)
    plain, asked = (
        pavctl("analyze", "pupil", tmp_path, *more).out for more in ((), ["--as-published"])
    )
    assert plain.startswith("Primary tests") and "t(2) =" in plain and "mixed" not in plain
    assert "mixed" in asked.partition("As published")[2]
    methods = next(tmp_path.rglob("methods.txt")).read_text()
    assert "too fast for a pupil" in methods and "random intercept" in methods


def test_one_persons_scores_are_the_papers(pavctl, tmp_path):
    visit = write(tmp_path, "010", eye_runs=())
    for name, table in visit.behaviour.items():
        if name == "baseline":
            table["rating"] = 1
        elif name == "ratings_run-4":
            table["rating"] = table["outcome"].map({"juice": 3, "neutral": 0}).fillna(-3)
    visit.behaviour["knowledge"]["correct"] = [1] * 15 + [0] * 4 + [None]
    study.write_visit(tmp_path, "010", visit)
    report = json.loads(pavctl("analyze", "behaviour", tmp_path, "--json").out)
    expected = {"subject": "010", "rating_change": 4 * 2 + 4 * 1, "test_score": 15, "questions": 20}
    assert report["subjects"] == [expected]
    tests = {row["name"]: row for row in report["statistics"]}
    assert tests[behaviour_tests.RATING_EFFECT]["estimate"] == 3
    assert tests[behaviour_tests.KNOWLEDGE_EFFECT]["p"] == pytest.approx(0.0414, abs=1e-4)
    assert [tests[f"Knowledge, {kind}"]["n"] for kind in behaviour_tests.QUESTIONS] == [8, 8, 4]


def test_only_cues_that_were_shown_and_rated_again_count(tmp_path):
    visit = write(tmp_path, "1", eye_runs=())
    visit.behaviour["ratings_run-4"] = visit.behaviour["ratings_run-4"][:5]
    study.write_visit(tmp_path, "1", visit)
    next(tmp_path.rglob("*run-2_events.tsv")).unlink()
    next(tmp_path.rglob("*knowledge*")).unlink()
    results = behaviour.analyze(open_dataset(tmp_path))
    assert list(results.tables["rating_changes"]["role"]) == ["D1", "D2", "D5", "D6"]
    assert "4 of 8 CSd" in results.notes[0]
    assert "no knowledge test" in results.notes[1]


@pytest.mark.parametrize("counts", [True, False])
def test_the_cues_of_a_run_that_was_set_aside_for_good_do_not_count(tmp_path, counts):
    write(tmp_path, "1", eye_runs=())
    events = next(tmp_path.rglob("*run-4_events.tsv"))
    events = events.rename(events.with_name(events.name.replace("_run", "_acq-attempt1_run")))
    events.with_suffix(".json").write_text(json.dumps({"Counts": counts}))
    roles = set(behaviour.analyze(open_dataset(tmp_path)).tables["rating_changes"]["role"])
    assert roles == {f"D{number}" for number in range(1, 9 if counts else 7)}


def test_a_person_without_data_is_named_and_the_rest_go_on(pavctl, tmp_path):
    for subject in "123":
        write(tmp_path, subject, eye_runs=() if subject == "2" else (1,))
    shutil.rmtree(tmp_path / "sub-2" / "beh")
    for analysis, note in (("behaviour", "lacks baseline"), ("pupil", "has no eye recording")):
        result = pavctl("analyze", analysis, tmp_path)
        assert result.code == 0
        assert f"Note: sub-2 {note}" in result.out
        folder = tmp_path / "derivatives/pavctl-analysis" / f"sequential-{analysis}" / "group"
        assert (folder / f"{analysis}.png").read_bytes().startswith(b"\x89PNG")
        assert len(pd.read_csv(folder / "subjects.tsv", sep="\t").dropna()) == 2
        alone = pavctl("analyze", analysis, tmp_path, "--subject", "2")
        assert (alone.code, alone.out) == (2, "")


def test_a_planted_dilation_keeps_its_size_and_time_in_both_eyes_and_on_oddballs(tmp_path):
    events = write(tmp_path, "1", eye_runs=()).events[1]
    plus = (events["outcome"] == "juice") != (events["oddball"] == 1)
    for eye, arousal in ((1, 0.5), (2, 1.5)):
        planted = events.assign(arousal=arousal * (plus & (events["trial_type"] == "csd")))
        samples = study.eye_samples(planted, np.random.default_rng(eye), noise=0)
        study.write_eye(tmp_path, "1", 1, samples, eye)
    course = pupil.analyze(open_dataset(tmp_path), PupilMethod()).tables["time_course"]
    curves = course.pivot_table("change_percent", "time_s", "predicted")
    difference = (curves["juice"] - curves["neutral"]).rolling(25, center=True).mean()
    assert difference.max() == pytest.approx(4.9, abs=0.25)
    assert curves["neutral"].abs().mean() < 0.15  # though the eye turned to every cue
    assert difference.idxmax() == pytest.approx(1.5, abs=0.08)


def test_a_task_without_the_analysis_and_a_missing_extra_are_explained(
    pavctl, tmp_path, monkeypatch
):
    (tmp_path / "sub-1").mkdir()
    (tmp_path / "sub-1" / "sub-1_task-stroop_events.tsv").touch()
    assert "no pupil analysis for the task 'stroop'" in pavctl("analyze", "pupil", tmp_path).err
    monkeypatch.setitem(sys.modules, "statsmodels", None)
    assert 'pip install ".[analysis]"' in pavctl("analyze", "behaviour", tmp_path).err


def test_a_rehearsed_visit_is_analysed_as_exported(pavctl, tmp_path):
    changes = BRISK | {"runs": 1, "trials_per_run": 16, "fractals": 6, "mock.noise": 0}
    options = [part for key, value in changes.items() for part in ("--set", f"{key}={value}")]
    assert pavctl("simulate", "--subject", "01", "--out", tmp_path, *options).code == 0
    dataset = open_dataset(tmp_path)
    assert dataset.simulated
    (scores,) = behaviour.analyze(dataset).summary["subjects"]
    assert scores["test_score"] == scores["questions"] == 8
    (dilation,) = pupil.analyze(dataset, PupilMethod()).summary["subjects"]
    assert dilation["juice_percent"] > dilation["neutral_percent"] > 0
