"""One person's sessions and tasks on one rig, in the console and the terminal."""

from datetime import timedelta
from unittest import mock

import pytest

from controller.console.lobby import Question
from controller.journal.folders import list_visits
from controller.visit.checks.readiness import readiness
from devices.clock import wall_time
from labfiles.errors import Refused
from testbed.faces import PLAN, command


def do_visit(room, **fields):
    room.open(**fields)
    room.do("mouthpiece", inserted=False)
    for line in ("juice", "neutral"):
        room.do("new_tube", line=line)
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    assert [room.perform(), room.perform()] == [None, None]


def steps_needed(room):
    return {check.step for check in readiness(room.opened) if check.line and check.bars}


def test_the_tubes_stay_a_persons_own_for_the_day(room, tmp_path):
    do_visit(room, session="1")
    assert room.opened.gate.total_ml > 1.5
    (tmp_path / "other.py").write_text(PLAN.replace('"two"', '"other"'))
    room.open(session="1", lobby=room.lobby(protocol=str(tmp_path / "other.py")), confirmed=True)
    assert steps_needed(room) == set() and room.opened.gate.total_ml == 0

    with mock.patch("controller.rig.launch.wall_time", lambda: wall_time() + timedelta(days=1)):
        room.open(session="2")
    assert steps_needed(room) == {"new_tube"}
    room.open("02", session="1")
    assert steps_needed(room) == {"new_tube"}


def test_the_lobby_tells_a_persons_visits_apart(room):
    do_visit(room, session=" 1 ")
    room.open(session="2")
    room.do("note", text="Late")
    turn = room.opened.turn
    lobby = room.lobby()
    (person,) = room.first_page(lobby)["lobby"]["people"]
    assert [(v["session"], v["complete"]) for v in person["visits"]] == [("1", True), ("2", False)]
    with pytest.raises(Refused, match="sub-01_ses-1 already has a visit"):
        lobby.carry_out(command("open", subject="01", session="1"))
    with pytest.raises(Refused, match="has 2 visits"):
        lobby.carry_out(command("resume", subject="01"))
    room.open(do="resume", session="2", task="two")
    assert (room.view()["visit"]["key"], room.opened.turn) == ("01_ses-2", turn)
    room.open(session="3")
    assert room.opened.turn != turn  # a page that is behind cannot begin the wrong visit


def test_a_visit_that_was_only_set_up_without_its_session_binds_nothing(room):
    do_visit(room, subject="02", session="1")
    with pytest.raises(Question, match="This visit has no session"):
        room.open(session="")
    room.open(session="", confirmed=True)
    room.do("note", text="Set up")
    do_visit(room, session="1")


def test_what_is_left_of_an_earlier_visit_can_be_left_out(make_room):
    reads = 'def plan(settings, subject):\n    subject.session == "2" and subject.earlier("1")'
    room = make_room(plan=PLAN.replace("def plan(settings, subject):", reads))
    room.open(session="1")
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    assert room.perform() is None
    refused = room.run(more=(room.protocol, "--session", "2"))
    assert refused.code == 2 and "run 2 is still to do" in " ".join(refused.said.split())
    assert [visit.session for visit in list_visits(room.out)] == ["1"]

    room.open(do="resume", session="1")
    room.do("leave_out", phase=1, reason="The scanner was needed")
    ran = room.run(more=(room.protocol, "--session", "2"))
    assert ran.code == 0 and "sub-01 ses-2, two" in ran.said, ran.said


def test_a_mistyped_id_that_was_mended_keeps_its_group_and_assignment(room):
    do_visit(room, subject="10", session="1")
    first, folder = room.opened.visit.subject, room.opened.visit.launch.folder.parent
    room.lobby().carry_out(command("rename", subject="10", to="01"))
    for fields in ({"do": "resume", "session": "1"}, {"session": "2"}):
        room.open("01", **fields)
        now = room.opened.visit.subject
        assert (now.group(2), now.rng("cues").random()) == (0, first.rng("cues").random())
        assert room.view()["visit"]["subject"] == "01"
    assert "was run as sub-10" in " ".join(c.message for c in readiness(room.opened))
    assert not folder.exists()
