"""Redo, leave out, keep, pause and series numbers, through the console and the terminal."""

import csv
import json
import os
import re
import select
import sys

import pytest

from controller.cli.dialogue.decisions import DecisionPrompts
from controller.cli.main import main
from controller.cli.prompts import Prompter
from controller.export.dataset import export
from devices.clock import sleep
from labfiles.layout import report_path
from testbed.faces import RIG

# Each run's second cue is named after the answer in the run before, so a wrong replay shows.
ADAPTIVE = """
from paradigms.api import Ask, Cross, Paradigm, Phase, Record, Run, Settings, Show, Trial

def plan(settings, subject):
    before = None
    for run in (1, 2, 3):
        yield Run("run", run, tr_s=0.5, longest_s=20)
        yield Show(Cross(), 2)
        for trial in (1, 2):
            yield Trial(trial)
            answer = yield Ask(Cross(), (1, 2), timeout_s=3, event="question")
            yield Record(trial, {"rt": answer.rt_s, "before": before})
            yield Show(Cross(), 1)
        before = answer.rt_s
        yield Show(Cross(), 2)
        yield Phase("ratings", run)
        for trial in (1, 2, 3):
            yield Trial(trial)
            yield Show(Cross(), 1)
            yield Record(trial, {"rating": trial})
    yield Phase("test")
    yield Show(Cross(), 1)

PARADIGM = Paradigm("two", Settings, plan)
"""


@pytest.fixture
def ready(room):
    room.open()
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    return room


@pytest.fixture
def dry(make_room):
    room = make_room(plan=ADAPTIVE)
    room.open()
    return room


def begin_until(room, condition, choice="continue"):
    sleep(room.clock, 4)
    room.do("begin", turn=room.opened.turn, choice=choice)
    attempt = room.opened.history.current
    assert room.opened.supervisor.wait(lambda: condition(attempt), 60)


def stop_when(room, condition, choice="continue"):
    begin_until(room, condition, choice)
    room.opened.stop("a test")
    room.opened.await_end()
    sleep(room.clock, 20)  # the scanner runs on
    room.do("reset")


def in_lead_out(attempt):
    return attempt.trial == 2 and attempt.flips[-1].duration_s == 1 and not attempt.flips[-1].event


def table(room, pattern):
    (path,) = room.out.rglob(pattern)
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def attempts(room, *columns):
    export(room.out)
    return [tuple(row[name] for name in columns) for row in table(room, "*_attempts.tsv")]


def statuses(room):
    return [phase["status"] for phase in room.view()["visit"]["phases"]]


def test_a_redone_run_is_never_exported_as_the_good_one(ready):
    room = ready
    room.perform()
    room.do("export")
    assert list(room.out.glob("sub-01/func/*task-two_run-1_events.tsv"))
    assert "1 to 2000" in room.ask("redo", phase=0, reason=" ")
    assert "not a finished run" in room.ask("redo", phase=1, reason="Asleep")
    assert "no phase -1" in room.ask("redo", phase=-1, reason="Asleep")
    room.do("redo", phase=0, reason="Asleep")
    room.do("export")
    assert not list(room.out.glob("sub-01/func/*task-two_run-1_*"))

    room.open(do="resume")
    assert room.view()["visit"]["next"]["interrupted"] is None
    assert room.perform() is None
    assert room.doses() == 4
    assert room.view()["visit"]["total_ml"] == pytest.approx(1.6)
    room.close()
    assert attempts(room, "status", "reason", "events") == [
        ("unusable", "Asleep", "sub-01/func/sub-01_task-two_acq-attempt1_run-1_events.tsv"),
        ("completed", "n/a", "sub-01/func/sub-01_task-two_run-1_events.tsv"),
    ]


def test_a_redo_cannot_pass_the_limit_and_the_run_can_then_be_left_out(make_room):
    room = make_room(rig=RIG + "limits.total_ml = 2")
    room.open()
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    room.perform()
    room.perform()
    room.do("redo", phase=0, reason="Moved")
    assert "limits.total_ml" in room.perform()
    room.do("leave_out", phase=0, reason="No liquid left")
    assert (room.view()["state"], room.doses()) == ("FINISHED", 4)


