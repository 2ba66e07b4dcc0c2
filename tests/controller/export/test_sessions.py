"""Several sessions and tasks of one person, from the commands to the dataset."""

import json
import shutil

import pytest

from controller.journal.files import first_header
from controller.journal.folders import list_visits

TWO_DAYS = """
from paradigms.api import *

class Days(Settings):
    trials: int = 2
    cues: int = 2

class Counter:
    '''Presses 2 if it has ever tasted juice.'''
    def __init__(self, traits, rng):
        self.key = 1

    def see(self, scene):
        return Reaction(self.key, 0.5)

    def taste(self, liquid):
        self.key = 2 if liquid == "juice" else self.key
        return Reaction()

def plan(settings, subject):
    paired = subject.rng("cue").randrange(10**6)
    before = subject.earlier("1") if subject.session != "1" else ()
    yield Run("run", 1, tr_s=1)
    for trial in range(1, settings.trials + 1):
        yield Trial(trial)
        answer = yield Ask(Text("?"), (1, 2), 2, event="probe")
        was = before[trial - 1].columns.pop("key") if before else None
        yield Record(trial, {"key": answer.key, "paired": paired, "was": was})
        yield Show(Cross(), 3)
        if subject.session == "1":
            yield Deliver("juice", 0.2)
        yield Show(Cross(), 2)

COLUMNS = dict.fromkeys(["key", "paired", "was"], "A column")
PARADIGM = Paradigm("days", Days, plan, participant=Counter, columns=COLUMNS,
                    sessions=["1", "2", "3"], fixed_settings=["cues"])
"""
RECALL = """
from paradigms.api import *

def plan(settings, subject):
    yield Phase("recall")
    for record in subject.earlier(subject.session, "days"):
        yield Trial(record.trial)
        yield Show(Cross(), 0.1)
        yield Record(record.trial, {"source": f"{record.phase} {record.number}"})

PARADIGM = Paradigm("recall", Settings, plan, columns={"source": "Its phase"})
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    (folder / "days.py").write_text(TWO_DAYS)
    (folder / "recall.py").write_text(RECALL)
    return folder


@pytest.fixture
def visit(pavctl, lab, empty):
    def simulate(session, *arguments, protocol="days.py", subject="01", code=0):
        name = lab / protocol if protocol.endswith(".py") else protocol
        labels = ["--subject", subject, *(["--session", session] if session else [])]
        result = pavctl("simulate", name, *labels, "--out", empty.root, *arguments)
        assert result.code == code, result.out + result.err
        return " ".join((result.out + result.err).split())

    return simulate


def test_a_study_of_two_days_and_two_tasks_is_valid(visit, empty, pavctl):
    visit("1", "--seed", 7)
    assert "Liquid: 0.00 ml" in visit("2")
    visit("2", protocol="recall.py")

    assert empty.validate() == []
    assert [(v.subject, v.session, v.task) for v in list_visits(empty.root)] == [
        ("01", "1", "days"), ("01", "2", "days"), ("01", "2", "recall"),
    ]  # fmt: skip
    first, second = (empty.rows(f"sub-01/ses-{n}/beh/*task-days*_beh.tsv") for n in (1, 2))
    assert {row["paired"] for row in first + second} == {first[0]["paired"]}
    assert [row["key"] for row in first] == [row["was"] for row in second] == ["1", "2"]
    assert [row["key"] for row in second] == ["2", "2"]  # it remembers the juice
    assert [row["source"] for row in empty.rows("*task-recall*_beh.tsv")] == ["run 1"] * 2
    for key in ("01_ses-1", "01_ses-2", "01_ses-2_task-recall"):
        assert "sub-01 ses-" in empty.report(key).text
    assert len({path.name for path in empty.root.glob("sourcedata/**/*.EDF")}) == 2

    before = empty.exported()
    one = pavctl("export", empty.root, "--session", "2", "--task", "recall", "--json")
    assert len(json.loads(one.out)["reports"]) == 1
    assert pavctl("export", empty.root).code == 0 and empty.exported() == before
    assert pavctl("pump", "stop", "--out", empty.root).code == 0


def test_a_visit_carries_on_without_the_earlier_ones_folder(visit, empty):
    visit("1")
    visit("2", "--fault", "scanner-stops@1:0.5", code=1)
    shutil.rmtree(empty.root / "sourcedata/sub-01/ses-1")
    visit("2")
    assert empty.rows("sub-01_ses-2_task-days_acq-run_run-1_beh.tsv")[-1]["was"] == "2"
    assert first_header(empty.root / "sourcedata/sub-01/ses-2").earlier[0].session == "1"


def test_a_missing_or_unfinished_visit_is_refused_before_anything_is_written(visit, empty):
    assert "needs the records of session 1" in visit("2", code=2)
    visit("1", "--fault", "scanner-stops@1:2", code=1)
    assert "sub-01_ses-1 is not finished: run 1 is still to do" in visit("2", code=2)
    assert not (empty.root / "sourcedata/sub-01/ses-2").exists()
    visit("1")
    visit("2")


def test_an_earlier_visit_that_only_some_answers_need_is_asked_for_too(visit, lab):
    rare = TWO_DAYS.replace('subject.earlier("1") if subject.session != "1" else ()', "()")
    rare = rare.replace("        was =", "        answer.key or subject.earlier(3)\n        was =")
    (lab / "rare.py").write_text(rare)
    assert "needs the records of session 3" in visit("1", protocol="rare.py", code=2)


def test_the_assignment_cannot_change_and_other_settings_are_named(visit):
    visit("1", "--seed", 7)
    assert "had the seed 7, not 8" in visit("2", "--seed", 8, code=2)
    assert "cues was 2, now 3" in visit("2", "--set", "cues=3", code=2)
    assert "trials was 2, now 1" in visit("2", "--set", "trials=1")
    assert "trials was 1, now 2" in visit("2", code=2)


@pytest.mark.parametrize(
    ("session", "protocol", "said"),
    [
        ("ses-1", "smoke", "without 'ses-'"),
        ("../1", "smoke", "not valid in BIDS"),
        ("01", "days.py", "one of: 1, 2, 3"),
    ],
)
def test_a_wrong_label_is_refused(visit, empty, session, protocol, said):
    assert said in visit(session, protocol=protocol, code=2)
    assert not empty.root.exists()


def test_sessions_are_not_mixed_with_none_and_the_remedy_works(visit, empty, pavctl):
    smoke = {"protocol": "smoke"}
    visit(None, **smoke)
    assert "not valid BIDS" in visit("b2", **smoke, code=2)
    folder = empty.root / "sourcedata/sub-01"
    shutil.copytree(folder, folder / "ses-b1")
    assert "not valid BIDS" in pavctl("export", empty.root).err
    for path in folder.iterdir():
        if path.name != "ses-b1":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert pavctl("export", empty.root).code == 0
    assert [path.name for path in (empty.root / "sub-01").iterdir()] == ["ses-b1"]
    assert not (empty.root / "derivatives/pavctl/sub-01.html").exists()

    assert "was already complete" in visit("b1", **smoke)
    assert "Subject 01 has: b1" in visit(None, **smoke, code=2)
    assert "differs by more than case" in visit("B1", **smoke, subject="02", code=2)
    said = visit("b01", **smoke, subject="1")
    assert "session b1, which looks like b01" in said and "only by leading zeros" in said


def test_a_second_task_needs_no_session_and_leaves_the_first_as_it_was(visit, empty, lab):
    other = TWO_DAYS.replace('!= "1"', '== "2"').replace('sessions=["1", "2", "3"], ', "")
    (lab / "other.py").write_text(other)
    visit(None, protocol="smoke")
    theirs = {name: data for name, data in empty.exported().items() if "sub-01" in name}
    assert "further task of sub-01, which has sequential" in visit(None, protocol="other.py")
    assert theirs.items() < empty.exported().items()
    assert empty.rows("sub-01/func/sub-01_task-days_run-1_events.tsv")
    assert "was already complete" in visit(None, protocol="other.py")


def test_series_names_one_visit(visit, empty, pavctl):
    visit("1")
    visit("2")
    unsure = pavctl("series", empty.root, "--subject", "01", "run 1=5")
    assert unsure.code == 2 and "--session 2 --task days" in " ".join(unsure.err.split())
    assert pavctl("series", empty.root, "--subject", "01", "--session", "2", "run 1=5").code == 0
    assert empty.one("*_series.tsv").name == "sub-01_ses-2_series.tsv"


def test_a_session_is_planned_on_paper_or_from_the_dataset(visit, pavctl, lab, empty):
    def plan(protocol, *arguments):
        return pavctl("plan", lab / protocol, "--json", *arguments)

    assert json.loads(plan("days.py").out)["liquid_ml"] == {"juice": 0.4}
    assert json.loads(plan("days.py", "--session", "2").out)["liquid_ml"] == {}
    unknown = plan("recall.py", "--session", "1")
    assert unknown.code == 2 and "--out DIR" in " ".join(unknown.err.split())
    visit("1")
    known = plan("recall.py", "--session", "1", "--out", empty.root)
    assert json.loads(known.out)["phases"][0]["trials"] == 2


def test_a_slip_in_a_later_session_is_found_on_paper(pavctl, lab):
    (lab / "slip.py").write_text(TWO_DAYS.replace('pop("key")', 'pop("kye")'))
    assert pavctl("plan", lab / "slip.py", "--session", "1").code == 0
    found = pavctl("plan", lab / "slip.py", "--session", "2")
    assert found.code == 2 and "KeyError: 'kye'" in " ".join(found.err.split())
