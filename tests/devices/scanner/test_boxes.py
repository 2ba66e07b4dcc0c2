import functools
import itertools
import json
import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devices.cable import Cable
from devices.clock import sleep
from devices.errors import DeviceError
from devices.ports import Framing, SerialPort, latency_ms
from devices.scanner.keyboard import key_of
from devices.scanner.listener import Listener
from devices.scanner.sources import Buttons, Scanner
from devices.scanner.xid import Parser, XidEmulator, packet

EVENTS = st.lists(
    st.tuples(st.integers(1, 8), st.booleans(), st.integers(0, 2**32 - 1)), max_size=9
)


def listen(clock, sources, port):
    heard, listener = [], Listener(clock, sources, lambda *_: port)
    clock.spawn(lambda: [heard.append(one) for one in listener.heard()], "box")
    return heard


def test_serial_characters_are_told_apart_and_stale_ones_dropped(clock):
    cable = Cable(clock, "box")
    port = cable.plug()
    cable.device.write(b"t")
    sleep(clock, 1)
    heard = listen(clock, [Scanner(port="box", key="t"), Buttons(port="box", keys=[*"bygr"])], port)
    cable.device.write(b"t\r\ngT")
    sleep(clock, 1)
    assert [(one.kind, one.button) for one in heard] == [("pulse", 0), ("button", 3), ("stray", 0)]


def test_the_lumina_trigger_packet():
    strokes = Parser().feed(bytes.fromhex("6B B0 10 27 00 00  6B A0 12 27 00 00"), 3.0)
    assert [(stroke.t, stroke.key) for stroke in strokes] == [(3.0, "5")]


@given(EVENTS, st.lists(st.integers(0, 54)), st.binary(max_size=5))
def test_xid_presses_survive_any_split_and_noise_between_packets(events, cuts, noise):
    stream = b"".join(noise.replace(b"k", b"") + packet(*event) for event in events)
    parser, edges = Parser(), [0, *sorted(cuts), None]
    found = [s.key for a, b in itertools.pairwise(edges) for s in parser.feed(stream[a:b], 0)]
    assert found == [str(key) for key, pressed, _ in events if pressed]


@given(st.binary(max_size=30), EVENTS)
def test_xid_recovers_from_any_garbage_after_a_pause(garbage, events):
    parser = Parser()
    parser.feed(garbage, 0)
    found = parser.feed(b"".join(packet(*event) for event in events), 1)
    assert [stroke.key for stroke in found] == [str(key) for key, pressed, _ in events if pressed]


def test_a_split_xid_packet_has_the_time_of_its_first_byte():
    parser, data = Parser(), packet(8, True, 0)
    assert parser.feed(data[:1], 1.0) == []
    assert parser.feed(data[1:], 1.016)[0][:2] == (1.0, "8")


@pytest.mark.parametrize("mode", [0, 3])
def test_a_cedrus_box_is_put_in_xid_mode_and_its_releases_ignored(clock, mode):
    cable = Cable(clock, "box")
    box = XidEmulator(clock, cable.device, mode)
    clock.spawn(box.serve, "box")
    sources = [Scanner(source="xid", port="box"), Buttons(source="xid", port="box")]
    heard = listen(clock, sources, cable.plug())
    box.write(b"5")
    box.write(b"2")
    sleep(clock, 1)
    assert (box.mode, [(one.kind, one.key) for one in heard]) == (
        0,
        [("pulse", "5"), ("button", "2")],
    )


def cedrus(clock, model, key="5", keys="1234", identity=None):
    cable = Cable(clock, "box", 115200)
    box = XidEmulator(clock, cable.device, model=model, trigger=key)
    box.identity = identity or box.identity
    clock.spawn(box.serve, "box")
    sources = [Scanner(source="xid", port="box", key=key)]
    sources.append(Buttons(source="xid", port="box", keys=[*keys]))
    return box, lambda: listen(clock, sources, cable.plug())


@pytest.mark.parametrize(
    ("model", "rig", "taps", "meanings"),
    [
        ("lp-400", {}, [(0, 5), (0, 1), (0, 4)], ["pulse", 1, 4]),
        ("3g", {}, [(2, 4), (0, 1), (0, 4), (1, 2)], ["pulse", 1, 4, 2]),
        ("3g", {}, [(0, 5), (1, 5), (2, 3)], ["stray", "stray"]),  # fifth buttons; light sensor
        ("3g", {"keys": "12346"}, [(0, 5), (2, 4)], [5, "pulse"]),
        ("3g", {"keys": "12ab"}, [(0, 1), (1, 1), (1, 2)], [1, 3, 4]),
        ("3g", {"key": "4", "keys": "123"}, [(2, 4), (0, 4)], ["pulse", "stray"]),
        ("3g", {"identity": b"222"}, [(0, 3), (2, 3)], [3]),  # an RB-740 and its light sensor
    ],
)
def test_a_cedrus_box_is_read_as_the_model_that_it_says_it_is(clock, model, rig, taps, meanings):
    box, start = cedrus(clock, model, **rig)
    heard = start()
    for port, key in taps:
        box.tap(port, key)
    sleep(clock, 1)
    assert [one.button or one.kind for one in heard] == meanings


