"""What bars a participant's phase and lets a bench test go on, in both faces."""

import pytest

from controller.bus.messages.base import TRACKER
from controller.bus.messages.eye import Calibrated, DriftChecked
from controller.bus.messages.screen import ScreenMeasured
from controller.bus.messages.signals import SignalState
from controller.cli.prompts import Prompter
from controller.preflight import screen
from controller.visit.actions.course import Begin
from devices.ports import is_virtual
from testbed.faces import RIG

WITH_TRACKER = RIG.replace('tracker.kind = "none"', "tracker = {mock = true, rate_hz = 250}")


def take_for_hardware(monkeypatch):
    monkeypatch.setattr("controller.visit.checks.bench_test._emulated", lambda *_: False)


@pytest.fixture
def real_pumps(room, monkeypatch):
    """A room whose pumps are taken for hardware, and have no calibration."""
    lines = RIG.splitlines()
    for index, name in enumerate(("juice", "neutral"), 1):
        (port,) = (port for port in room.virtual.cables if name in port)
        lines[index] = lines[index].replace("mock = true", f'port = "COM{index}"')
        room.virtual.cables[f"COM{index}"] = room.virtual.cables[port]
    room.rig_file.write_text("\n".join(lines))
    monkeypatch.setattr("controller.preflight.idle.require_ports", lambda *_: None)
    return room


@pytest.fixture
def real_rig(make_room, monkeypatch):
    """Makes a room whose mocks are taken for hardware."""
    take_for_hardware(monkeypatch)
    return lambda rig=WITH_TRACKER: make_room(rig=rig)


@pytest.fixture
def at_a_terminal(monkeypatch):
    monkeypatch.setattr(Prompter, "on_terminal", property(lambda _: True, lambda *_: None), False)
    monkeypatch.setattr("controller.cli.prompts._forget_typing", lambda: None)


def ready(room):
    room.open()
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    return room


def bars(room):
    return [(check.device, check.step) for check in room.opened.blockers()]


def overrule(room):
    for check in room.opened.blockers():
        room.do("overrule", finding=check.key, reason="No time is left")


def report(room):
    return (room.out / "derivatives/pavctl/sub-01.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("port", "virtual"),
    [
        ("socket://127.0.0.1:7000", True), ("socket://localhost:7000", True), ("COM3", False),
        ("/dev/ttyS0", False), ("usb:A50285BI", False), ("socket://pumps.invalid:7000", False),
        ("", False),
    ],
)  # fmt: skip
def test_only_a_port_within_this_computer_is_an_emulators(port, virtual):
    assert is_virtual(port) == virtual


def test_an_uncalibrated_pump_serves_no_mouth_without_a_reason(real_pumps):
    room = ready(real_pumps)
    assert bars(room) == [("line juice", "calibrate"), ("line neutral", "calibrate")]
    assert "no calibration" in room.perform()
    assert "no calibration" in room.ask("practice", line="juice")
    assert room.doses() == 0
    overrule(room)
    assert (room.perform(), room.doses()) == (None, 2)


def test_enter_alone_through_a_pipe_is_a_bench_test_and_the_report_says_so(real_pumps):
    ran = real_pumps.run()
    assert (ran.code, real_pumps.doses()) == (0, 4)
    assert sum("bench test" in question for question in ran.questions) == 1
    assert "This is a bench test" in report(real_pumps)
    assert "Line juice had no calibration" in report(real_pumps)


def test_a_pipe_that_says_that_somebody_is_there_is_barred(real_pumps):
    assert (real_pumps.run(("bench test", "no")).code, real_pumps.doses()) == (1, 0)


def test_enter_alone_at_a_terminal_is_barred(real_pumps, at_a_terminal):
    ran = real_pumps.run()
    assert (ran.code, real_pumps.doses()) == (1, 0)
    assert "overrule" in ran.questions[-1]


def test_a_bench_test_ends_with_its_launch(real_pumps):
    assert real_pumps.run(("Run 2:", "quit")).code == 1
    real_pumps.open(do="resume", confirmed=True)
    assert ("line juice", "calibrate") in bars(real_pumps)


