"""The first page: what is due for each person, the questions before a slip, and its corrections."""

from pathlib import Path

import pytest

from controller.console.lobby import Lobby, Question
from controller.console.options import settle_options
from controller.export.dataset import export
from controller.journal.folders import list_visits
from controller.study.exclude import exclude
from controller.study.people import participants
from labfiles.errors import ExplainedError
from labfiles.exclusions import Exclusions
from labfiles.layout import read_tsv
from testbed.faces import Room, command

DAYS = """
from paradigms.api import *

class Own(Settings):
    cue_s: float = 1

def plan(settings, subject):
    yield Run("run", 1, tr_s=0.5)
    yield Trial(1)
    yield Show(Cross(), settings.cue_s, event="cue")

PARADIGM = Paradigm("days", Own, plan, sessions=["1", "2"])
"""


@pytest.fixture
def room(tmp_path):
    with Room(tmp_path, plan=DAYS) as room:
        yield room


def do_day(room, subject="01", **fields):
    room.open(subject, **fields)
    assert room.perform() is None
    room.close()
    export(room.out)


def due(room):
    return {one.subject: [due.words for due in one.due] for one in participants(room.out)}


def names(room):
    return [visit.name for visit in list_visits(room.out)]


def test_day_2_is_one_button_with_the_protocol_of_day_1(room):
    do_day(room, lobby=room.lobby("cue_s=2"))
    assert names(room) == ["sub-01_ses-1"]
    lobby = room.lobby()
    (offer,) = room.first_page(lobby)["lobby"]["people"][0]["due"]
    assert offer["label"] == "sub-01: session 2 of days"
    assert "was today" in offer["query"] and not offer["usual"]
    do_day(room, lobby=lobby, **offer["action"])
    assert room.history("01/ses-2").headers[0].settings == {"cue_s": 2}
    assert due(room) == {"01": []}


def test_the_terminal_offers_the_same(room):
    do_day(room, lobby=room.lobby("cue_s=2"))
    pick = ("Who has come?", "a")
    script = (pick, ("was today", ""), pick, ("was today", "yes"))
    ran = room.pavctl("run", "--out", str(room.out), script=script)
    assert ran.code == 0 and "sub-01: session 2 of days" in ran.said, ran.said
    assert room.history("01/ses-2").headers[0].settings == {"cue_s": 2}


def test_another_protocol_or_an_excluded_person_gets_a_question_first(room, tmp_path):
    do_day(room)
    (other := tmp_path / "other.py").write_text(DAYS.replace('"days"', '"other"'))
    with pytest.raises(Question, match="cue_s was 1"):
        room.open(session="2", lobby=room.lobby("cue_s=3"))
    with pytest.raises(Question, match="Session 2 of days is due"):
        room.open(session="2", lobby=room.lobby(protocol=str(other)))
    exclude(room.out, "01", "Fell asleep")
    with pytest.raises(Question, match="is excluded"):
        room.open(do="next_session", session="1")
    ran = room.run(more=(room.protocol, "--session", "2"))
    assert ran.code == 1 and "is excluded" in ran.said
    assert names(room) == ["sub-01_ses-1"]
    do_day(room, do="next_session", session="1", confirmed=True)


def test_a_visit_in_which_nothing_happened_leaves_no_trace(room):
    room.open("1")
    room.close()
    assert room.run(("Run 1:", "quit"), subject="2").code == 1
    assert list(room.out.rglob("*sub-*")) == []
    room.open("01")


def test_one_that_was_only_set_up_can_be_removed_and_no_other(room):
    do_day(room, "02")
    room.open("1")
    room.do("note", text="Wrong ID")
    lobby = room.lobby()
    lobby.carry_out(command("remove", subject="1"))
    with pytest.raises(ExplainedError, match="took part"):
        lobby.carry_out(command("remove", subject="02"))
    assert names(room) == ["sub-02_ses-1"]
    assert any(b"Wrong ID" in path.read_bytes() for path in room.out.rglob("journal-*"))


def test_a_corrected_id_takes_its_files_and_its_exclusion_along(room):
    do_day(room, "10")
    do_day(room, "03")
    exclude(room.out, "10", "Moved")
    lobby = room.lobby()
    for to, words in (("03", "already has a visit"), ("0 1", "not valid")):
        with pytest.raises(ExplainedError, match=words):
            lobby.carry_out(command("rename", subject="10", to=to))
    lobby.carry_out(command("rename", subject="10", to="01"))
    assert names(room) == ["sub-01_ses-1", "sub-03_ses-1"]
    assert [p for p in room.out.rglob("*sub-10*") if ".pavctl" not in p.parts] == []
    assert len(list(room.out.glob("sub-01/ses-1/func/*_events.tsv"))) == 1
    assert list(read_tsv(room.out / "participants.tsv", "")["participant_id"]) == [
        "sub-01",
        "sub-03",
    ]
    assert list(Exclusions.read(room.out).in_force) == ["01"]


def test_a_visit_without_its_session_is_moved_by_one_action(room, tmp_path):
    (tmp_path / "plan.py").write_text(DAYS.replace(', sessions=["1", "2"]', ""))
    do_day(room)
    with pytest.raises(ExplainedError, match="pavctl rename"):
        room.open(session="2")
    room.lobby().carry_out(command("set_session", subject="01", to="1"))
    assert [path.name for path in (room.out / "sub-01").iterdir() if path.is_dir()] == ["ses-1"]
    do_day(room, session="2")


def test_a_correction_that_fails_hides_no_visit(room, monkeypatch):
    def held_open(source, target):
        if "sub-01" in target.parts:
            raise PermissionError(13, "Access is denied", str(source))
        return rename(source, target)

    do_day(room, "10")
    lobby, rename = room.lobby(), Path.rename
    with monkeypatch.context() as patch, pytest.raises(ExplainedError, match="cannot be moved"):
        patch.setattr(Path, "rename", held_open)
        lobby.carry_out(command("rename", subject="10", to="01"))
    assert names(room) == ["sub-10_ses-1"]
    lobby.carry_out(command("rename", subject="10", to="01"))
    assert names(room) == ["sub-01_ses-1"]


def test_the_page_picks_the_built_in_protocol_that_the_study_last_ran(room, pavctl):
    short = ("--set", "runs=1", "--set", "trials_per_cue=2", "--set", "rig.tracker.kind=none")
    assert pavctl("simulate", "threat", "--subject", "01", "--out", room.out, *short).code == 0
    (lobby := Lobby(settle_options([], room.rig_file, False, room.out, 0, ()))).enter()
    assert room.first_page(lobby)["lobby"]["protocols"][0] == "threat"
