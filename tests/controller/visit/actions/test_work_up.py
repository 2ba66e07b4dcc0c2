"""The work-up in both faces and in the report, judged by the edges on the emulator's lines."""

import gzip
import io
import json
from dataclasses import replace
from datetime import timedelta
from unittest import mock

import pytest
from rich.console import Console

from controller.bus.messages.doses import Stopped
from controller.cli.progress import run_table
from controller.export.dataset import export
from controller.export.report import course, deviations, methods, stimulation
from controller.export.source import Source
from controller.journal.summary import summarise_runs
from controller.study.status import StudyStatus
from controller.visit.actions import work_up
from devices.clock import sleep, wall_time
from labfiles.errors import Refused
from labfiles.layout import report_path
from testbed.faces import Room

RIG = """
scanner.mock = true
buttons.mock = true
screen.mock = true
tracker.kind = "none"
[stimulators.shock]
kind = "byte"
port = "COM7"
bit = 7
mock = true
max_pulses = 2
spacing_s = 1
max_per_visit = 7
"""
PLAN = """
from paradigms.api import *

def plan(settings, subject):
    for run in (1, 2):
        yield Run("run", run, tr_s=0.5)
        for number in (1, 2):
            yield Trial(number)
            yield Show(Cross(), 3, event="cue")
            yield Stimulate("shock", 2, 0.2, event="us")
            yield Show(Cross(), 1)

PARADIGM = Paradigm("own", Settings, plan)
"""
ON, MENU = ("put them on", "on"), "Work-up of shock"
CHOOSE = (MENU, "choose"), ("Its level", "1"), ("never tried", "A test")


@pytest.fixture
def room(tmp_path):
    with Room(tmp_path, RIG, PLAN) as made:
        yield made


def edges(room):
    (box,) = room.hardware.triggers.values()
    return len(box.rises(7))


def connect(room, subject="01"):
    room.open(subject)
    room.do("electrodes", stimulator="shock", on=False)
    room.do("electrodes", stimulator="shock", on=True)


def step(room, do, turn=None, **fields):
    """Returns the refusal, or None."""
    sleep(room.clock, 2)
    turn = turn or room.view()["visit"]["work_up_turn"]
    return room.ask(do, stimulator="shock", turn=turn, **fields)


def stop_at_edge(room, count):
    sleep(room.clock, 4)
    room.do("begin", turn=room.opened.turn)
    while edges(room) < count:
        sleep(room.clock, 0.01)
    room.opened.stop("test")
    room.opened.await_end()


def source_of(room):
    room.close()
    return Source.open(room.out / "sourcedata" / "sub-01")


def test_a_command_that_comes_again_gives_no_second_stimulus(room):
    connect(room)
    seen = room.view()["visit"]["work_up_turn"]
    assert step(room, "try_level", seen, level="1") is None
    assert "moved on" in step(room, "try_level", seen, level="1")
    assert "moved on" in step(room, "rate_level", seen, rating="9")
    connect(room, "02")
    assert "moved on" in step(room, "try_level", seen, level="1")
    assert edges(room) == 2


@pytest.mark.parametrize("between", ["stop", "electrodes", "restart"])
def test_a_confirmation_lapses(room, between):
    connect(room)
    seen = room.view()["visit"]["work_up_turn"]
    if between == "stop":
        room.opened.stop("test")
        room.do("reset")
    else:
        if between == "restart":
            room.open(do="resume")
        room.do("electrodes", stimulator="shock", on=False)
        room.do("electrodes", stimulator="shock", on=True)
    assert "moved on" in step(room, "try_level", seen, level="1")
    assert edges(room) == 0


def test_a_refused_try_is_shown_so_and_can_be_neither_rated_nor_chosen(room):
    connect(room)
    assert step(room, "try_level", level="3 mA") is None
    with pytest.raises(Refused, match="spacing_s"):
        work_up.try_level(room.opened, "shock", "35 mA")
    assert "was refused" in step(room, "rate_level", rating="9")
    assert "not tried. Tried: 3 mA." in step(room, "choose_level", level="35 mA", reason=" ")
    (shown,) = room.view()["visit"]["stimulators"]
    assert [(one["outcome"], one["rating"]) for one in shown["work_up"]["tries"]] == [
        ("completed", None), ("refused", None),
    ]  # fmt: skip
    _, (rate,), (use,), _ = (row["offers"] for row in shown["work_up"]["rows"])
    assert (rate["enabled"], use["label"], shown["level"]) == (False, "Use 3 mA…", None)


