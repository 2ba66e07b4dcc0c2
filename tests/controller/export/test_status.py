import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

from controller.export.dataset import export
from controller.journal.history import History
from controller.rig.lock import visit_lock
from paradigms.analysis.reading.dataset import open_dataset
from pavctl import BadInput, load

RELEASED = Path(__file__).parents[2] / "released/f0b0c1c/data"


@pytest.fixture(scope="session")
def days_original(smoke_original, tmp_path_factory):
    data = type(smoke_original)(tmp_path_factory.mktemp("days") / "data")
    data.simulate("--session", "1").simulate("--session", "2")
    data.simulate(
        "--session", "1", "--set", "volume_ml=0.5", "--fault", "pulse-missed@1:3", subject="02"
    )
    return data.simulate("--session", "1", "--fault", "pump-stall@1:9", subject="10", code=1)


@pytest.fixture
def days(days_original, tmp_path):
    return days_original.copy(tmp_path / "days")


@pytest.fixture
def status(pavctl):
    def run(data, code=0):
        result = pavctl("status", data if isinstance(data, Path) else data.root, "--json")
        assert result.code == code, result.err
        return json.loads(result.out)

    return run


def column(found, name):
    return [visit[name] for visit in found["visits"]]


def test_how_the_study_stands_is_told_without_reading_a_journal(days, status, monkeypatch):
    for journal in days.root.glob("sourcedata/**/*.jsonl"):
        os.utime(journal, (1e9, 1e9))  # as a copy has them
    monkeypatch.delattr(History, "read")
    found = status(days)
    assert column(found, "subject") == ["01", "01", "02", "10"]
    assert column(found, "session") == ["1", "2", "1", "1"]
    assert column(found, "complete") == [True, True, True, False]
    assert column(found, "pulses_lost") == [0, 0, 1, 0]
    assert column(found, "doses_lost")[:3] == [0, 0, 0] and column(found, "doses_lost")[3] >= 1
    for visit in found["visits"]:
        assert f"<b>{visit['verdict']}</b>" in Path(visit["report"]).read_text("utf-8")
    assert [list(one["groups"].values()) for one in found["balance"]] == [[0, 1], [0, 1]]
    assert found["complete"] == ["01"]  # 02 lacks the second day
    for words in ("3 people took part", "Of the 3 included, 1 completed", "lost for 1 of"):
        assert words in found["methods"]
    [odd] = found["differences"]
    assert (odd["setting"], odd["subjects"]) == ("volume_ml", {"0.75": ["01", "10"], "0.5": ["02"]})
    assert found["problems"] == []
    assert len(load(days.root).events) > 0


def test_the_page_links_every_report_and_keeps_text_as_text(days, status, pavctl):
    pavctl("exclude", days.root, "--subject", "02", "--reason", "<script>[red]x")
    found = status(days)
    assert column(found, "excluded") == [False, False, True, False]
    assert (found["differences"], found["balance"][0]["groups"]["counterbalance-0"]) == ([], 0)
    page = type(days.report("01_ses-1"))(Path(found["page"]).read_text("utf-8"))
    links = {attributes["href"] for _, attributes in page.tags if "href" in attributes}
    assert links == {Path(report).name for report in column(found, "report")}
    assert "<script>[red]x" in page.text and "script" not in dict(page.tags)
    assert "sub-02 is excluded: <script>[red]x" in pavctl("status", days.root).out
    study = load(days.root)
    assert set(study.events.subject) == {"01", "02", "10"}
    assert set(study.without_excluded().doses.subject) == {"01", "10"}