def test_later_phases_stay_done_and_keep_the_answers_that_they_were_made_from(dry):
    room, history = dry, dry.opened.history
    room.perform()
    room.do("redo", phase=0, reason="At once")
    room.perform()
    room.perform()
    room.perform()
    _, second, _, run_2 = history.attempts
    assert run_2.records[1]["before"] == second.records[2]["rt"] is not None

    made_from = dict(history.answers)
    room.do("redo", phase=0, reason="Later")
    assert statuses(room)[:4] == ["current", "done", "done", "later"]
    room.perform()
    assert history.attempts[-1].records[2]["rt"] != second.records[2]["rt"]
    assert room.view()["visit"]["next"]["title"] == "ratings 2"
    room.close()
    assert room.history().answers == history.answers == made_from
    export(room.out)
    for name, attempt in (("runattempt2", second), ("run", history.attempts[-1])):
        rows = table(room, f"*acq-{name}_run-1_beh.tsv")
        assert float(rows[1]["rt"]) == pytest.approx(attempt.records[2]["rt"], abs=1e-3)


def test_the_remaining_runs_are_left_out_with_their_ratings_and_one_is_put_back(dry):
    room = dry
    room.perform()
    assert "has begun" in room.ask("leave_out", phase=0, reason="Late")
    room.do("leave_out_runs", reason="Late")
    assert statuses(room) == ["done", "current", *["left_out"] * 4, "later"]
    assert "already" in room.ask("leave_out", phase=2, reason="Late")
    room.do("redo", phase=5, reason="There is time")
    room.open(do="resume")
    while room.view()["state"] != "FINISHED":
        assert room.perform() is None
    room.close()
    assert attempts(room, "phase", "number", "status") == [
        ("run", "1", "completed"), ("ratings", "1", "completed"), ("ratings", "3", "completed"),
        ("test", "n/a", "completed"), ("run", "2", "left_out"), ("ratings", "2", "left_out"),
        ("run", "3", "left_out"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("when", "keepable"),
    [
        (lambda attempt: attempt.trial == 1, False),
        (lambda attempt: attempt.trial == 2, False),
        (lambda attempt: len(attempt.doses) == 2 and attempt.doses[1].sent, False),
        (lambda attempt: in_lead_out(attempt) and attempt.doses[1].done, True),
    ],
)
def test_only_a_run_with_every_trial_done_can_be_kept(ready, when, keepable):
    stop_when(ready, when)
    assert ready.view()["visit"]["next"]["can_keep"] is keepable
    assert (ready.perform("keep") is None) is keepable
    ready.close()
    status = ("completed", "1") if keepable else ("unfinished", "n/a")
    assert attempts(ready, "status", "kept") == [status]
    assert bool(list(ready.out.glob("sub-01/func/*task-two_run-1_events.tsv"))) is keepable


@pytest.mark.parametrize("choice", ["continue", "keep"])
def test_a_mistaken_repeat_costs_nothing(dry, choice):
    room, history = dry, dry.opened.history
    if choice == "keep":
        stop_when(room, lambda attempt: attempt.trial == 2 and attempt.flips[-1].duration_s == 2)
    else:
        stop_when(room, lambda attempt: attempt.records)
    answers = dict(history.answers)
    stop_when(room, lambda attempt: attempt.began, "repeat")
    assert history.answers == answers
    assert room.perform(choice) is None
    account = history.account(0)
    assert (account.outcome, account.trials) == ("done", {1, 2})
    assert [a.start.arming for a in account.attempts] == ([1] if choice == "keep" else [1, 3])
    room.close()
    export(room.out)
    assert [row["trial"] for row in table(room, "*_beh.tsv")] == ["1", "2"]


def test_a_phase_without_liquid_is_paused_gone_on_with_and_left(dry):
    room = dry
    room.perform()
    for trial in (2, 3):
        begin_until(room, lambda attempt, trial=trial: attempt.trial == trial)
        room.do("pause")
        room.opened.await_end()
        view = room.view()
        assert view["state"] == "WAITING"
        assert view["visit"]["next"]["ways"]["continue"]["first_trial"] == trial
        assert all(entry["seen"] for entry in view["visit"]["log"] if "paused" in entry["text"])
    assert room.perform("skip") is None
    assert room.opened.history.account(1).outcome == "partly_done"
    assert not room.opened.stops


def test_a_phase_with_liquid_cannot_be_paused_and_nothing_is_decided_during_it(ready):
    begin_until(ready, lambda attempt: attempt.began)
    assert "press STOP" in ready.ask("pause")
    assert "Wait for the end" in ready.ask("leave_out", phase=1, reason="Late")
    ready.do("series", number="4")
    assert ready.view()["visit"]["live"]["series"] == 4
    ready.opened.await_end()
    assert ready.opened.history.attempts[0].completed


def test_series_numbers_pass_over_a_disarmed_arming_and_can_be_entered_late(ready, capsys):
    room = ready

    def series(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["series", str(room.out), "--subject", "01", *arguments])
        return ended.value.code, "".join(capsys.readouterr())

    room.perform()
    sleep(room.clock, 4)
    room.do("begin", turn=room.opened.turn)
    room.do("disarm")
    room.opened.await_end()
    room.do("series", number="5")
    room.do("scan", name="=T1", number="5")
    assert room.view()["visit"]["doubled_series"] == [5]
    room.do("scan", name="=T1", number="2", scan=1)
    assert "No such run" in room.ask("series", number="6", phase=1, attempt=1)
    assert "no series number" in room.ask("series", number="²")
    sleep(room.clock, 20)
    room.perform()
    runs = room.view()["visit"]["runs"]
    assert [(run["summary"]["name"], run["series"]) for run in runs] == [
        ("run 1", 5),
        ("run 2", None),
    ]
    code, said = series("run 2=7")
    assert (code, "is open" in said) == (1, True)
    room.close()

    assert series("run 2=7", "run 3=8")[0] == 2
    assert series("Run2=9", "--other", "field map=3")[0] == 0
    listed = json.loads(series("run 2=7", "--json")[1])["scans"]
    assert [scan["series"] for scan in listed] == [5, 7, 2, 3]
    rows = table(room, "*_series.tsv")
    assert [(row["series"], row["scan"].lstrip("'")) for row in rows] == [
        ("2", "=T1"), ("3", "field map"), ("5", "run 1"), ("7", "run 2"),
    ]  # fmt: skip
    (sidecar,) = room.out.glob("sub-01/func/*two_run-2_events.json")
    assert json.loads(sidecar.read_text())["SeriesNumber"] == 7
    room.open(do="resume")
    assert room.view()["visit"]["runs"][1]["series"] == 7


def test_the_log_outlasts_a_crash_which_names_the_unknown_dose(ready):
    room = ready

    def unseen():
        return [(e["text"], e["times"]) for e in room.view()["visit"]["log"] if not e["seen"]]

    for text in ("Seen before", "Never seen", "Never seen"):
        room.opened.alert("warning", text)
    room.do("seen", entry=room.view()["visit"]["log"][1]["id"])
    for number in range(70):
        room.do("note", text=f"Note {number}")
    begin_until(room, lambda attempt: attempt.doses and attempt.doses[0].sent)
    room.do("note", text="Coughed")
    assert unseen() == [("Never seen", 2)]
    sleep(room.clock, 0.2)
    room.opened.crash()

    lobby = room.lobby()
    (notice,) = room.first_page(lobby)["lobby"]["notices"]
    assert "take any mouthpiece out" in notice["text"]
    room.open(do="resume", lobby=lobby)
    visit = room.view()["visit"]
    assert visit["now"]["causes"][-1] == "The controller crashed in run 1, trial 1."
    assert visit["now"]["warnings"][0].startswith("The 0.6 ml of juice in trial 1 may")
    assert next(e["where"] for e in visit["log"] if e["text"] == "Coughed") == "run 1, trial 1"
    crash = next(e for e in visit["log"] if "crashed" in e["text"])
    room.do("seen", entry=crash["id"])
    sleep(room.clock, 0.2)
    room.open(do="resume")
    assert ("Never seen", 2) in unseen()
    assert not any("crashed" in text or "before" in text for text, _ in unseen())
    said = room.run(("Continue after", "skip")).said
    for words in ("Never seen", "run 1, trial 1: Coughed", "The mouthpiece is in. Take it out."):
        assert words in said


def test_a_dose_that_stop_cut_short_is_not_called_unknown_once_the_pump_has_told(ready):
    begin_until(ready, lambda attempt: attempt.doses and attempt.doses[0].sent)
    ready.opened.supervisor.listeners.append(lambda _: ready.view())
    sleep(ready.clock, 0.5)
    ready.opened.stop("a test")
    ready.opened.await_end()
    assert ready.opened.history.attempts[0].doses[0].outcome == "partial"
    assert ready.view()["visit"]["now"]["warnings"] == []


def test_the_terminal_redoes_leaves_out_and_corrects_a_series(room):
    ran = room.run(
        ("series number", "redo"), ("Which one", "1"), ("Reason", "Asleep"),
        ("series number", "4"), ("series number", "6"),
        ("Run 2:", "scans"), ("Which scan", "1"), ("Series number", "x"), ("Series number", "5"),
        ("Run 2:", "scans"), ("Which scan", "3"), ("series number", "2"), ("Other scan", "T1"),
        ("Run 2:", "omit"), ("which", "9"), ("which", "1"), ("Reason", "Late"),
    )  # fmt: skip
    assert ran.code == 0, ran.said
    assert "run 1 (unusable)" in ran.said
    assert attempts(room, "number", "status", "series", "reason") == [
        ("1", "unusable", "5", "Asleep"), ("1", "completed", "6", "n/a"),
        ("2", "left_out", "n/a", "Late"),
    ]  # fmt: skip
    assert [(scan.name, scan.series) for scan in room.history().scans.values()] == [("T1", 2)]


def test_the_terminal_offers_to_keep_a_run(ready):
    stop_when(ready, lambda attempt: in_lead_out(attempt) and attempt.doses[1].done)
    ran = ready.run(("Keep the run", ""))
    assert (ran.code, ready.doses()) == (0, 4)
    assert "run 1 (kept)" in ran.said


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a pseudo-terminal")
def test_typing_pause_ends_a_phase_even_while_a_box_types_too(dry, monkeypatch):
    keys, terminal = os.openpty()
    with os.fdopen(keys, "wb", buffering=0) as keyboard, os.fdopen(terminal) as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        DecisionPrompts(dry.opened, Prompter(dry.clock, {"5"}))
        begin_until(dry, lambda attempt: attempt.trial)
        keyboard.write(b"5pa5use\n")
        assert select.select([stdin], [], [], 30)[0]
        dry.opened.await_end()
    (attempt,) = dry.opened.history.attempts
    assert (attempt.paused, attempt.trial, dry.opened.state) == (True, 1, "WAITING")


def test_pause_waits_for_its_enter_where_keys_come_singly_as_on_windows(dry, monkeypatch):
    """Otherwise that Enter would answer the next question."""
    keys = list("pause")
    monkeypatch.setattr(
        "controller.cli.dialogue.decisions._typed_so_far", lambda: keys.pop(0) if keys else ""
    )
    prompter = Prompter(dry.clock)
    prompter.on_terminal = True
    DecisionPrompts(dry.opened, prompter)
    begin_until(dry, lambda attempt: attempt.trial)
    sleep(dry.clock, 0.7)
    (attempt,) = dry.opened.history.attempts
    assert (keys, attempt.paused) == ([], False)
    keys.append("\r")
    dry.opened.await_end()
    assert attempt.paused


def test_a_phase_is_not_put_back_once_later_ones_were_made_without_its_answers(dry):
    dry.perform()
    dry.do("leave_out", phase=1, reason="Late")
    assert dry.view()["visit"]["phases"][1]["can_redo"]
    dry.perform()
    assert not dry.view()["visit"]["phases"][1]["can_redo"]
    assert "made without it" in dry.ask("redo", phase=1, reason="There is time")


def test_the_ratings_of_a_run_that_was_set_aside_can_be_redone(dry):
    dry.perform()
    dry.perform()
    assert "not a finished run" in dry.ask("redo", phase=1, reason="Asleep")
    dry.do("redo", phase=0, reason="Asleep")
    dry.perform()
    dry.do("redo", phase=1, reason="They came before the run")
    dry.perform()
    assert not dry.view()["visit"]["phases"][1]["can_redo"]
    dry.close()
    assert [status for (status,) in attempts(dry, "status")] == ["unusable"] * 2 + ["completed"] * 2
    for name in ("ratings", "ratingsattempt1"):
        assert len(table(dry, f"*acq-{name}_run-1_beh.tsv")) == 3


def test_two_runs_that_are_redone_together_follow_the_new_answers(dry):
    dry.do("leave_out", phase=1, reason="Late")
    dry.perform()
    dry.perform()
    dry.do("redo", phase=0, reason="Asleep")
    dry.do("redo", phase=2, reason="Asleep")
    dry.perform()
    dry.perform()
    first, _, run_1, run_2 = dry.opened.history.attempts
    assert run_2.records[1]["before"] == run_1.records[2]["rt"] != first.records[2]["rt"]


@pytest.mark.parametrize("how", ["redo", "leave_out"])
def test_the_amount_to_pay_is_the_plans_last_even_if_an_earlier_run_came_later(make_room, how):
    room = make_room(plan=ADAPTIVE.replace('"before": before', '"bonus_usd": run'))
    room.open()
    for phase in (1, 3, 4, 5, 6):
        room.do("leave_out", phase=phase, reason="Late")
    if how == "redo":
        room.perform()
    else:
        room.do("leave_out", phase=0, reason="Late")
    room.perform()
    room.do("redo", phase=0, reason="There is time")
    room.perform()
    assert (room.view()["visit"]["payment"], room.view()["visit"]["bonus_usd"]) == ("$2.00", 2)
    room.do("export")
    assert "$2.00" in report_path(room.out, "01").read_text()


def deviations(room):
    """Each as its level and its words."""
    room.do("export")
    page = report_path(room.out, "01").read_text()
    return re.findall(r'class="level \w+">(\w+)<.*?</td><td>(.*?)</td>', page, re.DOTALL)


def test_a_run_that_is_put_back_out_of_order_is_a_deviation(ready):
    ready.do("leave_out", phase=0, reason="Late")
    ready.perform()
    ready.do("redo", phase=0, reason="There is time")
    ready.perform()
    assert deviations(ready) == [("minor", "Out of order: it came after run 2.")]


def test_a_mistaken_repeat_of_a_run_that_is_then_kept_is_not_serious(dry):
    stop_when(dry, lambda attempt: attempt.trial == 2 and attempt.flips[-1].duration_s == 2)
    stop_when(dry, lambda attempt: attempt.began, "repeat")
    dry.perform("keep")
    assert [level for level, words in deviations(dry) if "STOP" in words] == ["minor"] * 2


def test_the_terminal_leaves_out_before_any_line_work_and_reopens_a_complete_visit(room):
    decide = (room.protocol, "--decide")
    ran = room.run(("What first", "omit"), ("which", "1"), ("Reason", "No juice"), more=decide)
    assert (ran.code, room.pumped("juice")) == (0, [])
    ran = room.run(("What first", "redo"), ("Which one", "2"), ("Reason", "Found"), more=decide)
    assert (ran.code, room.doses()) == (0, 2)
    assert "No series number for run 2." in ran.said
    assert attempts(room, "number", "status") == [("2", "completed"), ("1", "left_out")]


def test_the_terminal_says_so_if_continuing_would_skip_the_run(ready):
    stop_when(ready, lambda attempt: attempt.trial == 2)
    assert "No trial is left" in ready.run(("Continue after", "repeat")).said


def test_the_reports_mean_pupil_leaves_out_an_unusable_run(make_room):
    room = make_room(rig=RIG.replace('tracker.kind = "none"', "tracker.mock = true"), plan=ADAPTIVE)
    room.open()
    room.perform()
    room.do("redo", phase=0, reason="Asleep")
    room.perform()
    room.close()
    export(room.out)
    assert "question (n = 2)" in report_path(room.out, "01").read_text()
