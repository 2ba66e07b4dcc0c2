"""The tracker's settings, calibration and drift check, against a host that acts like a real one."""

from pathlib import Path

import pytest
from pydantic import ValidationError

from devices.clock import sleep
from devices.display.screen import Screen
from devices.errors import DeviceError
from devices.tracker import standin
from devices.tracker.eye import Eye
from devices.tracker.eyelink import EyeLink
from devices.tracker.results import read_calibration
from devices.tracker.settings import Tracker


@pytest.fixture
def host(clock, tmp_path):
    return standin.Pylink(clock, Eye(Screen(), 0), tmp_path / "host")


@pytest.fixture
def connect(clock, host):
    return lambda **settings: EyeLink(clock, host, Tracker(mock=True, **settings), Screen())


@pytest.mark.parametrize(
    ("errors_deg", "verdict"),
    [((0.4, 0.7), "good"), ((0.9, 1.8), "fair"), ((2.1, 4.0), "poor"), (None, "good")],
)
def test_the_verdict_and_error_are_the_hosts_own(host, connect, errors_deg, verdict):
    host.operator.validation_deg = errors_deg
    tracker = connect()
    assert tracker.calibrate()[0] == verdict
    found = tracker.calibration
    assert (found.error_deg, found.max_error_deg) == (errors_deg or (None, None))


@pytest.mark.parametrize("faults", [{"eye_closed"}, {"eye_closed", "transfer_cut"}])
def test_a_failed_calibration_is_failed(host, connect, faults):
    host.faults = faults
    assert connect().calibrate()[0] == "failed"


def test_a_validation_whose_record_does_not_arrive_is_not_called_good(host, connect):
    host.faults = {"transfer_cut"}
    assert connect().calibrate() == ("unknown", "validation_result: 0.12 2.00 -1.00")


def test_a_set_up_in_which_nothing_was_done_does_not_inherit_a_verdict(host, connect):
    tracker = connect()
    tracker.calibrate()
    host.operator.calibrates = False
    assert tracker.calibrate() == ("unfinished", "")


def test_the_eye_and_rate_that_the_operator_calibrated_are_recorded(clock, host, connect):
    host.operator.changes = {
        "active_eye": "LEFT", "sample_rate": "250", "pupil_size_diameter": "NO",
    }  # fmt: skip
    tracker = connect(eye="right")
    tracker.calibrate()
    tracker.start("A.EDF")
    sleep(clock, 0.9)
    assert (host.settings["active_eye"], host.calibrated) == ("LEFT", True)
    assert len(tracker.drain()) == pytest.approx(250, abs=2)
    assert (tracker.calibration.eye, tracker.eye, tracker.rate_hz) == ("left", "left", 250)
    assert host.settings["pupil_size_diameter"] == "YES"


def test_of_two_eyes_the_rigs_is_recorded(host, connect):
    host.operator.changes = {"binocular_enabled": "YES"}
    tracker = connect(eye="left")
    tracker.calibrate()
    tracker.start("A.EDF")
    assert (tracker.calibration.eye, tracker.eye) == ("left", "left")


def test_an_eye_that_the_last_user_locked_is_changed(host, connect):
    connect(eye="right")
    assert (host.settings["active_eye"], host.settings["lock_active_eye"]) == ("RIGHT", "NO")


def test_connecting_again_keeps_the_calibration(host, connect):
    connect().calibrate()
    connect()
    assert host.calibrated


def test_the_host_is_told_the_screens_size_and_distance_in_mm(host, connect):
    connect()
    assert host.settings.get("screen_phys_coords") == "-320.0, 180.0, 320.0, -180.0"
    assert host.settings["screen_distance"] == "1000"


def test_a_rate_that_the_host_did_not_take_is_refused(host, connect):
    host.rates_hz = ("250", "500", "1000")
    with pytest.raises(DeviceError, match="cannot sample at 2000 Hz"):
        connect(rate_hz=2000)


@pytest.mark.parametrize(
    ("area", "sent"), [([0.6, 0.5], "0.6 0.5"), (0.5, "0.5 0.5"), (None, None)]
)
def test_the_targets_keep_to_the_area(host, connect, area, sent):
    connect(calibration_area=area)
    assert host.settings.get("calibration_area_proportion") == sent
    assert host.settings.get("validation_area_proportion") == sent


def test_the_labs_commands_come_last_and_outlast_a_set_up(host, connect):
    connect(commands=["heuristic_filter = 0 0", " elcl_tt_power = 2 "]).calibrate()
    assert (host.settings["heuristic_filter"], host.settings["elcl_tt_power"]) == ("0 0", "2")


def test_a_refused_command_of_the_labs_is_named(host, connect):
    host.unknown_commands = {"elcl_power"}
    with pytest.raises(DeviceError, match="elcl_power = 2") as refusal:
        connect(commands=["elcl_power = 2"])
    assert "tracker.commands" in refusal.value.remedy


def test_a_host_that_lacks_one_of_our_settings_is_still_used(host, connect):
    host.unknown_commands = {"driftcorrect_cr_disable"}
    assert connect().refused == ["driftcorrect_cr_disable = AUTO"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"commands": ["Sample_Rate 250"]}, "tracker.rate_hz"),
        ({"commands": ["pupil_size_diameter=NO"]}, "pavctl depends on"),
        ({"commands": ["a = 1\nb = 2"]}, "one line"),
        ({"commands": [" "]}, "one line"),
        ({"calibration_area": [60, 50]}, "less than or equal to 1"),
    ],
)
def test_settings_that_would_spoil_the_data_are_refused(settings, words):
    with pytest.raises(ValidationError, match=words):
        Tracker(mock=True, **settings)


@pytest.mark.parametrize("drift_deg", [0.3, 1.4, None])
def test_a_drift_check_gives_the_offset_and_keeps_the_calibration(host, connect, drift_deg):
    host.operator.drift_deg = drift_deg
    tracker = connect()
    tracker.calibrate()
    assert tracker.check_drift() == drift_deg
    assert host.calibrated


def test_a_link_that_is_lost_in_a_drift_check_is_not_taken_for_escape(clock, host, connect):
    tracker = connect()
    clock.spawn(lambda: (sleep(clock, 0.5), host.faults.add("link_drop")), "cable")
    with pytest.raises(DeviceError, match="check for drift"):
        tracker.check_drift()


def test_only_what_follows_the_last_calibration_of_an_eye_counts():
    record = (
        b"\x07!CAL CALIBRATION HV5 R RIGHT   GOOD \n\0"
        b"!CAL VALIDATION HV5 R RIGHT POOR ERROR 2.20 avg. 5.10 max  OFFSET 1.90 deg. 1,1 pix.\0"
        b"!CAL CALIBRATION HV5 L LEFT    GOOD \n\0\xff"
        b"!CAL VALIDATION L ABORTED\0"
    )
    found = read_calibration(record, "", "right")
    assert (found.verdict, found.eye, found.error_deg) == ("good", "left", None)


@pytest.mark.parametrize(
    ("name", "eye", "validated"),
    [("test_raw.edf", "left", True), ("test_raw_binocular.edf", "right", False)],
)
def test_real_files_give_their_calibration(name, eye, validated):
    folder = Path(pytest.importorskip("eyelinkio").__file__).parent / "tests" / "data"
    found = read_calibration((folder / name).read_bytes(), "", "right")
    assert (found.verdict, found.eye) == ("good", eye)
    assert 0 < found.error_deg < found.max_error_deg < 1 if validated else found.error_deg is None
