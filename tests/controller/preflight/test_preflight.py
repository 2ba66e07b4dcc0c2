import json
import os

import pytest
import serial

from controller.bus.messages.base import PUMPS
from controller.bus.messages.screen import ScreenMeasured
from controller.cli import checks as checking
from controller.cli.prompts import Prompter
from controller.preflight.idle import check_rig, probe
from controller.preflight.screen import judge
from controller.rehearsal.simulation import prepare_simulation
from controller.rig.launch import Launch
from controller.rig.lock import RigLock
from controller.rig.settings import make_rig, mock_rig
from controller.runtime.host import VirtualHost, VirtualRoom
from controller.visit.checks.readiness import readiness
from controller.visit.open_visit import OpenVisit
from devices.cable import Cable
from devices.clock import sleep, wall_time
from devices.display.screen import Screen
from devices.pumps.ledger import Ledger
from devices.pumps.pump import Load
from devices.pumps.state import RigState, encode_state, save_state
from labfiles.errors import Refused
from paradigms.loading.catalogue import load_protocol

NONE = {"scanner": {"source": "none"}, "buttons": {"source": "none"}, "tracker": {"kind": "none"}}


def rig_with(**ports):
    lines = {
        n: {"pump": "new-era", "port": p, "syringe": "BD 60 ml", "tubing_ml": 2}
        for n, p in ports.items()
    }
    return make_rig(NONE | {"lines": lines, "screen": {"mock": True}}, "rig")


def test_all_ports_are_probed_at_once_and_no_liquid_moves(tmp_path):
    room, names = VirtualRoom(), ("sound", "slow", "hung", "missing", "silent")
    hardware = room.emulate(Launch(mock_rig(names, changes={"lines": {
        name: {"port": name, "address": 0} for name in names
    }}), tmp_path, tmp_path))  # fmt: skip
    cables = {name: room.cables[f"mock:{name}"] for name in names}
    cables["hung"].hung, cables["silent"] = True, Cable(room.clock, "silent")
    cables["missing"].unplug()
    loads, start = {"sound": [Load(0.75, 25)], "slow": [Load(0.75, 60)]}, room.clock.now()
    rig = rig_with(**{name: name for name in names})
    checks = probe(room.clock, rig, loads, lambda name, framing: cables[name].plug())
    found = {check.device.removeprefix("line "): check for check in checks}
    assert room.clock.now() - start <= 5
    room.clock.end()
    assert [name for name in names if found[name].status == "pass"] == ["sound"]
    assert "0.75 ml takes at least 1.59 s" in found["slow"].message
    for name in ("hung", "missing", "silent"):
        assert name in found[name].message
        assert found[name].fix
    assert not any(pump.motor.starts for pump in hardware.pumps.values())


def test_missing_busy_and_silent_ports_are_each_named(pavctl, tmp_path):
    pty = pytest.importorskip("pty")
    ends = [*pty.openpty(), *pty.openpty()]
    ports = {"a": str(tmp_path / "gone"), "b": os.ttyname(ends[1]), "c": os.ttyname(ends[3])}
    ports |= {"d": "usb:NONESUCH", "e": "sockt://nowhere"}
    (tmp_path / "rig.toml").write_text(
        'scanner.source = "none"\nbuttons.source = "none"\ntracker.kind = "none"\n'
        "screen.mock = true\n"
        + "".join(
            f'lines.{name} = {{pump = "ultra", port = "{port}", syringe = "BD 60 ml"}}\n'
            for name, port in ports.items()
        )
    )
    with serial.Serial(ports["b"], exclusive=True):
        result = pavctl("check", "--rig", tmp_path / "rig.toml", "--json")
    for end in ends:
        os.close(end)
    report = json.loads(result.out)
    failed = {c["device"][-1]: c["message"] for c in report["checks"] if c["status"] == "fail"}
    assert (result.code, report["ok"]) == (1, False)
    assert all(port in failed[name] for name, port in ports.items())
    assert ("missing" in failed["a"], "busy" in failed["b"]) == (True, True)


