"""Signals through the whole controller, and what happens when they are lost."""

import textwrap
from contextlib import ExitStack

import pandas as pd
import pytest

from controller.bus.messages.base import SIGNALS, TRACKER
from controller.bus.messages.eye import TrackerFault
from controller.export.dataset import export
from controller.preflight.idle import probe
from controller.rig.settings import make_rig
from controller.visit.actions.tracker import calibrate_tracker
from devices.cable import Cable
from devices.clock import sleep
from devices.display.headless import HeadlessDisplay
from labfiles.errors import BadInput
from paradigms.loading.catalogue import load_protocol
from testbed.faces import Room

RIG = """
scanner.source = "none"
buttons.source = "none"
screen.mock = true
tracker.mock = true
signals.grip = {mock = true, channel = 2}
"""
HEAD = """
from paradigms.api import *

class Still:
    def __init__(self, traits, rng): pass
    def see(self, scene): return Reaction()
    def taste(self, liquid): return Reaction()

def plan(settings, subject):
"""
WAITS = """
    for number in (1, 2):
        yield Run("run", number)
        yield Trial(1)
        yield Show(Cross(), 1)
        yield Until(Cross(), [Above("Grip", 50), LookAway(0, 0, 3, degrees=True)], 4, event="wait")
"""
NONE = {"scanner": {"source": "none"}, "buttons": {"source": "none"}, "tracker": {"kind": "none"}}


def source(steps):
    body = textwrap.indent(textwrap.dedent(steps), "    ")
    return f"{HEAD}{body}\nPARADIGM = Paradigm('own', Settings, plan, participant=Still)"


@pytest.fixture
def begun(tmp_path):
    with ExitStack() as exits:

        def begin(steps):
            room = exits.enter_context(Room(tmp_path, RIG, source(steps)))
            room.open()
            calibrate_tracker(room.opened)
            room.opened.begin()
            sleep(room.clock, 0.5)
            return room

        yield begin


def barring(room):
    return [(check.device, check.step) for check in room.opened.blockers()]


@pytest.mark.parametrize("lost", ["cable", SIGNALS, TRACKER])
def test_a_lost_signal_ends_on_time_meets_nothing_and_bars_the_next_run(begun, lost):
    room = begun(WAITS)
    if lost == "cable":
        room.virtual.cables["mock:signal grip"].unplug()
    else:
        room.host.kill(lost)
    room.hardware.efforts["grip"].move(room.clock.now(), 0 if lost == TRACKER else 100)
    assert room.opened.await_end(6) and room.opened.history.attempts[0].completed
    (answer,) = room.opened.history.answers[0, 1]
    assert answer.lost and answer.key is None and room.opened.history.alerts
    assert barring(room) == [("tracker" if lost == TRACKER else "signal grip", "retry")]
    (shown,) = room.view()["visit"]["signals"]
    assert shown["samples"] and shown["value"] == (0 if lost == TRACKER else None)
    if lost == "cable":
        room.virtual.cables["mock:signal grip"].mend()
        sleep(room.clock, 1.5)
    else:
        room.opened.retry(lost)
    assert not barring(room)
    room.close()
    export(room.out)
    (events,) = room.out.glob("sub-01/func/*_events.tsv")
    assert pd.read_csv(events, sep="\t").signal_lost.tolist() == [1]


def test_blinks_are_not_looking_away(begun):
    room = begun(WAITS.replace(", 4, ", ", 20, "))
    room.opened.await_end()
    sleep(room.clock, 1)
    (answer,) = room.opened.history.answers[0, 1]
    end = room.opened.history.attempts[0].recording_end
    assert answer.key is None and not answer.lost and end.samples - end.with_pupil > 100


def test_a_failed_calibration_bars_a_run_that_follows_the_gaze(begun):
    room = begun(WAITS)
    room.opened.await_end()
    room.opened.supervisor.node.send(TRACKER, TrackerFault("eye_closed"))
    calibrate_tracker(room.opened)
    (blocker,) = room.opened.blockers()
    assert (blocker.step, blocker.key) == ("calibrate_tracker", None)


