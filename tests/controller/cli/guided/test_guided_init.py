"""`pavctl init --guided` against the emulators, in virtual time."""

import random
from types import SimpleNamespace

import pytest

from controller.cli.guided.boxes import describe_scan
from controller.rig.launch import Launch
from controller.rig.settings import load_rig, mock_rig
from controller.runtime.host import VirtualRoom
from devices.clock import sleep
from devices.errors import DeviceError, PortError
from devices.scanner.emulator import press
from devices.scanner.kinds import ScanKind
from devices.scanner.listener import Heard
from testbed.faces import typist

JUICE = (("tube hold", "2,5"), ("family", "new-era"), ("port of the juice", "pumps"))
NEUTRAL = (("port of the neutral", "pumps"), ("address", "1"))
BOX = (("pulses arrive", "serial"), ("port of the box", "box"))
PHANTOM = (("Its TR", "0,6"), ("How many volumes", "10"))
REST = (("buttons arrive", "none"), ("Show a number", "mock"))


@pytest.fixture
def lab(pavctl, tmp_path, monkeypatch, request):
    room, opened = VirtualRoom(), []
    usual = {"scanner": {"key": "t", "start": {"send": "[t]"}}}
    rig = mock_rig(changes=getattr(request, "param", usual))
    hardware = room.emulate(Launch(rig, tmp_path, tmp_path))

    def open_port(clock, name, framing):
        opened.append(name)
        if f"mock:{name}" not in room.cables:
            raise PortError(f"Port {name} is missing.", "Plug it in.")
        return room.cables[f"mock:{name}"].plug()

    def init(*script, paradigm="smoke"):
        with typist(script):
            return pavctl("init", tmp_path / "lab", "--guided", "--paradigm", paradigm)

    def answer_and(answer, action):
        return lambda: (room.clock.spawn(action, "person"), f"{answer}\n")[1]

    monkeypatch.setattr("controller.cli.guided.rig_file.RealClock", lambda: room.clock)
    monkeypatch.setattr("controller.cli.guided.rig_file.SerialPort", open_port)
    file = tmp_path / "lab" / "rig.toml"
    yield SimpleNamespace(
        init=init, hardware=hardware, opened=opened, file=file, then=answer_and, clock=room.clock
    )
    room.clock.end()


def test_the_rig_that_it_writes_is_the_one_that_it_heard(lab, pavctl, tmp_path):
    hardware = lab.hardware
    hardware.scanner.kind = ScanKind(pulses_per_volume=4)

    def presses():
        for key in b"bbtygr":  # with a double press, and a stray pulse
            sleep(lab.clock, 1)
            press(hardware.button_box, bytes([key]))

    result = lab.init(
        *JUICE, *NEUTRAL, *BOX, PHANTOM[0],
        ("How many volumes", lab.then(10, lambda: hardware.scanner.scan(0.6, 12, 5))),
        ("How many buttons", lab.then(4, presses)),
        ("Show a number", "type"), ("width in cm", "50 cm"), ("distance", "90"), ("flipped", "yes"),
    )  # fmt: skip
    rig = load_rig(lab.file)
    assert (result.code, result.err.count("is stopped, and set to 26.59 mm")) == (0, 2)
    assert (rig.scanner.key, rig.scanner.pulses_per_volume, rig.scanner.skip_pulses) == ("t", 4, 8)
    assert (rig.buttons.keys, rig.buttons.port) == (tuple("bygr"), "box")
    assert [(n.port, n.address, n.tubing_ml) for n in rig.lines.values()] == [
        ("pumps", 0, 2.5),
        ("pumps", 1, 2.5),
    ]
    assert (rig.screen.width_cm, rig.screen.mirror, rig.simulated) == (50, True, False)
    assert [pump.motor.starts for pump in hardware.pumps.values()] == [0, 0]
    assert (set(lab.opened), hardware.start_input.fired) == ({"pumps", "box"}, [])
    assert "# No dose passes these." in lab.file.read_text()
    short = ("--set", "trials_per_run=2", "--set", "fractals=6", "--rig", lab.file)
    assert pavctl("simulate", "smoke", "--subject", "1", "--out", tmp_path / "d", *short).code == 0


def test_a_port_is_found_by_plugging_it_in_and_nothing_is_opened_unasked(lab, monkeypatch):
    other, ours = (SimpleNamespace(device=f"COM{n}", serial_number=f"A{n}") for n in (3, 4))
    listings = iter([[other], [other], [other], [other, ours]])
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: next(listings))
    result = lab.init(
        ("syringe", "BD 61"), ("syringe", "other"), ("diameter", "20 mm"), ("it hold", "30"),
        *JUICE[:2], ("who it is", "skip"), *NEUTRAL, ("who it is", "skip"),
        *BOX, ("phantom", "skip"), *REST,
    )  # fmt: skip
    juice = load_rig(lab.file).lines["juice"]
    assert (juice.port, juice.bore_mm, juice.syringe, lab.opened) == ("usb:A4", 20, None, [])
    assert "No new ports appeared" in result.err


