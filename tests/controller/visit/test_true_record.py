"""The record tells what happened, whatever the operator decided afterwards."""

import csv
import json

import pytest

from controller.export.dataset import export
from controller.journal.log import in_doubt, read_log
from controller.journal.summary import summarise
from controller.rehearsal.faults import strike
from controller.visit.actions import decisions
from devices.clock import sleep
from labfiles.errors import Refused
from labfiles.layout import report_path
from testbed.faces import PLAN, RIG

ASKING = """
from paradigms.api import *

def plan(settings, subject):
    keys = []
    for run in (1, 2, 3):
        yield Run("run", run, tr_s=0.5, longest_s=20)
        yield Trial(1)
        keys.append((yield Ask(Cross(), (1, 2), timeout_s=3, event="question")).rt_s)
        yield Record(1, {"rt": keys[-1]})
        yield Show(Cross(), 2)
    yield Phase("test")
    past = yield LookBack()
    yield Trial(1)
    yield Show(Cross(), 1)
    yield Record(1, {"past": str([one.number for one in past]), "second": keys[1]})

PARADIGM = Paradigm("two", Settings, plan)
"""


@pytest.fixture
def asking(make_room):
    room = make_room(plan=ASKING)
    room.open()
    return room


def ready(room):
    room.open()
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    return room


def table(room, pattern):
    export(room.out)
    (path,) = room.out.rglob(pattern)
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def report(room):
    export(room.out)
    return report_path(room.out, "01").read_text("utf-8")


def test_a_run_that_was_set_aside_was_still_gone_through(asking):
    room = asking
    room.perform(), room.perform()
    room.do("redo", phase=1, reason="Moved")
    room.do("leave_out_runs", reason="No time")
    room.perform()
    _, second, test = room.opened.history.attempts
    assert test.records[1] == {"past": "[1, 2]", "second": second.records[1]["rt"]}
    assert "Of this design, run 3 did not take place." in report(room)


def test_a_cue_that_was_never_conditioned_has_no_outcome(room):
    room.open(lobby=room.lobby("runs=2", "ratings=true", protocol="smoke"))
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    while not any(attempt.start.is_run for attempt in room.opened.history.attempts):
        assert room.perform() is None
    room.do("leave_out_runs", reason="No time")
    shown = {row["role"] for row in table(room, "*run-1_events.tsv")}
    rated = [row for row in table(room, "*acq-baseline_beh.tsv") if row["role"] != "n/a"]
    labelled = {row["role"] for row in rated if row["outcome"] != "n/a"}
    assert labelled and labelled <= shown < {row["role"] for row in rated} | shown


@pytest.mark.parametrize("restart", [False, True])
def test_a_redo_can_be_taken_back_until_the_new_attempt_begins(asking, restart):
    room = asking
    room.perform()
    answers = dict(room.opened.history.answers)
    room.do("redo", phase=0, reason="By mistake")
    room.do("begin", turn=room.opened.turn)
    room.do("disarm")
    room.opened.await_end()
    decisions.undo_redo(room.opened, 0)
    if restart:
        room.open(do="resume")
    assert (room.opened.history.finished, room.opened.history.answers) == (1, answers)
    assert [row["status"] for row in table(room, "*_attempts.tsv")] == ["completed", "not_begun"]
    room.do("redo", phase=0, reason="Meant")
    room.perform()
    with pytest.raises(Refused, match="until the new attempt"):
        decisions.undo_redo(room.opened, 0)


def test_attempts_have_one_numbering(asking):
    room = asking
    for number in (1, 2):
        sleep(room.clock, 20)
        room.do("begin", turn=room.opened.turn)
        room.do("disarm")
        room.opened.await_end()
        room.perform()
        room.do("series", number=str(4 + number))
        if number == 1:
            room.do("redo", phase=0, reason="Moved")
    room.do("series", number="9", phase=0, attempt=2)
    sleep(room.clock, 1)
    assert [(run["attempt"], run["series"]) for run in room.view()["visit"]["runs"]] == [
        (1, 5), (2, 9),
    ]  # fmt: skip
    rows = [(row["attempt"], row["series"]) for row in table(room, "*_attempts.tsv")]
    assert rows == [("n/a", "n/a"), ("1", "5"), ("n/a", "n/a"), ("2", "9")]
    for pattern, number in (("*attempt1_run-1_events.json", 1), ("*two_run-1_events.json", 2)):
        assert json.loads(next(room.out.rglob(pattern)).read_text())["Attempt"] == number


def test_a_run_whose_last_dose_came_after_the_scan_cannot_be_kept(make_room):
    room = ready(make_room(plan=PLAN.replace("Cross(), 1)", "Cross(), 9)").replace("0.5", "2")))
    sleep(room.clock, 9)
    room.do("begin", turn=room.opened.turn)
    attempt = room.opened.history.current
    room.opened.supervisor.wait(lambda: attempt.trial == 2, 60)
    strike(room.opened, "scanner-stops")
    room.opened.await_end()
    assert [dose.outcome for dose in attempt.doses] == ["completed"] * 2
    assert attempt.unscanned_trials() == [2] and not room.opened.keepable
    assert "No volume is known to cover trial 2" in report(room)


def test_each_dose_names_its_liquid(make_room):
    room = ready(make_room(plan=PLAN.replace("Trial(number)", 'Trial(number, {"liquid": "cue"})')))
    room.perform()
    rows = [(row["liquid"], row["paradigm_liquid"]) for row in table(room, "*run-1_events.tsv")]
    assert rows == [("n/a", "cue"), ("juice", "cue"), ("n/a", "cue"), ("neutral", "cue")]


def test_a_crash_is_the_problem_of_its_attempt(asking):
    room = asking
    room.do("begin", turn=room.opened.turn)
    room.opened.supervisor.wait(lambda: room.opened.history.current.trial, 60)
    sleep(room.clock, 0.1)
    strike(room.opened, "crash")
    room.close()
    assert table(room, "*_attempts.tsv")[0]["problem"] == "The controller crashed, or lost power."


def test_a_practice_dose_that_a_crash_cut_is_named_afterwards(room):
    ready(room)
    sleep(room.clock, 4)
    opened = room.opened
    room.clock.spawn(lambda: room.ask("practice", line="juice"), "practice")
    opened.supervisor.wait(lambda: any(d.sent for d in opened.history.doses.values() if not d.done))
    strike(opened, "crash")
    room.open(do="resume")
    (words,) = in_doubt(room.opened.history)
    assert words.startswith("The 0.6 ml of juice that the operator asked for may or may not")
    assert [e.level for e in read_log(room.opened.history) if e.text == words] == ["error"]


def test_the_report_says_that_one_trigger_counts_no_volumes(make_room):
    room = make_room(rig=RIG + 'scanner.pulses = "first"\n', plan=ASKING)
    room.open()
    room.perform()
    assert "volumes not counted" in report(room)


def test_console_and_report_give_one_pupil_coverage(make_room):
    rig = RIG.replace('tracker.kind = "none"', "tracker.mock = true")
    room = make_room(
        rig=rig, plan=ASKING.replace("Cross(), 2", "Cross(), 50").replace("=20", "=60")
    )
    room.open()
    room.perform()
    sleep(room.clock, 2)
    shown = summarise(room.opened.history.attempts[0]).pupil_coverage
    export(room.out)
    summary = json.loads(next(room.out.rglob("*_summary.json")).read_text())
    assert 0.5 < shown == summary["pupil_coverage"] < 1
