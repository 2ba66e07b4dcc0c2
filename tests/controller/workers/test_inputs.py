"""A keyboard in a visit. Psychtoolbox is replaced by a queue that the test fills."""

import sys
import types

import pytest

from controller.bus.messages.inputs import Press, StrayKey
from controller.rig.settings import make_rig, mock_rig
from controller.runtime.host import VirtualHost
from controller.visit.actions import tracker as eye
from controller.visit.open_visit import OpenVisit
from controller.visit.opening.setup import prepare_visit
from devices.clock import sleep
from paradigms.loading.catalogue import load_protocol
from paradigms.plan.paradigm import Subject


class Keyboard:
    def __init__(self, clock):
        self.clock, self.events, self.wall_ahead_s = clock, [], 1.8e9

    def tap(self, key, ago_s=0.0):
        for pressed in (1, 0):
            stamp = self.wall_clock() - ago_s
            self.events.append({"Time": stamp, "Pressed": pressed, "Keycode": 0, "CookedKey": key})

    def wall_clock(self):
        return self.clock.now() + self.wall_ahead_s

    def flush(self, kind):
        return len(self.events)

    def queue_get_event(self):
        event = self.events.pop(0)
        if event["CookedKey"] == "escape":
            return event | {"Keycode": 27 if sys.platform == "win32" else 10, "CookedKey": 27}, 0
        return event | {"CookedKey": ord(event["CookedKey"])}, 0

    def queue_start(self): ...
    def queue_stop(self): ...


@pytest.fixture
def room(tmp_path, monkeypatch):
    host = VirtualHost()
    keyboard = Keyboard(host.clock)
    library = types.SimpleNamespace(
        GetSecs=keyboard.wall_clock,
        Keyboard=lambda index: keyboard,
        get_keyboard_indices=lambda: ([0], ["A keyboard"], []),
    )
    for name in ("psychtoolbox", "psychtoolbox.hid"):
        monkeypatch.setitem(sys.modules, name, library)
    monkeypatch.setenv("DISPLAY", "unused")
    boxes = {name: {"source": "keyboard"} for name in ("scanner", "buttons")}
    rig = make_rig(mock_rig().model_dump() | boxes, "rig")
    protocol = load_protocol("smoke", {"fractals": 6})
    with OpenVisit(prepare_visit(protocol, Subject("01", 0), tmp_path, rig), host) as session:
        yield session, keyboard


def test_a_key_keeps_its_own_time_when_the_wall_clock_jumps(room):
    session, keyboard = room
    for jump_s in (0, 3600, -7200):
        keyboard.wall_ahead_s += jump_s
        keyboard.tap("5", ago_s=0.25)
        tapped = session.clock.now() - 0.25
        sleep(session.clock, 0.5)
        assert session.last_pulse_at == pytest.approx(tapped, abs=1e-5)


def test_what_the_operator_types_is_not_recorded(room):
    session, keyboard = room
    for key in "pass2word":
        keyboard.tap(key)
    sleep(session.clock, 0.1)
    heard = [event for event in session.history.others if isinstance(event, Press | StrayKey)]
    assert [(type(event), event.button) for event in heard] == [(Press, 2)]


def test_escape_is_stop_except_in_the_trackers_set_up(room):
    session, keyboard = room
    session.clock.spawn(lambda: (sleep(session.clock, 0.5), keyboard.tap("escape")), "operator")
    eye.calibrate_tracker(session)
    sleep(session.clock, 0.1)
    assert not session.gate.state.stopped
    keyboard.tap("escape")
    sleep(session.clock, 1)
    assert "Escape" in session.gate.state.stopped