@pytest.mark.parametrize("every_s", [0.0031, 0.0047, 0.011])
def test_pulses_that_cross_the_boxs_answers_do_not_change_its_model(clock, every_s):
    box, start = cedrus(clock, "3g")

    def scan():
        while True:
            box.tap(2, 4)
            sleep(clock, every_s)

    clock.spawn(scan, "scan")
    heard = start()
    sleep(clock, 0.2)
    assert {one.kind for one in heard} == {"pulse"}


@pytest.mark.parametrize("identity", [b"S12", b"0A7", b"4U2"])
def test_a_cedrus_device_whose_keys_are_not_known_is_refused(clock, identity):
    with pytest.raises(DeviceError, match="neither a Lumina nor a response pad"):
        cedrus(clock, "3g", identity=identity)[1]()


def test_a_silent_cedrus_port_is_named(clock):
    with pytest.raises(DeviceError, match="Port COM9 is silent"):
        listen(clock, [Scanner(source="xid", port="COM9")], Cable(clock, "COM9").plug())


@pytest.mark.parametrize(
    ("edge", "at_ms"), [("rising", [10]), ("falling", [12]), ("both", [10, 12])]
)
def test_a_control_line(clock, edge, at_ms):
    port, start = SerialPort(clock, "loop://", Framing(9600)), clock.now()
    port.serial.dtr = False  # the loop wires it to DSR
    heard = listen(clock, [Scanner(source="line", port="loop://", edge=edge)], port)
    for wait_s, level in ((0.01, True), (0.002, False), (0.01, False)):
        sleep(clock, wait_s)
        port.serial.dtr = level
    assert [1000 * (one.t - start) for one in heard] == pytest.approx(at_ms, abs=0.6)


def test_a_port_without_control_lines_says_so(clock):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    scanner = Scanner(source="line", port=os.ttyname(theirs))
    with pytest.raises(DeviceError, match="does not report its DSR line"):
        Listener(clock, [scanner], functools.partial(SerialPort, clock))
    os.close(ours)
    os.close(theirs)


def test_the_latency_timer_is_read_where_an_adapter_has_one(tmp_path):
    (tmp_path / "ttyUSB0").mkdir()
    (tmp_path / "ttyUSB0" / "latency_timer").write_text("16\n")
    assert (latency_ms("/dev/ttyUSB0", tmp_path), latency_ms("/dev/ttyS0", tmp_path)) == (16, None)


@pytest.mark.parametrize(
    ("platform", "code", "typed", "key"),
    [
        ("linux", 15, "(", "5"),  # a French layout
        ("linux", 85, "\0", "5"),  # the keypad without Num Lock
        ("linux", 30, "z", "y"),  # a German layout
        ("linux", 29, "T", "t"),
        ("linux", 51, "\0", None),  # Shift
        ("win32", 101, "5", "5"),
        ("win32", 12, "\0", "5"),
        ("win32", 84, "T", "t"),
    ],
)
def test_keys_are_known_by_their_place(platform, code, typed, key):
    assert key_of({"Keycode": float(code), "CookedKey": float(ord(typed))}, platform) == key


@pytest.mark.skipif(not shutil.which("xdotool"), reason="xdotool is not installed")
def test_taps_of_2_ms_all_count_with_no_window_in_focus(xvfb, tmp_path):
    pytest.importorskip("psychtoolbox")
    (tmp_path / "rig.toml").write_text(
        '[scanner]\nsource = "keyboard"\ndevice = "xtest"\n'
        '[buttons]\nsource = "keyboard"\ndevice = "Xvfb keyboard"\n[tracker]\nkind = "none"'
    )
    options = {"env": os.environ | {"DISPLAY": xvfb}, "text": True}
    watch = [sys.executable, "-m", "controller", "scanner", "watch", "--rig", tmp_path / "rig.toml"]
    watch += ["--json", "--seconds", "60", "--save", tmp_path / "times.txt"]
    with subprocess.Popen(
        watch, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options
    ) as process:
        assert "Listening" in process.stderr.readline()
        taps = [f"keydown {key} sleep 0.002 keyup {key} sleep 0.02" for key in ("5", "KP_5") * 50]
        subprocess.run(["xdotool", *" ".join(["key 1", *taps]).split()], check=True, **options)
        out, err = process.communicate(timeout=90)
    found = json.loads(out)
    assert found["received"] + found["extra"] == 100
    assert len((tmp_path / "times.txt").read_text().split()) == 100
    assert "button" not in err  # that 1 came from another device than the button box
