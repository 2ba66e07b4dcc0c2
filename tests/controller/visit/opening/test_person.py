"""What counts for one person: the day's limits, and nothing of an ID's former holder."""

from collections import Counter
from datetime import datetime, timedelta
from unittest import mock

import pytest

from controller.cli.prompts import Prompter
from controller.console.lobby import Question
from controller.export.dataset import export
from controller.journal.folders import list_visits
from controller.journal.history import History
from controller.visit.actions import work_up
from controller.visit.opening.person import Person
from devices.clock import sleep
from devices.gate.doses import Train
from labfiles.errors import Refused
from labfiles.layout import report_path
from testbed.faces import PLAN, RIG

STIMULATOR = """
[stimulators.shock]
kind = "xid"
port = "COM7"
bit = 7
mock = true
max_pulses = 1
spacing_s = 1
max_per_visit = 4
"""
SHOCKS = PLAN.replace("Deliver,", "Deliver, Stimulate,").replace(
    "yield Show(Cross(), 1)", 'yield Show(Cross(), 1); yield Stimulate("shock")'
)
NOON = datetime(2030, 5, 6, 12).astimezone()


def at(when):
    return mock.patch("controller.rig.launch.wall_time", lambda: when)


def attach(room, tries=True):
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    room.do("electrodes", stimulator="shock", on=True)
    if tries:
        work_up.try_level(room.opened, "shock", "2 mA")
    work_up.choose_level(room.opened, "shock", "2 mA", "As in the first task")


def detach(room):
    room.do("mouthpiece", inserted=False)
    room.do("electrodes", stimulator="shock", on=False)


def first_task(make_room, when=NOON):
    """It gives 1.6 ml of the 2.5 that are allowed, and 3 stimuli of 4."""
    room = make_room(rig=RIG + "limits.total_ml = 2.5" + STIMULATOR, plan=SHOCKS)
    with at(when):
        room.open(session="1")
    attach(room)
    assert [room.perform(), room.perform()] == [None, None]
    detach(room)
    return room


def second_task(room, when, session="1"):
    (other := room.rig_file.with_name("other.py")).write_text(SHOCKS.replace('"two"', '"other"'))
    with at(when):
        room.open(session=session, lobby=room.lobby(protocol=str(other)), confirmed=True)
    return room.opened.launch.other_visits_ml, room.opened.launch.other_visits_stimuli


def test_the_limits_hold_across_the_tasks_of_a_day(make_room):
    room = first_task(make_room)
    second_task(room, NOON + timedelta(hours=1))
    sleep(room.clock, 4)
    attach(room, tries=False)
    refusal = room.perform()
    assert "(limits.total_ml) by 0.70 ml" in refusal and "max_per_visit) by 1" in refusal
    room.do("leave_out", phase=1, reason="The limit")
    assert room.perform() is None
    sleep(room.clock, 4)
    with pytest.raises(Refused, match=r"limits\.total_ml"):
        room.opened.dose("neutral", 0.2, 10, "practice")
    with pytest.raises(Refused, match="max_per_visit"):
        room.opened.stimulate(Train("x", "shock", 1, 0.1, "practice"))
    assert room.opened.history.total_ml == room.opened.gate.total_ml == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("hour", "later_h", "counts"), [(8, 11, True), (23, 2, True), (18, 15, False)]
)
def test_a_day_is_a_date_or_a_sitting_across_midnight(make_room, hour, later_h, counts):
    room = first_task(make_room, first := NOON.replace(hour=hour))
    with at(second := first + timedelta(hours=later_h)):
        room.open(do="resume", session="1")  # looking at it again gives nothing
    expected = (pytest.approx(1.6), {"shock": 3}) if counts else (0, {})
    assert second_task(room, second) == expected


def test_only_a_rehearsed_session_is_a_day_of_its_own(make_room):
    room = first_task(make_room)
    assert second_task(room, NOON, session="2") == (0, {})
    visit = room.opened.visit
    given = Person(room.out, visit.subject, visit.protocol).given_elsewhere(NOON, rehearsal=False)
    assert (given.liquid_ml, given.stimuli) == (pytest.approx(1.6), Counter(shock=3))


