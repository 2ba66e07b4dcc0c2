"""STOP, alarms, the mouthpiece and each line's state follow the pumps, whatever names them."""

import json
import os
import shutil
import sys
import threading

import pytest

from controller.delivery.bench_rig import lab_bench
from controller.rig.folder_lock import state_folder
from controller.rig.launch import load_rig_state
from controller.rig.lock import RigLock
from controller.rig.settings import load_rig
from devices.clock import sleep
from devices.ports import port_identity
from devices.pumps.connection import records_folder
from devices.pumps.ledger import Ledger, Weighed, WrongLiquid
from devices.pumps.line import Line
from devices.pumps.records import PumpRecords
from devices.pumps.state import RigState, encode_state, save_state
from labfiles.errors import BadInput, Refused
from testbed.faces import RIG, Room

posix = pytest.mark.skipif(sys.platform == "win32", reason="It needs pseudo-terminals.")


@pytest.fixture
def room(tmp_path):
    """Its rig file calls the pumps real, on the ports where the room's emulators are."""
    with Room(tmp_path) as room:
        text = RIG
        for line in ("juice", "neutral"):
            text = text.replace("mock = true}", f'port = "mock:{line}"}}', 1)
        room.rig_file.write_text(text)
        yield room


def switch(room, name):
    """Go on with that rig file, which is a copy of the present one unless it exists."""
    room.close()
    if not (path := room.rig_file.with_name(name)).exists():
        shutil.copy(room.rig_file, path)
    room.rig_file = path


def stored(room):
    return load_rig_state(state_folder(room.rig_file), load_rig(room.rig_file))


def test_a_copy_of_the_rig_file_lifts_neither_stop_nor_the_mouthpiece(room):
    room.open()
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    room.opened.stop("coughing")
    switch(room, "copy.toml")
    before = room.pumped("juice")
    ran = room.pavctl("pump", "prime", "juice")
    assert (ran.code, "mouthpiece is in" in ran.said) == (1, True)
    room.open("02")
    assert "coughing" in room.view()["visit"]["stopped"]
    assert room.view()["visit"]["mouthpiece_in"]
    assert room.ask("prime", line="juice")
    assert room.pumped("juice") == before

    room.do("mouthpiece", inserted=False)
    room.do("reset")
    switch(room, "rig.toml")
    assert (stored(room).stopped, stored(room).mouthpiece_in) == (None, False)


def test_a_barred_line_stays_barred_under_another_name(room):
    room.open()
    room.do("refill", line="juice", ml="60", liquid="juice")
    room.do("prime", line="juice")
    room.ask("tip", line="juice", liquid="neutral")
    switch(room, "copy.toml")
    room.rig_file.write_text(room.rig_file.read_text().replace("lines.juice", "lines.sweet"))
    assert [bool(stored(room).lines[name].wrong) for name in ("sweet", "neutral")] == [True, True]


def test_mock_lines_stay_with_their_folder(tmp_path):
    with Room(tmp_path) as room:
        room.open()
        room.opened.stop("practice")
        switch(room, "copy.toml")
        assert stored(room).stopped is None
    assert not records_folder().exists()


def lines(**addresses):
    return {
        name: Line(pump="new-era", port="COM77", address=address, syringe="BD 60 ml", tubing_ml=1.5)
        for name, address in addresses.items()
    }


def store(folder, state, named):
    (records := PumpRecords(named)).save(encode_state(state))
    state.pumps = records.load(folder / "none").pumps
    save_state(folder, encode_state(state))


def test_a_released_state_file_is_migrated_when_it_is_first_read(tmp_path):
    old = {
        "format": 1, "mouthpiece_in": True, "stopped": "Ctrl-C", "alarms": {"a": "It stalled."},
        "lines": {"a": {"left_ml": 12.5, "filled_ml": 60, "primed": True}},
    }  # fmt: skip
    save_state(tmp_path / "old", json.dumps(old).encode())
    for folder, name in (("old", "a"), ("copy", "b")):
        state = PumpRecords(lines(**{name: 0})).load(tmp_path / folder)
        assert (state.stopped, state.mouthpiece_in) == ("Ctrl-C", True)
        assert (state.alarms, state.lines[name].left_ml) == ({name: "It stalled."}, 12.5)
    assert PumpRecords(lines(a=1)).load(tmp_path / "other pump").stopped is None


