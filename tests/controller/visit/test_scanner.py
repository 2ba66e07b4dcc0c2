"""What a scanner does to a visit, through the real drivers and workers."""

import re
from contextlib import contextmanager

import pytest

from controller.bus.messages.base import ENGINE
from controller.bus.messages.doses import Intent
from controller.bus.messages.inputs import StrayKey
from controller.export.dataset import export
from controller.journal.summary import pulse_problems, summarise
from controller.rehearsal.operator import SimulatedOperator
from controller.rehearsal.simulation import prepare_simulation
from controller.runtime.host import VirtualHost
from controller.visit.open_visit import OpenVisit
from devices.clock import sleep
from labfiles.errors import Refused
from labfiles.layout import report_path

TR, VOLUMES = 0.6, 27


@contextmanager
def visit(out, *changes):
    usual = ["trials_per_run=2", "fractals=6", "rig.tracker.kind=none", "mock.start_button=true"]
    prepared = prepare_simulation("smoke", "01", out, 0, [*usual, *changes])
    with OpenVisit(prepared, VirtualHost()) as session:
        SimulatedOperator().prepare(session, session.upcoming()[0])
        yield session


@pytest.fixture
def session(tmp_path):
    with visit(tmp_path) as session:
        yield session


def scanner(session):
    return session.host.room.hardware.scanner


def scan(session, tr_s=TR, volumes=VOLUMES, dummy_s=1.0, tampered=None):
    """Arm, and scan. `tampered` gives, by pulse number, the delays at which it is sent."""
    session.begin()
    numbers = iter(range(1, volumes + 1))
    scanner(session).tamper = lambda due: (tampered or {}).get(next(numbers), (0,))
    session.clock.spawn(lambda: scanner(session).scan(tr_s, volumes, dummy_s), "scan")
    session.await_end()
    return session.history.attempts[-1]


def strokes(session):
    return sum(pump.motor.starts for pump in session.host.room.hardware.pumps.values())


def test_a_field_map_starts_nothing_and_arming_waits_for_a_quiet_line(session):
    session.clock.spawn(lambda: scanner(session).scan(0.5, 20), "field map")
    sleep(session.clock, 5)
    with pytest.raises(Refused, match="still arriving"):
        session.begin()
    assert (session.state, session.history.attempts) == ("WAITING", [])
    sleep(session.clock, 8)
    assert summarise(scan(session)).volumes_received == VOLUMES


def test_pulses_during_ratings_change_no_answer(tmp_path):
    def ratings(out, pulses):
        with visit(out, "ratings=true") as session:
            session.clock.spawn(lambda: scanner(session).scan(0.5, pulses), "field map")
            session.begin()
            session.await_end()
            return {at: [a.key for a in given] for at, given in session.history.answers.items()}

    assert ratings(tmp_path / "a", 200) == ratings(tmp_path / "b", 0) != {}


def test_time_starts_at_the_first_stored_volume_however_long_the_wait(tmp_path):
    with visit(tmp_path, "rig.scanner.skip_pulses=3") as session:
        attempt = scan(session, volumes=VOLUMES + 3, dummy_s=330)
        assert attempt.timebase().zero == pytest.approx(scanner(session).sent[3], abs=0.002)
    assert (attempt.completed, pulse_problems(attempt)) == (True, [])


def test_pulses_are_stamped_on_arrival_while_drawing_stalls(session):
    def stall():
        sleep(session.clock, 5.2)
        session.clock.freeze(session.host.groups[ENGINE], session.clock.now() + 1.3)

    sleep(session.clock, 3)
    session.clock.spawn(stall, "stall")
    attempt = scan(session, dummy_s=4.9)
    assert attempt.pulses == pytest.approx(scanner(session).sent, abs=0.001)
    assert len(attempt.pulses) == VOLUMES


def test_a_late_frame_is_logged_against_its_trial(session):
    def stall():
        session.supervisor.wait(
            lambda: session.history.current and session.history.current.trial == 2
        )
        session.clock.freeze(session.host.groups[ENGINE], session.clock.now() + 0.7)

    session.clock.spawn(stall, "stall")
    late = [flip for flip in scan(session).flips if flip.late]
    assert [(flip.trial, flip.event) for flip in late] == [(2, "csd")]


