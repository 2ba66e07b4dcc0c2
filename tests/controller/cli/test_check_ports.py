"""What `pavctl check` records, and when it may start a scan."""

import json

import pytest

from controller.bus.messages.findings import Check
from controller.cli.box_listener import scanner_open
from controller.cli.checks import tell, try_pulse
from controller.cli.prompts import Prompter
from controller.preflight import idle, probes
from controller.rig.launch import Launch
from controller.rig.settings import load_rig, make_rig, mock_rig
from controller.runtime.host import VirtualRoom
from devices.clock import sleep
from devices.errors import PortError
from devices.recording import read_recording
from devices.replay import Replay
from testbed.faces import typist

NO_OTHERS = {"buttons": {"source": "none"}, "tracker": {"kind": "none"}, "screen": {"mock": True}}


def test_a_recorded_check_replays_to_the_same_finding(pavctl, emulate, clock, tmp_path):
    rig, file = tmp_path / "rig.toml", tmp_path / "new" / "ports.jsonl"
    rig.write_text(
        f"lines.juice = {{pump = 'ultra', port = '{emulate('ultra').port}', diameter_mm = 20}}\n"
        "scanner.source = 'none'\nbuttons.source = 'none'\n"
        "tracker.kind = 'none'\nscreen.mock = true\n"
    )
    result = pavctl("check", "--rig", rig, "--record", file, "--json")
    replay = Replay(clock, read_recording(file))
    replayed = next(probes.pumps(clock, load_rig(rig).lines, {}, replay.open_port))
    assert replayed.status == "pass"
    assert replayed.message in [check["message"] for check in json.loads(result.out)["checks"]]
    recorded = file.read_bytes()
    assert pavctl("check", "--rig", rig, "--record", file).code == 2
    assert file.read_bytes() == recorded


@pytest.fixture
def room(tmp_path):
    room = VirtualRoom()
    start = {"port": "starter", "send": "go"}
    room.emulate(Launch(mock_rig(changes={"scanner": {"start": start}}), tmp_path, tmp_path))
    room.rig = make_rig(NO_OTHERS | {"scanner": {"port": "box", "start": start}}, "rig")
    room.open_port = lambda name, framing: room.cables[f"mock:{name}"].plug()
    yield room
    room.clock.end()


def test_the_start_port_is_opened_and_nothing_is_sent(room):
    checks = idle.probe(room.clock, room.rig, {}, room.open_port)
    assert [(check.device, check.status) for check in checks] == [("scanner", "pass")] * 2
    sleep(room.clock, 1)
    assert room.hardware.start_input.fired == []


@pytest.mark.parametrize("missing", ["box", "starter"])
def test_one_sound_port_does_not_hide_the_scanners_other(room, missing):
    def open_port(name, framing):
        if name == missing:
            sleep(room.clock, 1)
            raise PortError(f"Port {name} is missing.", "Plug it in.")
        return room.open_port(name, framing)

    checks = idle.probe(room.clock, room.rig, {}, open_port)
    assert [c.message for c in checks if c.status == "fail"] == [f"Port {missing} is missing."]


@pytest.mark.parametrize(("answer", "status", "scans"), [("", "warn", 0), ("start", "pass", 1)])
def test_enter_alone_starts_no_scan(room, answer, status, scans):
    room.hardware.start_input.on_fire = lambda: room.hardware.scanner.scan(0.6, 2, 3)
    with typist((("will start a scan", answer),)):
        (check,) = try_pulse(room.clock, room.rig, Prompter(room.clock), room.open_port)
    assert (check.status, len(room.hardware.start_input.fired)) == (status, scans)


@pytest.mark.parametrize(
    ("kind", "times", "received"),
    [
        ("pulses = 'first'", [3.0], 1),
        ("pulses_per_volume = 4", [n / 4 for n in range(40)], 10),
    ],
)
def test_watching_accounts_for_the_rigs_kind(pavctl, tmp_path, monkeypatch, kind, times, received):
    rig = tmp_path / "rig.toml"
    rig.write_text(f"buttons.source = 'none'\ntracker.kind = 'none'\n[scanner]\nport = 'x'\n{kind}")
    monkeypatch.setattr("controller.cli.box_listener.watch_pulses", lambda *_: times)
    result = pavctl("scanner", "watch", "--rig", rig, "--volumes", 10, "--json")
    found = json.loads(result.out)
    assert (result.code, found["received"], found["problems"]) == (0, received, [])


def test_the_start_box_is_given_time_after_its_port_opens(room):
    opened_at = {}

    def open_port(name, framing):
        opened_at[name] = room.clock.now()
        return room.open_port(name, framing)

    with scanner_open(room.clock, room.rig.scanner, open_port):
        sleep(room.clock, 1)
    assert room.hardware.start_input.fired[0] - opened_at["starter"] >= 0.05


def test_a_box_that_never_answers_is_not_said_to(capsys):
    tell(Check("markers", "pass", "COM7 is open: a serial port."))
    assert capsys.readouterr().err.strip() == "markers: checked"