@pytest.mark.parametrize(("hours", "stale"), [(1, False), (7, True), (21 * 24, True), (-24, True)])
def test_a_level_and_its_tries_go_stale(room, hours, stale):
    connect(room)
    step(room, "try_level", level="1")
    step(room, "choose_level", level="1")
    later = wall_time() + timedelta(hours=hours)
    with mock.patch("controller.rig.launch.wall_time", lambda: later):
        room.open(do="resume")
    assert ("work_up" in [check.step for check in room.opened.blockers()]) == stale
    assert bool(step(room, "choose_level", level="1")) == stale


def test_after_a_night_asleep_a_level_is_stale_and_a_new_one_holds(room):
    connect(room)
    step(room, "choose_level", level="1", reason="A test")
    later = wall_time() + timedelta(hours=12)
    with mock.patch("controller.delivery.running_rig.wall_time", lambda: later):
        assert "out of date" in room.perform()
        step(room, "try_level", level="2")
        step(room, "choose_level", level="2")
        assert room.perform() is None


def test_the_view_follows_the_work_up_and_the_runs(room):
    connect(room)
    assert step(room, "try_level", level="1 mA") is None
    assert step(room, "rate_level", rating="4") is None
    assert step(room, "choose_level", level="1mA") is None
    assert room.perform() is None
    visit = room.view()["visit"]
    (shown,) = visit["stimulators"]
    facts = ("name", "electrodes", "level", "level_tried", "given", "limit")
    assert [shown[fact] for fact in facts] == ["shock", "on", "1mA", True, 3, 7]
    assert shown["work_up"]["tries_left"] == 2
    assert visit["runs"][0]["summary"]["stimuli"] == {"completed": 2}
    assert "Take the electrodes of shock off" in room.ask("close")
    room.open(do="resume")
    assert room.view()["visit"]["stimulators"][0]["electrodes"] is None


@pytest.mark.parametrize(
    "script", [(), (ON,), (ON, (MENU, "try"), ("Its level", "1")), (ON, *CHOOSE)]
)
def test_enter_alone_gives_no_stimulus(room, script):
    ran = room.run(*script)
    assert (ran.code, edges(room)) == (1, 0)
    assert ("Take the electrodes of shock off" in ran.said) == bool(script)


def test_a_visit_at_the_terminal(room):
    ran = room.run(
        ON, (MENU, "try"), ("Its level", "1 mA"), ("One stimulus at 1 mA", "give"), ("rating", "3"),
        (MENU, "rate"), ("rating", "4"), (MENU, "choose"), ("Its level", "2 mA"),
        ("never tried", ""), (MENU, "choose"), ("Its level", "1 mA"),
        ("Run 1:", "arm"), ("Run 2:", "workup"), (MENU, "back"), ("Run 2:", "arm"),
        ("electrodes of shock off", "off"),
    )  # fmt: skip
    assert (ran.code, edges(room)) == (0, 10), ran.said
    assert "1 tried, 2 left" in ran.said and "Stimuli of shock: 5." in ran.said
    report = report_path(room.out, "01").read_text()
    assert "with no deviation" in report and '<dd dir="auto">4 of 4</dd>' in report
    assert "after a work-up of 1 stimulus, and noted as 1 mA (rated 4)." in report


def test_the_terminal_has_the_electrodes_taken_off_before_it_reconnects(room):
    def replug_and_give():
        room.virtual.cables["mock:COM7"].mend()
        return "give\n"

    ran = room.run(
        ON, (MENU, "try"), ("Its level", "1"), ("One stimulus", replug_and_give),
        ("electrodes of shock off", "off"), ON,
    )  # fmt: skip
    assert "1 tried, 2 left" in ran.questions[-2] and edges(room) == 0


def test_the_report_has_each_try_and_says_what_was_never_tried(room):
    connect(room)
    assert step(room, "try_level", level="<b>1") is None
    with pytest.raises(Refused, match="spacing_s"):
        work_up.try_level(room.opened, "shock", "9")
    for level in ("2", "<b>1"):
        assert step(room, "choose_level", level=level, reason="Asked") is None
        assert room.perform() is None
    source = source_of(room)
    assert [(row.step, row.level) for row in stimulation.work_up_rows(source)] == [
        ("Try 1", "<b>1"), ("Refused try", "9"), ("Chosen, never tried: Asked", "2"),
        ("Chosen", "<b>1"),
    ]  # fmt: skip
    assert "noted as 2 (never tried), then <b>1." in methods.paragraph(source, [])
    source.launches[0].rig["stimulators"]["shock"]["mock"] = False
    assert [(one.serious, one.where, one.quote) for one in deviations.find(source, [])] == [
        (False, "setting up", "2"), (False, "after run 1", "<b>1"),
    ]  # fmt: skip
    export(room.out)
    assert "<b>1" not in report_path(room.out, "01").read_text()


