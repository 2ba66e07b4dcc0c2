"""A recording of ports, and the driver tests that it can become."""

import json

import pytest

from devices.cable import Cable
from devices.clock import sleep
from devices.errors import PortError
from devices.ports import Framing, SerialPort
from devices.pumps.chain import Chain
from devices.pumps.families import FAMILIES
from devices.pumps.motor import Motor
from devices.pumps.pump import PumpError
from devices.recording import Recorder, read_recording
from devices.replay import Diverged, Replay
from devices.scanner.listener import Listener
from devices.scanner.sources import Scanner
from devices.scanner.xid_emulator import XidEmulator
from labfiles.errors import BadInput


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ports.jsonl"


@pytest.fixture
def record(clock, path):
    with path.open("w") as file:
        yield lambda open_port: Recorder(clock, file, open_port).open_port


def replay(clock, path):
    return Replay(clock, read_recording(path)).open_port


def pump_on_cable(clock, kind, model):
    cable = Cable(clock, "COM3")
    chain = Chain(clock, cable.device, [FAMILIES[kind].models[model](0, Motor())])
    clock.spawn(chain.serve, "pump")
    return cable, chain


def check(clock, kind, open_port, diameter_mm=26.59):
    family, start = FAMILIES[kind], clock.now()
    pump = family.driver(clock, open_port("COM3", family.framing), 0)
    found = pump.connect(diameter_mm), pump.load(0.75, 25)
    return found, round(clock.now() - start, 3)


@pytest.mark.parametrize(
    ("kind", "model"),
    [("new-era", "old-firmware"), ("ultra", "in-method"), ("model22", "22"), ("chemyx", "fusion")],
)
def test_a_driver_finds_the_same_in_a_recording_as_on_the_wire(clock, record, path, kind, model):
    cable, chain = pump_on_cable(clock, kind, model)
    lost = iter([False, False, False, False, True])
    chain.tamper = lambda reply: b"" if next(lost, False) else reply
    found, took_s = check(clock, kind, record(lambda *_: cable.plug()))
    assert check(clock, kind, replay(clock, path)) == (found, pytest.approx(took_s, abs=0.002))


def test_a_failure_is_reproduced_without_the_pump(clock, record, path):
    cable, _ = pump_on_cable(clock, "model22", "phd-2000")
    with pytest.raises(PumpError, match="PHD 2000"):
        check(clock, "model22", record(lambda *_: cable.plug()))
    with pytest.raises(PumpError, match="PHD 2000"):
        check(clock, "model22", replay(clock, path))


def test_a_driver_that_sends_something_else_fails_the_test(clock, record, path):
    cable, _ = pump_on_cable(clock, "model22", "22")
    check(clock, "model22", record(lambda *_: cable.plug()))
    with pytest.raises(Diverged, match=r"MMD20.*MMD26\.6"):
        check(clock, "model22", replay(clock, path), diameter_mm=20)
    with pytest.raises(Diverged, match="9600 baud, 8N2"):
        check(clock, "new-era", replay(clock, path))


def test_a_port_that_was_missing_or_lost_is_so_again(clock, record, path):
    cable = Cable(clock, "COM3")

    def lose_it(open_port):
        port = open_port("COM3", Framing(9600))
        cable.unplug()
        with pytest.raises(PortError, match="was lost"):
            port.read(clock.now() + 1)
        with pytest.raises(PortError, match=r"is missing\. Plug it in"):
            open_port("COM3", Framing(9600))

    lose_it(record(lambda *_: cable.plug()))
    lose_it(replay(clock, path))


def pulses(clock, scanner, open_port, act=lambda: None):
    listener, start, heard = Listener(clock, [scanner], open_port), clock.now(), []
    clock.spawn(lambda: [heard.append(one.t - start) for one in listener.heard()], "box")
    for _ in range(3):
        sleep(clock, 0.6)
        act()
    sleep(clock, 0.1)
    listener.close()
    return heard


def test_a_boxs_pulses_come_again_at_their_times(clock, record, path):
    cable, scanner = Cable(clock, "COM4", 115200), Scanner(source="xid", port="COM4")
    box = XidEmulator(clock, cable.device, model="3g")
    clock.spawn(box.serve, "box")
    heard = pulses(clock, scanner, record(lambda *_: cable.plug()), lambda: box.write(b"5"))
    assert len(heard) == 3
    assert pulses(clock, scanner, replay(clock, path)) == pytest.approx(heard, abs=1e-5)


def test_a_control_line_is_recorded_by_its_changes(clock, record, path):
    port = SerialPort(clock, "loop://", Framing(9600))
    scanner = Scanner(source="line", port="loop://", edge="both")

    def flip():
        port.serial.dtr = not port.serial.dtr

    heard = pulses(clock, scanner, record(lambda *_: port), flip)
    assert (len(heard), len(read_recording(path))) == (3, 5)
    assert pulses(clock, scanner, replay(clock, path)) == pytest.approx(heard, abs=0.001)


def test_the_file_has_versions_relative_times_and_every_byte_and_nothing_else(clock, record, path):
    cable = Cable(clock, "COM3")
    record(lambda *_: cable.plug())("COM3", Framing(9600)).write(bytes(range(256)))
    header, opened, _ = map(json.loads, path.read_text().splitlines())
    assert (list(header), header["version"]) == (["format", "version", "software"], 1)
    assert list(header["software"]) == ["pavctl", "pyserial", "python", "system"]
    assert opened == {
        "t": 0,
        "port": "COM3",
        "opening": 1,
        "kind": "opened",
        "data": "9600 baud, 8N1",
    }
    assert read_recording(path)[1].data.encode("latin-1") == bytes(range(256))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a recording"),
        ("[1]", "not a recording"),
        ('{"format": "pavctl port recording", "version": 2}', "another version"),
        ('{"format": "pavctl port recording", "version": 1}\n{"t": 0, "po', "line 2 is damaged"),
    ],
)
def test_other_files_are_refused(path, text, cause):
    path.write_text(text)
    with pytest.raises(BadInput, match=cause):
        read_recording(path)
