"""The tracker in a visit: calibrated, lost, and slow to give up its files."""

import json
import os
import re
from contextlib import contextmanager

import numpy as np
import pytest

from controller.bus.messages.base import TRACKER
from controller.bus.messages.eye import Calibrated, DriftChecked, Gap, TrackerFault
from controller.bus.messages.visit import ScreenLent
from controller.journal.history import History
from controller.journal.summary import summarise
from controller.rehearsal import faults
from controller.rehearsal.operator import SimulatedOperator
from controller.rehearsal.simulation import prepare_simulation
from controller.runtime.host import VirtualHost
from controller.visit.actions import tracker as eye
from controller.visit.actions.course import Begin
from controller.visit.checks.readiness import readiness
from controller.visit.conduct import conduct
from controller.visit.open_visit import OpenVisit
from devices.clock import sleep
from devices.display.headless import HeadlessDisplay
from devices.sample_file import SampleFile
from devices.tracker.samples import read_samples
from labfiles.errors import Refused


@contextmanager
def visit(out, subject="01"):
    changes = ["runs=2", "trials_per_run=2", "fractals=8", "rig.tracker.rate_hz=250"]
    prepared = prepare_simulation("smoke", subject, out, 0, changes)
    with OpenVisit(prepared, VirtualHost(watched=True)) as session:
        yield session


@pytest.fixture
def session(tmp_path):
    with visit(tmp_path) as session:
        yield session


def strike(session, what):
    session.supervisor.node.send(TRACKER, TrackerFault(what))


def perform(session, then=None, after_s=0):
    SimulatedOperator().prepare(session, session.upcoming()[0])
    session.begin()
    if then:
        sleep(session.clock, after_s)
        then()
    session.await_end()
    sleep(session.clock, 0.5)
    return session.history.attempts[-1]


def told(session, words):
    return any(words in alert.text for alert in session.history.alerts)


def test_a_calibration_borrows_the_screen_and_is_journalled_and_put_in_the_edf(session):
    assert "good" in eye.calibrate_tracker(session)
    attempt, folder = perform(session), session.launch.folder
    events = [e for e in History.read(folder).others if isinstance(e, ScreenLent | Calibrated)]
    assert [getattr(event, "lent", "calibrated") for event in events] == [True, "calibrated", False]
    text = (folder / attempt.start.edf).read_text()
    for message in (f"PAVCTL {attempt.start.edf}", "CALIBRATION good", "TRIALID 2", "!V TRIAL_VAR"):
        assert message in text
    assert (text.count("PULSE"), text.count("TRIAL_RESULT 0")) == (attempt.start.volumes, 2)


@pytest.mark.parametrize("borrow", [eye.calibrate_tracker, eye.check_drift])
def test_the_tasks_window_stays_open_so_that_no_desktop_shows(session, monkeypatch, borrow):
    closed = []
    monkeypatch.setattr(HeadlessDisplay, "close", lambda display: closed.append(display))
    borrow(session)
    assert any(isinstance(event, ScreenLent) for event in session.history.others)
    assert closed == []


def test_the_eye_that_was_calibrated_is_recorded_also_after_a_restart(session):
    strike(session, "right_eye_hidden")
    assert "left eye's validation is good: the error is 0.40°" in eye.calibrate_tracker(session)
    first = perform(session)
    session.host.kill(TRACKER)
    sleep(session.clock, 5)
    session.retry(TRACKER)
    second = perform(session)
    assert (first.recording.eye, second.recording.eye) == ("left", "left")
    assert summarise(second).pupil_coverage > 0.8
    assert "CALIBRATION good" in (session.launch.folder / second.start.edf).read_text()


@pytest.mark.parametrize(
    ("fault", "offset_deg", "good"),
    [("mend", 0.3, True), ("head_moved", 1.6, False), ("eye_closed", None, False)],
)
def test_a_drift_check_is_journalled(session, fault, offset_deg, good):
    strike(session, fault)
    eye.check_drift(session)
    (made,) = (e for e in History.read(session.launch.folder).others if isinstance(e, DriftChecked))
    assert (made.offset_deg, made.good) == (offset_deg, good)
    (found,) = (check for check in readiness(session) if check.message == made.words)
    assert (found.status, found.bars) == ("pass" if good else "warn", False)
    eye.calibrate_tracker(session)
    assert made.words not in [check.message for check in readiness(session)]


def test_stop_ends_a_calibration_and_gives_the_screen_back(session):
    session.clock.spawn(lambda: (sleep(session.clock, 0.2), session.stop("test")), "stop")
    with pytest.raises(Refused, match="STOP ended"):
        eye.calibrate_tracker(session)
    session.reset()
    assert "good" in eye.calibrate_tracker(session)
    assert perform(session).completed