def test_a_mistake_is_named_and_asked_again_and_a_pumps_port_is_never_taken_for_a_box(lab):
    result = lab.init(
        *JUICE[:2], ("port of the juice", "COM9"), ("What now", "change"), *JUICE[1:], *NEUTRAL,
        BOX[0], ("port of the box", "pumps"), ("pulses arrive", "none"), *REST,
    )  # fmt: skip
    assert "Port COM9 is missing" in result.err and "has the port of a pump" in result.err
    assert (result.code, lab.opened) == (0, ["COM9", "pumps", "pumps"])
    assert not load_rig(lab.file).scanner.present


@pytest.mark.parametrize("consent", ["start", ""])
def test_a_scan_is_started_only_when_that_is_typed(lab, consent):
    scanner = lab.hardware.scanner
    scanner.kind = ScanKind("first")
    lab.hardware.start_input.on_fire = lambda: scanner.scan(0.6, 10, 2)
    lab.init(
        *JUICE, *NEUTRAL, *BOX, ("start the scans", "yes"), ("What text", "[t]"), *PHANTOM,
        ("will start a scan", consent), *REST,
    )  # fmt: skip
    rig = load_rig(lab.file)
    assert (rig.scanner.start.port, rig.scanner.start.command) == ("box", b"[t]")
    assert len(lab.hardware.start_input.fired) == bool(consent)
    assert rig.scanner.pulses == ("first" if consent else "every")


@pytest.mark.parametrize(
    ("typed", "sent"),
    [(r"[t]\n", b"[t]\n"), (r"\u0001\u001b\u007f", b"\x01\x1b\x7f"), ('"', b'"')],
)
def test_a_start_command_can_hold_any_byte(lab, typed, sent):
    lab.init(
        ("pulses arrive", "none"), ("start the scans", "yes"), ("start input", "starter"),
        ("What text", "t\\"), ("What text", typed), *REST, paradigm="rulememory",
    )  # fmt: skip
    assert (load_rig(lab.file).scanner.start.command, lab.opened) == (sent, [])


def lumina(model):
    return {name: {"source": "xid", "model": model} for name in ("scanner", "buttons")}


@pytest.mark.parametrize(
    ("lab", "pressed"),
    [(lumina("lp-400"), "4321"), (lumina("3g"), "1234"), (lumina("3g"), "12ab")],
    indirect=["lab"],
)
def test_a_cedrus_box_is_learnt_with_either_pad(lab, pressed):
    def presses():
        for key in pressed:
            sleep(lab.clock, 1)
            press(lab.hardware.button_box, key.encode())

    lab.init(
        ("pulses arrive", "xid"), BOX[1], PHANTOM[0],
        ("How many volumes", lab.then(10, lambda: lab.hardware.scanner.scan(0.6, 12, 5))),
        ("How many buttons", lab.then(4, presses)), REST[1], paradigm="rulememory",
    )  # fmt: skip
    rig = load_rig(lab.file)
    assert (rig.scanner.key, rig.scanner.skip_pulses, rig.buttons.keys) == ("5", 2, tuple(pressed))


def test_another_paradigm_gets_its_own_lines(lab):
    lab.init(("pulses arrive", "none"), *REST, paradigm="rulememory")
    assert load_rig(lab.file).lines == {}


def test_ending_early_keeps_the_answers_and_writes_no_rig(lab):
    result = lab.init(*JUICE, ("port of the neutral", lambda: ""))
    assert (result.code, lab.file.exists()) == (1, False)
    assert list(load_rig(lab.file.with_name("rig-unfinished-1.toml")).lines) == ["juice"]


def test_an_existing_rig_is_refused_before_any_question(lab):
    lab.file.parent.mkdir()
    lab.file.write_text("mine")
    assert (lab.init().code, lab.file.read_text()) == (2, "mine")


def scan(count, interval_s, key="5"):
    rng = random.Random(0)
    return [Heard(n * interval_s + rng.uniform(0, 0.016), "stray", key) for n in range(count)]


@pytest.mark.parametrize(
    ("heard", "cause"),
    [
        ([], "Nothing came"),
        (scan(9, 2), "9 pulses came"),
        (scan(10, 2.1), "does not fit"),
        (scan(20, 0.9), "does not fit"),
        (scan(10, 2, "\xf8"), "no character"),
    ],
)
def test_a_scan_that_makes_no_sense_is_not_guessed_at(heard, cause):
    with pytest.raises(DeviceError, match=cause):
        describe_scan(heard, 2, 10)


def test_twice_the_pulses_are_told_apart_by_their_interval():
    assert describe_scan(scan(20, 2), 2, 10) == {"key": "5", "skip_pulses": 10}
    assert describe_scan(scan(20, 1), 2, 10)["pulses_per_volume"] == 2