def test_a_lost_pulse_and_a_bounce_only_warn(session):
    attempt = scan(session, tampered={12: (), 15: (0, 0.003)})
    run = summarise(attempt)
    assert (run.volumes_missed, run.extra_pulses, run.time_zero_certain) == ([12], 1, True)
    assert (run.doses, run.worst_onset_error_ms < 17) == ({"completed": 2}, True)
    assert "volume 12" in attempt.alerts[0].text


def test_a_lost_first_pulse_shows_in_the_final_count(session):
    attempt = scan(session, tampered={1: ()})
    assert summarise(attempt).time_zero_certain is False
    assert "Time zero is uncertain" in pulse_problems(attempt)[0]


@pytest.mark.parametrize("interval_s", [0.02, 0.3, 0.62, 0.8, 1.2, 2.0])
def test_another_interval_ends_the_run_before_the_first_dose(session, interval_s):
    attempt = scan(session, tr_s=interval_s, volumes=500)
    named_s = float(re.search(r"every ([\d.]+) s", attempt.end.problem)[1])
    assert named_s == pytest.approx(interval_s, abs=0.002)
    assert strokes(session) == 0


def test_a_typed_5_before_the_scan_ends_the_run_before_the_first_dose(session):
    session.clock.spawn(
        lambda: (sleep(session.clock, 3), session.host.room.hardware.button_box.write(b"5")), "5"
    )
    assert "stray pulse" in scan(session, dummy_s=1.8).end.problem
    assert strokes(session) == 0


def test_dosing_ends_when_the_scanner_stops(session):
    assert "stopped after volume 12" in scan(session, volumes=12).end.problem
    assert strokes(session) == 1


def test_drift_moves_no_onset_and_is_reported(tmp_path):
    with visit(tmp_path, "mock.drift_ppm=1000", "mock.jitter_ms=0") as session:
        run = summarise(scan(session))
    assert run.drift_ppm == pytest.approx(1000, abs=30)
    assert run.worst_onset_error_ms < 1000 / 60


@pytest.mark.parametrize("model", ["lp-400", "3g"])
def test_a_cedrus_box_gives_pulses(tmp_path, model):
    box = ["rig.scanner.source=xid", "rig.buttons.source=xid", f"rig.scanner.model={model}"]
    with visit(tmp_path, *box) as session:
        assert summarise(scan(session)).volumes_received == VOLUMES


def test_a_box_in_a_streaming_mode_is_told_once_and_does_not_flood_the_journal(session):
    session.host.room.hardware.button_box.write(b"\0" * 800)
    sleep(session.clock, 1)
    assert ["mode and baud" in alert.text for alert in session.history.alerts] == [True]
    assert sum(isinstance(event, StrayKey) for event in session.history.others) == 20


def test_a_run_ends_if_the_computer_slept_and_a_waiting_dose_is_not_given(session):
    def sleep_just_before_a_dose(event):
        def suspend():
            session.clock.sleep_until(event.due - 0.001)
            session.clock.suspend(15 * TR)  # so the pulses fall on their grid again

        if isinstance(event, Intent) and event.trial:
            session.clock.spawn(suspend, "lid")

    before = strokes(session)
    session.supervisor.listeners.append(sleep_just_before_a_dose)
    assert "slept for 9.0 s" in scan(session).end.problem
    assert strokes(session) == before


def test_a_sleep_between_runs_costs_nothing(session):
    session.clock.suspend(600)
    attempt = scan(session)
    assert attempt.ran_to_end and {dose.outcome for dose in attempt.doses} == {"completed"}


def test_a_kept_run_whose_pulses_fall_short_is_in_doubt(tmp_path):
    def stop_in_the_lead_out():
        attempts = session.history.attempts
        session.supervisor.wait(lambda: attempts and attempts[-1].train)
        session.supervisor.wait(lambda: len(attempts[-1].pulses) == VOLUMES - 3)
        session.stop("the test")

    with visit(tmp_path) as session:
        session.clock.spawn(stop_in_the_lead_out, "operator")
        attempt = scan(session, tampered={1: ()})
        session.begin("keep")
    assert attempt.kept and summarise(attempt).time_zero_certain is False
    assert "Time zero is uncertain" in pulse_problems(attempt)[-1]
    export(tmp_path)
    assert "Time zero is uncertain" in report_path(tmp_path, "01").read_text("utf-8")
