"""The report tells whether the person did the task, and all that they got."""

import json

import pytest

from controller.export.dataset import export
from controller.study.status import StudyStatus

SHORT = ["--set", "runs=1", "--set", "trials_per_cue=2", "--set", "rig.tracker.kind=none"]
ASLEEP = """
from paradigms.api import *

class Asleep:
    def __init__(self, traits, rng): pass
    def see(self, scene): return Reaction()
    def taste(self, liquid): return Reaction()

def plan(settings, subject):
    yield Run("run", 1)
    for trial in (1, 2, 3):
        yield Trial(trial)
        yield Ask(Text("?"), [1, 2], 0.2, event="question")

PARADIGM = Paradigm("lab", Settings, plan, participant=Asleep)
"""


@pytest.fixture(scope="module")
def threat(smoke_original, tmp_path_factory):
    data = type(smoke_original)(tmp_path_factory.mktemp("threat") / "data")
    return data.simulate(*SHORT, "--session", "1", protocol="threat")


def test_threat_names_its_cues_and_keeps_their_ratings_apart(threat):
    text = " ".join(threat.report("01_ses-1").text.split())
    rows = threat.rows("*_run-1_beh.tsv")
    cues = {row["role"]: row["cue"] for row in threat.rows("*_events.tsv")}
    assert f"role CS+ CS− cue {cues['csplus']} {cues['csminus']}" in text
    for role, name in (("csplus", "CS+"), ("csminus", "CS−")):
        ratings = [float(row["rating"]) for row in rows if row["role"] == role]
        assert f"{name} {sum(ratings) / len(ratings):.2f}" in text
    assert "in level checks" in text


def test_someone_who_never_answers_gets_no_good_visit(empty, tmp_path):
    (path := tmp_path / "lab.py").write_text(ASLEEP)
    text = empty.simulate("--set", "rig.tracker.kind=none", protocol=path).report().text
    assert "the task was not done" in text and "3 of 3 trials got no answer" in text
    assert "Good visit" not in text
    assert StudyStatus.read(empty.root).visits[0].summary.did_task is False


def test_a_visit_whose_run_was_left_out_is_not_complete(smoke):
    last = json.loads(smoke.journal().read_bytes().splitlines()[-1])
    left_out = {"kind": "phase.left_out", "phase": 1, "name": "run", "number": 2, "is_run": True}
    left_out |= {"reason": "no time", "source": "operator", "seq": 1, "t": last["t"]}
    smoke.rewrite(lambda e: [e, left_out] if e["kind"] == "phase.end" else [e])
    export(smoke.root)
    assert "Incomplete visit" in smoke.report().text
    assert set(StudyStatus.read(smoke.root).balance.values()) == {0}