def test_someone_who_leaves_after_the_work_up_has_a_visit_and_a_report(room):
    connect(room)
    for level in "12":
        work_up.try_level(room.opened, "shock", level)
        sleep(room.clock, 2)
    room.close()
    export(room.out)
    page = report_path(room.out, "01").read_text("utf-8")
    assert "left before the first phase" in page and "with 2 in the work-up</dt><dd" in page
    found = StudyStatus.read(room.out)
    assert (found.participants, found.complete_people) == (["01"], [])
    assert found.visits[0].summary.stimuli == 2


def test_partial_and_unknown_stimuli_are_serious(room):
    connect(room)
    step(room, "choose_level", level="1", reason="A test")
    stop_at_edge(room, 1)
    room.do("reset")
    sleep(room.clock, 4)
    room.do("begin", turn=room.opened.turn)
    while edges(room) < 2:
        sleep(room.clock, 0.01)
    room.opened.crash()
    serious = [one.text for one in deviations.find(source_of(room), []) if one.serious]
    assert any("stimulus of trial 1 was partial: 1 of 2 pulses" in text for text in serious)
    assert any("stimulus of trial 2 may or may not have been given" in text for text in serious)


def test_a_dropped_stimulus_is_serious_and_no_event_of_the_eye_data(tmp_path):
    with Room(tmp_path, RIG.replace('kind = "none"', "mock = true"), PLAN) as room:
        connect(room)
        step(room, "choose_level", level="1", reason="A test")
        sleep(room.clock, 4)
        room.do("begin", turn=room.opened.turn)
        while edges(room) < 2:
            sleep(room.clock, 0.1)
        room.virtual.cables["mock:COM7"].unplug()
        room.opened.await_end()
        found = deviations.find(source_of(room), [])
    assert any(one.serious and "1 stimulus not given (trial 2)" in one.text for one in found)
    export(room.out)
    marks = gzip.decompress(next(room.out.rglob("*_physioevents.tsv.gz")).read_bytes()).decode()
    assert "us, trial 1" in marks and "cue, trial 2" in marks and "us, trial 2" not in marks


def test_the_table_of_runs_breaks_no_word_in_80_columns(room):
    connect(room)
    step(room, "choose_level", level="1", reason="A test")
    room.perform()
    (run,) = summarise_runs(room.history())
    run = replace(run, status="unfinished", doses={"completed": 1})
    Console(file=(shown := io.StringIO()), width=80).print(run_table([run]))
    assert "(unfinished)" in shown.getvalue() and shown.getvalue().count("completed") == 2


def test_plan_lists_the_stimuli(room):
    assert "4 × shock" in room.pavctl("plan", room.protocol).said
    report = json.loads(room.pavctl("plan", room.protocol, "--json").said)
    assert [report["stimuli"], report["phases"][0]["stimuli"]] == [{"shock": 4}, {"shock": 2}]


def test_a_repeat_that_the_limit_bars_does_not_advise_against_going_on(room):
    connect(room)
    for _ in range(3):
        assert step(room, "try_level", level="1") is None
    step(room, "choose_level", level="1", reason="A test")
    assert room.perform() is None
    stop_at_edge(room, 11)
    room.do("reset")
    room.do("electrodes", stimulator="shock", on=True)
    sleep(room.clock, 60)
    (barred,) = room.opened.blockers()
    assert barred.message.startswith("Repeating the run") and barred.fix.startswith("Go on")
    assert room.perform("continue") is None and room.opened.history.stimuli.given["shock"] == 7


def test_a_stop_that_took_two_ways_is_reported_once(room):
    connect(room)
    step(room, "choose_level", level="1", reason="A test")
    assert room.perform() is None
    for _ in range(2):
        sleep(room.clock, 5)
        room.opened.stop("Ctrl-C")
        room.opened.stop("Ctrl-C")
    sleep(room.clock, 5)
    source = source_of(room)
    assert sum(isinstance(event, Stopped) for event, _ in source.log) == 4
    assert [entry.text for entry in course.entries(source)].count("STOP: Ctrl-C.") == 2
