"""Electrodes that were noted as on keep a stimulator's port closed, whoever wants it."""

from unittest import mock

import pytest

from controller.cli.checks import ask_electrodes_off
from controller.preflight.idle import check_rig
from controller.rig.electrodes import FILE_NAME, Electrodes
from controller.rig.settings import load_rig
from controller.workers import trigger_port
from devices.clock import sleep
from devices.errors import PortError
from testbed.faces import Room, command, typist

RIG = """
scanner.mock = true
buttons.mock = true
screen.mock = true
tracker.kind = "none"
[stimulators.shock]
kind = "xid"
port = "COM7"
bit = 7
mock = true
max_pulses = 2
spacing_s = 1
max_per_visit = 7
"""
REAL = RIG.replace("bit = 7\nmock = true", "bit = 7")
MARKERS_ONLY = RIG[: RIG.index("[stim")] + 'markers = {kind = "xid", port = "COM7"}'
PLAN = """
from paradigms.api import *

def plan(settings, subject):
    yield Run("run", 1, tr_s=0.5)
    yield Trial(1)
    yield Show(Cross(), 3, event="cue")
    if subject.session != "2":
        yield Stimulate("shock", event="us")
    yield Show(Cross(), 1)

PARADIGM = Paradigm("own", Settings, plan)
"""


@pytest.fixture
def room(tmp_path):
    with Room(tmp_path, RIG, PLAN) as made:
        yield made


@pytest.fixture
def opening():
    with mock.patch.object(trigger_port, "open_driver", wraps=trigger_port.open_driver) as spy:
        yield spy


def put(room, on):
    room.do("electrodes", stimulator="shock", on=on)


def steps(room):
    sleep(room.clock, 4)
    return [check.step for check in room.opened.blockers()]


def test_after_a_crash_the_first_page_has_them_taken_off(room):
    room.open()
    put(room, True)
    room.opened.crash()
    lobby = room.lobby()
    assert room.first_page(lobby)["headline"] == "Take the electrodes of shock off."
    lobby.carry_out(command("electrodes", stimulator="shock", on=False))
    assert room.first_page(lobby)["lobby"]["notices"] == []
    room.open(do="resume")
    assert steps(room) == ["electrodes_on", "work_up"]


@pytest.mark.parametrize("visit", [{"do": "resume"}, {"subject": "02", "session": "2"}])
def test_no_visit_opens_the_port_until_they_are_off(room, opening, visit):
    room.open()
    put(room, True)
    room.opened.crash()
    opening.reset_mock()
    room.open(**visit)
    room.do("reset")
    assert "Take the electrodes" in room.ask("retry", worker="pumps")
    assert steps(room)[0] == "electrodes_off" and not opening.called
    assert room.view()["visit"]["stimulators"][0]["electrodes"] is None
    put(room, False)
    assert opening.call_count == 1 and not {"electrodes_off", "retry"} & set(steps(room))


def test_the_terminal_asks_first_and_enter_is_no_answer(room, opening):
    room.run(("put them on", "on"))
    opening.reset_mock()
    ran = room.run()
    assert ran.code == 1 and "electrodes of shock off" in ran.questions[-1] and not opening.called
    room.run(("electrodes of shock off", "off"))
    assert opening.call_count == 1


def test_a_day_without_stimuli_asks_where_they_are_and_keeps_the_answer(room):
    room.open(session="1")
    put(room, True)
    turn = room.view()["visit"]["work_up_turn"]
    room.do("try_level", stimulator="shock", turn=turn, level="1")
    put(room, False)
    turn = room.view()["visit"]["work_up_turn"]
    room.do("choose_level", stimulator="shock", turn=turn, level="1")
    put(room, True)
    assert room.perform() is None
    put(room, False)

    room.open(session="2")
    assert steps(room) == ["locate_electrodes"]
    put(room, True)
    assert steps(room) == []
    room.opened.crash()
    assert room.first_page()["headline"] == "Take the electrodes of shock off."
    room.open(do="resume", session="2")
    put(room, False)
    assert steps(room) == ["locate_electrodes"]  # taking them off was no answer to that
    put(room, False)
    assert steps(room) == []


def rig_in(folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "rig.toml").write_text(text)
    return load_rig(folder / "rig.toml")


def ports_opened(rig, folder):
    opener = mock.Mock(side_effect=PortError("There is no such port."))
    found = check_rig(rig, folder, open_port=opener)
    return opener.call_count, [check.status for check in found if check.step == "electrodes_off"]


@pytest.mark.parametrize(
    ("text", "folder"),
    [(REAL, "a"), (REAL.replace("COM7", "COM8"), "a"), (REAL, "b"), (MARKERS_ONLY, "b")],
)
def test_check_leaves_the_port_closed_for_any_rig_file(tmp_path, text, folder):
    Electrodes(rig_in(tmp_path / "a", REAL), tmp_path / "a").note("shock", True)
    rig, folder = rig_in(tmp_path / folder, text), tmp_path / folder
    with typist(()):
        ask_electrodes_off(rig, folder)
    assert ports_opened(rig, folder) == (0, ["fail"])
    with typist((("Take them off", "off"),)):
        ask_electrodes_off(rig, folder)
    assert ports_opened(rig, folder) == (1, [])
    assert Electrodes(rig_in(tmp_path / "c", REAL), tmp_path / "c").maybe_on() == set()


def test_a_damaged_note_counts_as_on(tmp_path):
    electrodes = Electrodes(rig_in(tmp_path, RIG), tmp_path)
    (tmp_path / FILE_NAME).write_bytes(b"\0\0")
    assert electrodes.maybe_on() == {"shock"}
    electrodes.note("shock", False)
    assert electrodes.maybe_on() == set()