@pytest.mark.parametrize(
    ("events", "barred"),
    [
        ([], True),
        *(([Calibrated(verdict, "")], True) for verdict in ("failed", "unfinished", "poor")),
        *(([Calibrated(verdict, "")], False) for verdict in ("good", "fair", "unknown")),
        ([Calibrated("good", ""), DriftChecked(2.5)], True),
        ([Calibrated("good", ""), DriftChecked(None)], False),
    ],
)
def test_a_run_waits_for_a_usable_calibration_of_the_tracker(real_rig, events, barred):
    room = ready(real_rig())
    for event in events:
        room.opened.supervisor.record(event)
    assert bars(room) == [("tracker", "calibrate_tracker")] * barred
    overrule(room)
    assert room.perform() is None


def test_each_loss_of_the_tracker_needs_a_reason(real_rig):
    room = ready(real_rig())
    room.do("calibrate")
    for _ in range(2):
        room.opened.supervisor.fail(TRACKER, "Its cable is out.")
        assert "Its cable is out" in room.perform()
        overrule(room)
        assert [offer.usual for offer in Begin.offers(room.opened)] == [True]
        assert room.perform() is None
        room.do("retry", worker=TRACKER)


def test_a_terminal_calibrates_the_tracker_once_the_mouthpiece_is_in(real_rig, at_a_terminal):
    room = real_rig()
    ran = room.run(("tip of juice give", "yes"), ("tip of neutral give", "yes"))
    assert (ran.code, room.doses()) == (0, 4)
    assert ran.said.index("Put the mouthpiece in") < ran.said.index("validation is good")
    assert ran.said.count("validation is good") == 1


def test_a_run_waits_for_a_signal_that_is_only_recorded(real_rig):
    room = ready(real_rig(RIG + 'signals.belt = {source = "serial", mock = true}'))
    assert bars(room) == []
    lost = SignalState("belt", "It is silent.", source="signals")
    room.opened.signals._hear(lost)
    assert bars(room) == [("signal belt", "retry")]
    overrule(room)
    assert room.perform() is None


@pytest.mark.parametrize("simulated", [False, True])
def test_a_slow_adapter_bars_an_input_until_it_is_mended(room, monkeypatch, simulated):
    held_ms = [16]
    if not simulated:
        take_for_hardware(monkeypatch)
    monkeypatch.setattr("controller.preflight.static_checks.latency_ms", lambda _: held_ms[0])
    monkeypatch.setattr("controller.preflight.idle.require_ports", lambda *_: None)
    room.virtual.cables["box"] = room.virtual.cables["mock:scanner"]
    boxes = "scanner.mock = true\nbuttons.mock = true"
    room.rig_file.write_text(RIG.replace(boxes, 'scanner.port = "box"\nbuttons.source = "none"'))
    assert bars(ready(room)) == [("scanner", "set_latency")] * (not simulated)
    held_ms[0] = 1
    room.do("retry", worker="inputs")
    assert bars(room) == []


@pytest.mark.parametrize("simulated", [False, True])
def test_a_screen_without_vsync_bars_a_participants_phase(room, monkeypatch, simulated):
    if not simulated:
        take_for_hardware(monkeypatch)
    opened = ready(room).opened
    real = opened.launch.rig.screen.model_copy(update={"mock": False})
    monkeypatch.setitem(vars(opened.launch.rig), "screen", real)
    opened._follow(
        found := ScreenMeasured(1, real.width_px, real.height_px, 900, 0, source="engine")
    )
    assert "no vsync" in screen.judge(real, found)[0].message
    assert bars(room) == [("screen", "mend_screen")] * (not simulated)
    overrule(room)
    assert bars(room) == []


def test_enter_alone_waits_out_a_scan_that_runs_while_the_mouthpiece_is_still_out(room):
    def scanning():
        room.clock.spawn(lambda: room.hardware.scanner.scan(0.5, 60, 0), "scan")
        return "\n"

    ran = room.run(("Hold the tip of juice", scanning))
    assert (ran.code, room.doses()) == (0, 4)
    assert ran.said.count("still arriving") == 1