@pytest.fixture
def set_up(make_room):
    room = make_room(rig=RIG + STIMULATOR, plan=SHOCKS)
    room.open()
    attach(room)
    room.do("practice", line="juice")
    detach(room)
    return room


@pytest.mark.parametrize("same", [True, False])
def test_starting_anew_keeps_nothing_of_another_person(set_up, same):
    room = set_up
    room.close()
    export(room.out)
    room.open(anew=True, **({"same_person": True} if same else {}))
    opened = room.opened
    assert (opened.gate.total_ml, opened.history.stimuli.given["shock"]) == (0.6 * same, same)
    for _ in range(2):  # also after a restart
        found = room.opened.blockers()
        assert any(check.step == "work_up" for check in found) != same
        assert any(check.line for check in found) != same
        room.open(do="resume")
    kept = History.read(room.out / "sourcedata/replaced/sub-01/holder-1/sub-01")
    assert kept.total_ml == 0.6 * (not same)
    room.close()
    export(room.out)
    assert [visit.name for visit in list_visits(room.out)] == ["sub-01"]
    assert any("2 mA" in path.read_text() for path in room.out.rglob("*.tsv")) == same


@pytest.mark.parametrize(
    ("more", "answer", "same"),
    [(["--anew"], "", False), (["--anew"], "same", True), ([], "another", False)],
)
def test_the_terminal_asks_who_has_come(set_up, more, answer, same):
    set_up.run(("same person", answer), more=(set_up.protocol, *more))
    assert set_up.history().total_ml == 0.6 * same


def test_a_damaged_set_up_may_have_had_a_participant(make_room):
    room = make_room()
    room.open()
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    room.do("mouthpiece", inserted=False)
    room.close()
    (journal,) = room.out.glob("sourcedata/sub-01/journal-*.jsonl")
    journal.write_bytes(journal.read_bytes().partition(b"\n")[0] + b"\n")
    room.open(anew=True)
    assert {check.step for check in room.opened.blockers() if check.line} == {"new_tube"}


@pytest.mark.parametrize("face", ["console", "terminal"])
def test_a_former_holders_report_and_tables_go_as_the_id_passes(set_up, face):
    def exported():
        return report_path(room.out, "01").exists(), list(room.out.rglob("*_stimulation.tsv"))

    room, seen = set_up, []
    room.close()
    export(room.out)
    assert all(exported())
    if face == "console":
        room.open(anew=True)
        seen.append(exported())
    else:
        look = ("new once it is fitted", lambda: seen.append(exported()) or "quit\n")
        room.run(look, more=(room.protocol, "--anew"))
    assert seen == [(False, [])]


def test_a_typed_id_takes_over_no_tubes_for_a_further_task_unasked(make_room):
    room = first_task(make_room)
    (other := room.rig_file.with_name("other.py")).write_text(SHOCKS.replace('"two"', '"other"'))
    with pytest.raises(Question, match=r"began two on 2030-05-06 12:00\. Is this the same person"):
        room.open(session="1", lobby=room.lobby(protocol=str(other)))


@pytest.fixture
def at_a_terminal(monkeypatch):
    monkeypatch.setattr(Prompter, "on_terminal", property(lambda _: True, lambda *_: None), False)
    monkeypatch.setattr("controller.cli.prompts._forget_typing", lambda: None)


def test_the_last_command_run_again_for_another_person_gives_nothing(room, at_a_terminal):
    room.open()
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    assert room.perform() is None
    ran = room.run(("same person", ""), ("same person", "another"))
    assert (ran.code, room.doses()) == (2, 2) and "ID of their own" in ran.said
    where = ("Where is it", ""), ("Where is it", "in")
    ran = room.run(("same person", "same"), *where, *[("Flush line", "later")] * 2)
    assert (ran.code, room.doses()) == (0, 4)


def test_at_a_terminal_enter_names_no_liquid(room, at_a_terminal):
    ran = room.run(("Does the tip of juice", ""), ("Does the tip of juice", "quit"))
    assert (ran.code, room.doses()) == (1, 0)
