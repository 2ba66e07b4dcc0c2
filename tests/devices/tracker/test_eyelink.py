"""The real pylink is only ever used in dummy mode, which contacts nothing."""

import inspect
import os
import re
import subprocess
import sys
import types

import numpy as np
import pytest

from devices.clock import sleep
from devices.display.screen import Screen
from devices.errors import DeviceError
from devices.tracker import configuration, eyelink, standin
from devices.tracker.eye import Eye
from devices.tracker.eyelink import EyeLink, load_pylink
from devices.tracker.settings import Tracker

DUMMY = Tracker(mock=True)  # no address, so the driver calls EyeLink(None)


@pytest.fixture
def stand_in(clock, tmp_path):
    return standin.Pylink(clock, Eye(Screen(), 0), tmp_path / "host")


@pytest.fixture
def tracker(clock, stand_in):
    return EyeLink(clock, stand_in, DUMMY, Screen())


def public(kind):
    return {name for name in vars(kind) if re.match("[a-z]+[A-Z]|close$", name)}


def test_the_driver_runs_against_the_real_module(clock, tmp_path):
    tracker = EyeLink(clock, pytest.importorskip("pylink"), DUMMY, Screen())
    tracker.start("P1234567.EDF")
    tracker.mark("TRIALID 1 é\n" + "x" * 500, clock.now() - 0.01)
    assert tracker.sync()[0] == clock.now()
    assert len(tracker.drain()) == len(tracker.stop()) == 0
    with pytest.raises(DeviceError, match="did not arrive whole"):  # a dummy writes no file
        tracker.fetch("P1234567.EDF", tmp_path / "P1234567.EDF")
    with pytest.raises(DeviceError, match="start recording"):
        tracker.start("TOOLONGNAME.EDF")
    tracker.close()


def test_the_stand_in_keeps_to_the_real_module(stand_in, tmp_path):
    pylink = pytest.importorskip("pylink")
    for name in filter(str.isupper, vars(standin.Pylink)):
        assert getattr(standin.Pylink, name) == getattr(pylink, name)
    assert public(standin.Sample) <= set(dir(pylink.Sample)) | set(dir(pylink.tracker.SampleData))
    assert public(standin.Link) <= set(dir(pylink.EyeLink))
    source = inspect.getsource(eyelink) + inspect.getsource(configuration)
    assert set(re.findall(r"\b_?link\.(\w+)\(", source)) <= public(standin.Link)
    # Most of the real calls have no signature to inspect, so each is made with the stand-in's.
    real, ours = pylink.EyeLink(None), stand_in.EyeLink(None)
    for name in sorted(
        public(standin.Link) - {"doTrackerSetup", "doDriftCorrect", "close"},
        key="receiveDataFile".__eq__,
    ):
        parameters = inspect.signature(getattr(ours, name)).parameters.values()
        arguments = [1 if p.annotation is int else "A.EDF" for p in parameters]
        if name == "receiveDataFile":
            arguments[1] = str(tmp_path / "A.EDF")
        answer, expected = getattr(real, name)(*arguments), getattr(ours, name)(*arguments)
        if answer is not None and expected is not None and name != "getFloatData":
            assert isinstance(answer, str) == isinstance(expected, str), name
        if arguments:
            with pytest.raises(TypeError):
                getattr(real, name)()
    real.close()


CALIBRATE = """
import itertools, numpy, pylink
from devices.clock import RealClock
from devices.display.screen import Screen
from devices.tracker import eyelink, graphics
from devices.tracker.settings import Tracker

screen = Screen(fullscreen=False, width_px=640, height_px=480, mirror=True)
dummy = Tracker.model_construct(address="")  # real graphics, and EyeLink(None)
opened = pylink.openGraphicsEx

def look_then_leave(drawing):
    window, flip = drawing._display, drawing._display.flip
    drawing.setup_cal_display()
    drawing.clear_cal_display()
    window.flip = lambda *_, **__: None
    drawing.draw_cal_target(100, 240)
    window.flip = flip
    row = numpy.asarray(window.getMovieFrame("back").convert("L"))[240]
    print("TARGET", round(numpy.flatnonzero(row > 200).mean()))
    keys = itertools.cycle([[], [], [], [pylink.KeyInput(pylink.ESC_KEY, 0)]])
    drawing.get_input_key = lambda: next(keys)
    opened(drawing)

pylink.openGraphicsEx = look_then_leave
tracker = eyelink.EyeLink(RealClock(), pylink, dummy, screen)
print("RESULT", tracker.calibrate()[0], flush=True)
print("DRIFT", tracker.check_drift())
"""


def test_set_up_opens_on_the_real_graphics_and_is_mirrored_like_the_stimuli(xvfb):
    for module in ("pylink", "psychopy"):
        pytest.importorskip(module)
    environment = os.environ | {"DISPLAY": xvfb}
    command = [sys.executable, "-c", CALIBRATE]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=90)
    assert "RESULT unfinished" in done.stdout, done.stderr
    assert "DRIFT None" in done.stdout, done.stderr
    assert int(re.search(r"TARGET (\d+)", done.stdout)[1]) == pytest.approx(640 - 100, abs=2)


@pytest.mark.parametrize(
    ("module", "remedy"),
    [
        (None, r'not installed.*pip install "\.\[eyelink\]"'),
        (types.ModuleType("pylink"), "uninstall"),
    ],
)
def test_a_missing_or_wrong_pylink_gives_its_remedy(monkeypatch, module, remedy):
    monkeypatch.setitem(sys.modules, "pylink", module)
    with pytest.raises(DeviceError, match=remedy):
        load_pylink()


def test_every_sample_arrives_once_and_a_blink_is_nan(clock, tracker):
    tracker.start("A.EDF")
    parts = []
    for _ in range(100):
        sleep(clock, 0.1)
        parts.append(tracker.drain())
    samples = np.concatenate([*parts, tracker.stop()])
    assert set(np.diff(samples["tracker_ms"])) == {2}
    assert 0 < np.isnan(samples["pupil"]).mean() < 0.2
    assert np.nanmin(samples["pupil"]) > 0
    assert np.nanmin(samples["x"]) > 0


def test_messages_are_short_ascii_and_never_start_with_a_number_by_accident(
    clock, tracker, tmp_path
):
    tracker.start("A.EDF")
    for text, age_s in (("PULSE", 0), ("PULSE", 0.004), ("12 juices", 0), ("é\n" + "x" * 200, 0)):
        tracker.mark(text, clock.now() - age_s)
    tracker.stop()
    tracker.fetch("A.EDF", tmp_path / "A.EDF")
    messages = [line.split(" ", 1)[1] for line in (tmp_path / "A.EDF").read_text().splitlines()]
    assert messages[-4:] == ["PULSE", "4 PULSE", "0 12 juices", "0 ??" + "x" * 118]


def test_a_transfer_that_is_cut_short_leaves_no_file(tracker, stand_in, tmp_path):
    tracker.start("A.EDF")
    tracker.stop()
    stand_in.faults = {"transfer_cut"}
    with pytest.raises(DeviceError, match="did not arrive whole"):
        tracker.fetch("A.EDF", tmp_path / "A.EDF")
    assert not list(tmp_path.glob("*.EDF"))


@pytest.mark.parametrize("late_s", [0.3, 5])
def test_a_slow_start_is_not_taken_for_a_lost_link(clock, stand_in, tracker, late_s):
    stand_in.block_start_s = late_s
    tracker.start("P1234567.EDF")
    sleep(clock, 0.5)
    assert len(tracker.drain()) > 0