def test_a_visit_that_changed_is_read_from_its_journals_unless_it_is_running(smoke, status):
    whole, events = smoke.journal().read_bytes(), load(smoke.root).events
    smoke.crash_after(whole[: len(whole) // 2])
    export(smoke.root)
    assert column(status(smoke), "complete") == [False]
    smoke.journal().write_bytes(whole)
    (lock := visit_lock(smoke.journal().parent)).take()
    [visit] = status(smoke)["visits"]
    assert (visit["state"], visit["complete"], visit["verdict"]) == ("running", False, None)
    assert visit["task"] == "sequential"
    with pytest.warns(UserWarning, match="has it open"):
        assert load(smoke.root).events.empty
    lock.leave()
    [visit] = status(smoke)["visits"]
    assert (visit["state"], visit["complete"]) == ("stale", True)
    before = smoke.exported()
    with pytest.warns(UserWarning, match="out of date"):
        study = load(smoke.root)
    pd.testing.assert_frame_equal(study.events, events)
    assert len(study.pupil("01", 1)) > 10_000 and smoke.exported() == before


def test_a_damaged_visit_gets_no_verdict_and_keeps_its_earlier_tables(smoke, status, pavctl):
    events, content = load(smoke.root).events, smoke.journal().read_bytes()
    middle = len(content) // 2
    smoke.journal().write_bytes(content[:middle] + bytes(5000) + content[middle + 5000 :])
    for _ in ("before the export", "after it"):
        [visit] = status(smoke, code=1)["visits"]
        assert (visit["state"], visit["verdict"]) == ("damaged", None)
        with pytest.warns(UserWarning, match="is damaged"):
            pd.testing.assert_frame_equal(load(smoke.root).events, events)
        assert pavctl("export", smoke.root).code == 2


def test_one_unreadable_visit_hides_no_other(days, status):
    (days.root / "sourcedata/sub-02/ses-1/journal-01.jsonl").write_text("not a journal\n")
    days.one("sub-01_ses-1_summary.json").write_text("{")
    days.one("sub-01_ses-2_*_events.tsv").unlink()
    found = status(days, code=1)
    assert column(found, "state") == ["stale", "stale", "damaged", "exported"]
    assert column(found, "task") == ["sequential"] * 4


def test_what_the_release_wrote_is_read(status, tmp_path):
    root = Path(shutil.copytree(RELEASED, tmp_path / "old"))
    found = status(root)
    assert column(found, "state") == ["not_exported"] * 2
    assert column(found, "complete") == [True, False]
    assert column(found, "group") == ["counterbalance-1", "counterbalance-0"]
    with pytest.warns(UserWarning, match="earlier release"):
        before = load(root)
    export(root)
    pd.testing.assert_frame_equal(load(root).events, before.events)
    assert column(status(root), "verdict") == column(found, "verdict")


def test_a_dataset_that_was_shared_without_its_journals_loads(days):
    before = load(days.root)
    for name in ("sourcedata", ".pavctl"):
        shutil.rmtree(days.root / name)
    after = load(days.root)
    pd.testing.assert_frame_equal(after.doses, before.doses)
    assert list(after.visits.state) == ["no_journals"] * 4


def test_the_tables_are_the_files(whole):
    study = load(whole.root)
    files = sorted(whole.root.glob("sub-01/func/*_events.tsv"))
    for run, path in enumerate(files, 1):
        theirs = pd.read_csv(path, sep="\t")
        ours = study.events.loc[
            (study.events.phase == "run") & (study.events.run == run), theirs.columns
        ]
        pd.testing.assert_frame_equal(ours.reset_index(drop=True), theirs, check_dtype=False)
    answers = sum(len(whole.rows(path.name)) for path in whole.root.glob("sub-01/beh/*_beh.tsv"))
    assert (len(files), len(study.behaviour)) == (2, answers)
    assert " ".join(study.doses.columns[:6]) == "subject session task phase run attempt"
    assert study.doses.query("phase == 'run'").groupby("run").size().to_dict() == {1: 4, 2: 4}
    samples = whole.numbers("*run-2_recording-eye1_physio.tsv.gz")
    assert study.pupil("01", 2).iloc[:, :4].to_numpy() == pytest.approx(samples, nan_ok=True)


def test_a_run_that_went_on_has_each_attempt(troubled):
    study = load(troubled.root)
    attempts = set(study.events.attempt[study.events.run == 1])
    assert attempts == set(study.pupil("01", 1).attempt) == {1, 2}


def test_pupil_samples_are_never_guessed(days):
    study = load(days.root)
    with pytest.raises(BadInput, match="run=1, session='1'; run=1, session='2'"):
        study.pupil("01", 1)
    with pytest.raises(BadInput, match="no such recording"):
        study.pupil("02", 2)
    with pytest.raises(BadInput, match="It has 01, 02 and 10"):
        study.pupil(1, 1)
    days.one("sub-01_ses-2_*eye1_physio.tsv.gz").unlink()
    assert len(study.pupil("01", 1, session="1")) > 10_000
    with pytest.raises(BadInput, match="cannot be read"):
        study.pupil("01", 1, session="2")


def test_a_folder_without_visits_is_refused(pavctl, tmp_path):
    result = pavctl("status", tmp_path)
    assert (result.code, "has no visits" in result.err, list(tmp_path.iterdir())) == (2, True, [])


def test_an_analysis_pools_other_protocols_only_when_asked(days, pavctl):
    def warnings(*subjects, session="1", **options):
        return open_dataset(days.root, subjects, session=session, **options).protocols.pooled(True)

    [warning] = warnings()
    assert "volume_ml is 0.75 for sub-01_ses-1, sub-10_ses-1, but 0.5 for sub-02_ses-1" in warning
    assert warnings("01", "10") == warnings("01", session=None, across_sessions=True) == []
    asked = ("analyze", "pupil", days.root, "--session", "1", "--event", "csd", "--json")
    refused, result = pavctl(*asked), pavctl(*asked, "--pool")
    assert refused.code == 2 and "volume_ml" in refused.err and "--pool" in refused.err
    assert json.loads(result.out)["warnings"] == [warning]
    pavctl("exclude", days.root, "--subject", "02", "--reason", "another dose")
    assert warnings() == []
    days.one("sub-10_ses-1_summary.json").unlink()
    assert "sub-10_ses-1 was not compared" in warnings()[0]


def test_another_wording_is_another_protocol(smoke, status):
    smoke.simulate("--set", "wording=de", subject="02")
    assert "wording file" in [one["setting"] for one in status(smoke)["differences"]]
    [noted] = open_dataset(smoke.root).protocols.pooled(False)
    assert "wording file is none for sub-01" in noted
    assert "first_juice_cue" in open_dataset(smoke.root).protocols.factors


def test_one_unreadable_journal_does_not_hold_up_stop(days, pavctl):
    (days.root / "sourcedata/sub-01/ses-1/journal-01.jsonl").write_bytes(b"not a header\n")
    assert pavctl("pump", "stop", "--out", days.root).code == 0


def test_one_visit_cannot_be_excluded_by_its_name(days, pavctl):
    result = pavctl("exclude", days.root, "--subject", "01_ses-1", "--reason", "moved")
    assert result.code == 2 and "--subject 01." in result.err
    assert not load(days.root).visits.excluded.any()


def test_somebody_who_left_before_any_table_can_be_excluded(smoke, status, pavctl):
    header = smoke.journal().read_bytes().partition(b"\n")[0]
    (folder := smoke.root / "sourcedata" / "sub-02").mkdir()
    (folder / "journal-01.jsonl").write_bytes(header + b"\n")
    assert pavctl("export", smoke.root).code == 0 and not (smoke.root / "sub-02").exists()
    assert pavctl("exclude", smoke.root, "--subject", "02", "--reason", "afraid").code == 0
    found = status(smoke)
    assert column(found, "excluded") == [False, True] and found["problems"] == []
    assert pavctl("exclude", smoke.root, "--subject", "02", "--undo").code == 0


def test_images_in_a_mistyped_session_are_noticed_before_an_export(days, status):
    (func := days.root / "sub-02/ses-01/func").mkdir(parents=True)
    (func / "sub-02_ses-01_task-sequential_bold.nii").touch()
    found = status(days)
    assert column(found, "state") == ["exported", "exported", "stale", "exported"]
    assert column(found, "unpaired") == [["run 1"], None, ["run 1"], ["run 1"]]