def test_where_an_old_folder_and_a_record_differ_the_worse_holds(tmp_path):
    full = Ledger(left_ml=60, primed=True, liquid="juice", weighed=Weighed(True, 0))
    store(tmp_path / "new", RigState(lines={"a": full}), lines(a=0))
    assert PumpRecords(lines(a=0)).load(tmp_path / "copy").lines["a"].weighed is None
    barred = Ledger(left_ml=5, wrong=WrongLiquid("a", "water"), mouths=["sub-01"])
    save_state(tmp_path / "old", encode_state(RigState(stopped="why", lines={"a": barred})))
    state = PumpRecords(lines(a=0)).load(tmp_path / "old")
    assert (state.stopped, state.lines["a"]) == (
        "why",
        Ledger(wrong=barred.wrong, mouths=["sub-01"]),
    )


def test_deleting_the_state_folder_lifts_nothing_and_a_damaged_record_is_named(tmp_path):
    store(tmp_path / "rig", RigState(stopped="why"), lines(a=0))
    shutil.rmtree(tmp_path / "rig")
    assert PumpRecords(lines(a=0)).load(tmp_path / "rig").stopped == "why"
    next(records_folder().glob("*/pump-0.json")).write_text("{")
    with pytest.raises(BadInput, match=r"pump-0\.json is damaged"):
        PumpRecords(lines(a=0)).load(tmp_path / "rig")


def test_two_rig_files_cannot_hold_one_port(tmp_path):
    first, second = RigLock(tmp_path / "a", lines(a=0)), RigLock(tmp_path / "b", lines(b=1))
    first.take()
    with pytest.raises(Refused, match="pumps on COM77"):
        second.take()
    (alone := RigLock(tmp_path / "b")).take()  # the refused one kept nothing
    alone.leave()
    first.leave()
    second.take()
    second.leave()


def test_a_refused_correction_leaves_the_other_rigs_port_alone(tmp_path):
    first, second = RigLock(tmp_path / "a", lines(a=0)), RigLock(tmp_path / "b")
    first.take()
    second.take()
    with pytest.raises(Refused, match="pumps on COM77"):
        second.cover(lines(b=1))
    RigLock(tmp_path / "a", lines(a=0)).take_for_stop("meant for the first")
    second.take()
    assert (second.lines, second.take_stop_request()) == ({}, None)
    first.leave()
    second.leave()


@posix
def test_a_port_is_known_through_a_link_and_not_by_a_reused_name(tmp_path):
    identities = []
    for link in (tmp_path / "first", tmp_path / "second"):
        ends = os.openpty()
        link.symlink_to(name := os.ttyname(ends[1]))
        assert port_identity(str(link)) == port_identity(name)
        identities.append(port_identity(name))
        threading.Event().wait(0.02)  # file times have the kernel's tick
        for end in ends:
            os.close(end)
    assert identities[0] != identities[1]


@posix
def test_pump_stop_with_a_copy_reaches_the_controller_that_has_the_pump(tmp_path, emulate, pavctl):
    port = emulate("new-era").port
    for file, line in (("rig.toml", "juice"), ("copy.toml", "sweet")):
        (tmp_path / file).write_text(
            f'lines.{line} = {{pump = "new-era", syringe = "BD 60 ml", port = "{port}", '
            "tubing_ml = 1.5}\n"
            'scanner.source = "none"\nbuttons.source = "none"\ntracker.kind = "none"\n'
        )
    with lab_bench(tmp_path / "rig.toml").start() as running:
        with running.clock.blocking():
            result = pavctl("pump", "stop", "--rig", tmp_path / "copy.toml")
        sleep(running.clock, 0.1)
        assert (result.code, "sweet" in result.out) == (0, True), result
        assert running.gate.state.stopped == "pavctl pump stop"
