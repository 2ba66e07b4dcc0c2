"""The engine's use of the screen, in simulated visits."""

from contextlib import contextmanager
from itertools import pairwise

import pytest

from controller.bus.messages.screen import ScreenMeasured
from controller.rehearsal.operator import SimulatedOperator
from controller.rehearsal.simulation import prepare_simulation
from controller.runtime.host import VirtualHost
from controller.visit.actions import tracker as eye
from controller.visit.open_visit import OpenVisit
from devices.clock import sleep
from devices.display.headless import HeadlessDisplay
from devices.display.monitor import SimulatedMonitor
from devices.display.screen import Findings


@contextmanager
def visit(out, *changes):
    changes = ["runs=1", "trials_per_run=2", "fractals=8", "rig.tracker.rate_hz=250", *changes]
    with OpenVisit(prepare_simulation("smoke", "01", out, 0, changes), VirtualHost()) as session:
        yield session


def perform(session):
    SimulatedOperator().prepare(session, session.upcoming()[0])
    session.begin()
    session.await_end()
    return session.history.attempts[-1]


@pytest.mark.parametrize("queue", [1, 2])
def test_swaps_that_return_early_cost_no_frame_and_no_onset(tmp_path, monkeypatch, queue):
    appeared, swap, flip = {}, SimulatedMonitor.swap, HeadlessDisplay.flip
    swapped = []

    def watched_flip(display):
        swapped.clear()
        stamp = flip(display)
        appeared[stamp] = swapped[0]
        return stamp

    monkeypatch.setattr(SimulatedMonitor, "swap", lambda m: (swap(m), swapped.append(m.shown_at)))
    monkeypatch.setattr(HeadlessDisplay, "flip", watched_flip)
    changes = [f"mock.queued_swaps={queue}", "rig.tracker.kind=none"]
    launch = prepare_simulation("preconditioning", "01", tmp_path, 0, changes)
    with OpenVisit(launch, VirtualHost()) as session:
        faces = []
        while not faces:
            flips = perform(session).flips
            faces = [pair for pair in pairwise(flips) if pair[0].duration_s == pytest.approx(0.25)]
    assert len(faces) > 100
    assert {round(60 * (appeared[b.t] - appeared[a.t])) for a, b in faces} == {15}
    assert list(appeared) == pytest.approx(list(appeared.values()), abs=1e-6)


def test_the_window_stays_open_under_the_trackers_and_its_escape_is_not_stop(tmp_path, monkeypatch):
    keys, closed = [], []
    monkeypatch.setattr(HeadlessDisplay, "poll_s", 0.3)
    monkeypatch.setattr(HeadlessDisplay, "stop_pressed", lambda _: bool(keys and keys.pop()))
    monkeypatch.setattr(HeadlessDisplay, "close", lambda display: closed.append(display))
    with visit(tmp_path) as session:
        for after_s in (0.1, 0.999):
            session.clock.spawn(lambda s=after_s: (sleep(session.clock, s), keys.append(1)), "key")
        eye.calibrate_tracker(session)
        sleep(session.clock, 1)
        assert (closed, keys, session.gate.state.stopped) == ([], [], None)
        keys.append(1)
        sleep(session.clock, 1)
        assert session.gate.state.stopped


def test_a_window_that_has_moved_is_journalled_and_told_before_a_phase(tmp_path, monkeypatch):
    def recheck(display):
        display.findings = Findings(1, 1280, 720, 60, 0, None)

    monkeypatch.setattr(HeadlessDisplay, "findings", Findings(2, 1280, 720, 60, 1, 0))
    monkeypatch.setattr(HeadlessDisplay, "recheck", recheck)
    with visit(tmp_path) as session:
        attempt = perform(session)
    assert [e.landed_on for e in attempt.others if isinstance(e, ScreenMeasured)] == [0]
    assert ["has moved" in alert.text for alert in attempt.alerts] == [True, False]
