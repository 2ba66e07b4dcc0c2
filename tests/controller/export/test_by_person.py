"""A study of many people is exported and shared by several processes, with the same result."""

import os
import shutil

import joblib
import pytest

from controller.export import by_person
from controller.export.dataset import rebuild
from controller.journal.folders import VisitFolder, list_visits
from controller.study.sharing.share import share
from labfiles.errors import BadInput
from pavctl import simulate

PLAN = """
from paradigms.api import *

def plan(settings, subject):
    yield Run("run", 1, tr_s=0.5)
    yield Trial(1)
    yield Show(Cross(), 1, event="cue")
    yield Record(1, {"word": "w" + subject.id})

PARADIGM = Paradigm("tiny", Settings, plan)
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    (folder / "tiny.py").write_text(PLAN, "utf-8")
    simulate(folder / "tiny.py", "1-3", folder / "study", jobs=1)
    return folder / "study"


def use_two_processes(monkeypatch):
    monkeypatch.setattr(by_person, "_PEOPLE_PER_PROCESS", 1)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)


def contents(folder):
    files = filter(os.path.isfile, folder.rglob("*"))
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_results_keep_their_order_and_a_person_stays_in_one_process(tmp_path, monkeypatch):
    use_two_processes(monkeypatch)
    visits = [VisitFolder.at(tmp_path, one, day, None) for one in "abcd" for day in "12"]
    done = list(by_person.for_each_visit(lambda visit: (visit, os.getpid()), visits))
    assert [visit for visit, _ in done] == visits
    assert len({(visit.subject, process) for visit, process in done}) == 4
    assert os.getpid() not in dict(done).values()


def test_the_export_and_the_copy_are_the_same_as_from_one_process(study, tmp_path, monkeypatch):
    root = shutil.copytree(study, tmp_path / "study")
    exported, shared = rebuild(root), share(root, tmp_path / "one")
    tables = contents(root / "sub-02")
    shutil.rmtree(root / "sub-02")
    use_two_processes(monkeypatch)
    assert rebuild(root) == exported
    assert contents(root / "sub-02") == tables
    assert share(root, tmp_path / "two").free_text == shared.free_text
    assert contents(tmp_path / "two") == contents(tmp_path / "one")


def test_one_damaged_visit_is_named_and_leaves_no_copy(study, tmp_path, monkeypatch):
    root = shutil.copytree(study, tmp_path / "study")
    use_two_processes(monkeypatch)
    for journal in root.rglob("*.jsonl"):
        if list_visits(root)[1].name in journal.as_posix():
            journal.write_bytes(journal.read_bytes()[:3000])
    outcome = rebuild(root)
    assert outcome.unreadable and all("sub-02" in problem for problem in outcome.unreadable)
    assert {path.name[:6] for path in outcome.reports} >= {"sub-01", "sub-03"}
    with pytest.raises(BadInput, match="sub-02"):
        share(root, tmp_path / "copy")
    assert list(tmp_path.iterdir()) == [root]