def test_every_attempt_of_similar_ids_has_its_own_legal_edf_name(tmp_path):
    names = []
    for subject in ("LongParticipantName01", "LongParticipantName02"):
        with visit(tmp_path, subject) as session:
            names += [perform(session, session.disarm, 1).start.edf for _ in range(2)]
    assert len(set(names)) == 4
    assert all(re.fullmatch(r"[A-Z0-9_]{1,8}\.EDF", name) for name in names)


@pytest.mark.parametrize("how", ["link", "crash", "hang"])
def test_a_lost_tracker_leaves_a_marked_gap_and_can_be_retried(session, how):
    lose = {
        "link": lambda: strike(session, "link_drop"),
        "crash": lambda: session.host.kill(TRACKER),
        "hang": lambda: session.host.freeze(TRACKER),
    }[how]
    attempt = perform(session, lose, 8)
    (gap,) = (event for event in attempt.others if isinstance(event, Gap))
    assert [dose.outcome for dose in attempt.doses] == ["completed"] * 2
    assert (gap.since - attempt.armed.t, gap.until) == (pytest.approx(7.5, abs=0.6), None)
    assert summarise(attempt).pupil_coverage < 0.45
    assert told(session, "no eye data until it is retried")
    assert eye.outstanding_edfs(session.history) == [attempt.start.edf]
    assert eye.fetch_edfs(session) == []
    assert summarise(perform(session)).pupil_coverage > 0.8


def test_a_hanging_transfer_costs_the_next_run_neither_time_nor_data(session):
    eye.calibrate_tracker(session)  # its result is a transfer too
    strike(session, "transfer_hang")
    first, second = perform(session), perform(session)
    assert second.armed.t - second.start.t <= 2
    assert second.recording.t < second.began.t
    assert eye.outstanding_edfs(session.history) == [first.start.edf]
    assert not (session.launch.folder / first.start.edf).exists()


def test_a_hanging_transfer_times_out(session):
    eye.calibrate_tracker(session)
    strike(session, "transfer_hang")
    edf = perform(session).start.edf
    sleep(session.clock, 70)
    assert told(session, f"{edf} is still on the tracker")
    assert session.supervisor.working(TRACKER)


def test_a_file_that_was_cut_short_is_fetched_after_the_visit(tmp_path, pavctl):
    with visit(tmp_path) as session:
        strike(session, "transfer_cut")
        edf = perform(session).start.edf
        assert eye.fetch_edfs(session) == [edf]
    result = pavctl("eye", "fetch", tmp_path, "--json")
    assert (result.code, json.loads(result.out)["fetched"][0]["edf"]) == (0, edf)
    assert "TRIAL_RESULT" in (session.launch.folder / edf).read_text()
    assert "No EDF outstanding" in pavctl("eye", "fetch", tmp_path).out


def test_no_pupil_for_10_s_is_told_and_never_stored_as_zero(session):
    attempt = perform(session, lambda: strike(session, "eye_closed"), 2)
    (alert,) = attempt.alerts
    assert "No pupil for 10 s" in alert.text
    assert alert.t - attempt.armed.t == pytest.approx(12, abs=0.5)
    pupil = read_samples(session.launch.folder / attempt.recording.samples)["pupil"]
    assert np.isnan(pupil[-1000:]).all()
    assert session.gaze.pupil is None


def test_while_the_tracker_is_down_arming_is_possible_but_not_highlighted(session):
    def arming():
        (offer,) = Begin.offers(session)
        return offer.enabled, offer.usual

    SimulatedOperator().prepare(session, session.upcoming()[0])
    assert arming() == (True, True)
    faults.strike(session, "tracker-lost")
    assert session.supervisor.wait(lambda: not session.supervisor.working(TRACKER), 10)
    assert arming() == (True, False)


def test_samples_are_put_on_the_disk_every_few_seconds(session, monkeypatch):
    def start_sync(file):
        real(file)
        file._syncing.result()  # virtual time does not wait for the disk

    real, synced = SampleFile.start_sync, []
    monkeypatch.setattr(SampleFile, "start_sync", start_sync)
    monkeypatch.setattr(os, "fsync", lambda handle: synced.append(os.fstat(handle)))
    assert conduct(session, SimulatedOperator())
    whole = min(session.launch.folder.glob("eye-*.samples")).stat()
    sizes = [0, *(one.st_size for one in synced if os.path.samestat(one, whole))]
    assert len(sizes) > 3 and sizes[-1] == whole.st_size and max(np.diff(sizes)) < 3 * 250 * 20