def test_what_is_wrong_on_paper_comes_all_at_once(tmp_path):
    state = RigState(
        stopped="Ctrl-C", lines={"juice": Ledger(10, 60, liquid="juice", loaded_at=wall_time())}
    )
    save_state(tmp_path, encode_state(state))
    rig = rig_with(juice=str(tmp_path / "a"), neutral=str(tmp_path / "b"))
    checks = check_rig(rig, tmp_path, load_protocol("sequential", {"tasting": "none"}))
    text = "\n".join(check.message for check in checks)
    for part in ("STOP is latched", "buttons", "no calibration", "holds 10.0 ml", "not primed"):
        assert part in text
    assert all(check.fix for check in checks if check.status != "pass")
    assert {c.device for c in check_rig(rig, tmp_path, only={"line juice"})} == {"line juice"}


def test_a_rig_in_use_is_left_alone(tmp_path):
    lock = RigLock(tmp_path)
    lock.take()
    with pytest.raises(Refused, match="Another pavctl"):
        check_rig(rig_with(juice=str(tmp_path / "port")), tmp_path)
    lock.leave()


@pytest.mark.parametrize(
    ("found", "status", "cause"),
    [
        (ScreenMeasured(2, 1920, 1080, 59.9, 1, 0), "pass", "with vsync"),
        (ScreenMeasured(2, 1920, 1080, 59.9, 1, 1), "pass", "at least 2 frames"),
        (ScreenMeasured(2, 1920, 1080, 59.9, 1, None), "warn", "a frame off"),
        (ScreenMeasured(1, 1920, 1080, 60, 0, 0), "fail", "Screen 1 is absent"),
        (ScreenMeasured(2, 1920, 1080, 60, 0, 0), "fail", "opened on screen 0"),
        (ScreenMeasured(2, 1920, 1080, 60, None, 0), "warn", "does not lie within"),
        (ScreenMeasured(2, 1536, 864, 60, 1, 0), "fail", "scaled to 125 %"),
        (ScreenMeasured(2, 1920, 1080, 75.1, 1), "fail", "refreshes at 75 Hz"),
        (ScreenMeasured(2, 1920, 1080, 412, 1), "warn", "no vsync"),
    ],
)
def test_the_screen(found, status, cause):
    (check,) = judge(Screen(index=1, width_px=1920, height_px=1080), found)
    assert check.status == status
    assert cause in check.message


def test_a_running_rig_blames_the_right_line_and_can_be_retried(tmp_path):
    visit = prepare_simulation("smoke", "01", tmp_path, assignments=["rig.lines.juice.port=own"])
    session = OpenVisit(visit, host := VirtualHost())
    host.emulate(visit.launch)
    host.room.cables["mock:own"].unplug()
    try:
        session.open()
        failed = [check for check in readiness(session) if check.status == "fail"]
        assert [(check.device, check.worker) for check in failed] == [("line juice", PUMPS)]
        host.room.cables["mock:own"].mend()
        session.retry(PUMPS)
        assert not [check for check in readiness(session) if check.status == "fail"]
    finally:
        session.close()


@pytest.mark.parametrize(
    ("part", "sent", "status", "cause"),
    [
        ("pulse", "15", "pass", "arrived"),
        ("pulse", "tt", "fail", "sent 't', and never '5'"),
        ("pulse", "", "fail", "box is silent"),
        ("buttons", "1152354", "pass", "All 4 work"),
        ("buttons", "13", "fail", "Button 2 sent '3'"),
        ("buttons", "123", "fail", "Button 4 sent nothing"),
    ],
)
def test_the_parts_that_need_a_person(clock, monkeypatch, part, sent, status, cause):
    cable, box = Cable(clock, "box"), {"port": "box"}
    monkeypatch.setattr("controller.cli.box_listener.SerialPort", lambda *_: cable.plug())

    def person():
        for key in sent:
            sleep(clock, 1)
            cable.device.write(key.encode())

    clock.spawn(person, "person")
    rig = make_rig(NONE | {"scanner": box, "buttons": box}, "rig")
    (check,) = getattr(checking, f"try_{part}")(clock, rig, Prompter(clock))
    assert check.status == status
    assert cause in check.message