def test_a_gauge_follows_each_frame_empties_when_stale_and_delays_nothing(begun, monkeypatch):
    frames, refresh = [], HeadlessDisplay.refresh

    def noted(display):
        frames.append((shown_at := refresh(display), display.levels.get("grip")))
        return shown_at

    monkeypatch.setattr(HeadlessDisplay, "refresh", noted)
    room = begun("""
        yield Run("run", 1)
        yield Show(Gauge("grip", 0, 100), 3, event="bar")
        yield Show(Cross(), 1, event="after")
    """)
    effort, (sensor,) = room.hardware.efforts["grip"], room.hardware.sensors
    effort.move(began := room.clock.now(), 90)
    sleep(room.clock, 1)
    sensor.silent_until = began + 1.5
    room.opened.await_end()
    rising = [(t, level) for t, level in frames if began + 0.03 < t < began + 0.3]
    assert len(rising) >= 16
    assert all(0 < effort.at(t) - level * 0.97 < 9 for t, level in rising)  # 9 is 30 ms of the rise
    (emptied,) = (t for t, level in frames if level is None)
    assert emptied - began == pytest.approx(1.26, abs=0.03)
    bar, after, _ = room.opened.history.attempts[0].flips[:3]
    assert after.t - bar.t == pytest.approx(3, abs=0.017) and not after.late


def test_a_damaged_file_of_samples_is_named(begun):
    room = begun(WAITS)
    room.opened.await_end()
    room.close()
    (path,) = room.out.glob("sourcedata/sub-01/signal-grip-*")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(BadInput, match=rf"{path.name} is damaged: it holds"):
        export(room.out)


@pytest.mark.parametrize(
    ("step", "words"),
    [('yield Until(Cross(), [Above("grip", 1)], None)', "Give it a timeout_s"),
     ("yield Until(Cross(), [], 1)", "holds no conditions"),
     ("yield Until(Cross(), LookAt(0, 0, -1), 1)", "can never be met"),
     ('yield Measure(Cross(), "gaze", 1)', "has no level"),
     ('yield Phase("a"); yield Until(Cross(), LookAt(0, 0, 1), 1)', "only in a run"),
     ('if not (yield Until(Cross(), LookAt(0, 0, 1), 1)).key: yield Stimulate("shock")',
      "a lost signal would trigger shock"),
     ('if (yield Until(Cross(), LookAt(0, 0, 1), 1)).key and '
      'not (yield Until(Cross(), LookAt(1, 0, 0.1), 1)).key: yield Stimulate("shock")',
      "a lost signal would trigger shock, which someone who meets condition 1"),
     ('if not (yield Measure(Cross(), "grip", 1)).peak > 500: yield Stimulate("shock")',
      "a lost signal would trigger shock, which someone whose signal is very high"),
     ("yield Until(Cross(), LookAway(960, 540, 100), 1)", "far off the screen"),
     ('yield Show(Cross(), 1, "cue", continues=True)', "no event to continue"),
     ('yield Show(Cross(), 1, "cue"); yield Show(Cross(), 1, continues=True, hold_marker=True)',
      "its event's first screen"),
     ('yield Ready("juice"); yield Deliver("juice", 0.5)', "has no volume")],
)  # fmt: skip
def test_slips_are_refused_on_paper(tmp_path, step, words):
    (path := tmp_path / "own.py").write_text(source(f'yield Run("r"); yield Trial(1)\n{step}'))
    with pytest.raises(BadInput, match=words):
        load_protocol(str(path), {})


@pytest.mark.parametrize(
    ("signals", "words"),
    [({"grip": {}}, "give its port"), ({"gaze": {"port": "COM3"}}, "has its own gaze"),
     ({"a": {"port": "COM3"}, "b": {"port": "com3"}}, "its own channel"),
     ({"grip": {"port": "com 7"}}, "have one port")],
)  # fmt: skip
def test_a_rig_whose_signals_clash_is_refused(signals, words):
    with pytest.raises(BadInput, match=words):
        make_rig(NONE | {"signals": signals, "markers": {"kind": "xid", "port": "COM7"}}, "rig")


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [(b"1,7\r\n", "pass", "50 samples a second, from 7 to 7"), (b"", "fail", "no samples"),
     (b"1\r\n", "fail", "no channel 2"), (b"\xfe\x80\n", "fail", "not numbers")],
)  # fmt: skip
def test_preflight_tells_what_a_port_sends(clock, line, status, words):
    cable = Cable(clock, "COM8")

    def send():
        while True:
            cable.device.write(line)
            sleep(clock, 0.02)

    clock.spawn(send, "sensor")
    tables = {"screen": {"mock": True}, "signals": {"grip": {"port": "COM8", "channel": 2}}}
    (check,) = probe(clock, make_rig(NONE | tables, "rig"), {}, lambda *_: cable.plug())
    assert (check.device, check.status) == ("signal grip", status) and words in check.message
