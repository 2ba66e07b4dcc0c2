"""One trigger, several pulses per volume, and a scan that the computer starts."""

import json
from contextlib import contextmanager

import pytest
from pytest import approx

from controller.bus.messages.base import ENGINE, INPUTS, PUMPS
from controller.bus.messages.stop import Stop
from controller.bus.messages.visit import Armed
from controller.journal.summary import pulse_problems, summarise
from controller.rehearsal.operator import SimulatedOperator
from controller.rehearsal.simulation import prepare_simulation
from controller.runtime.host import VirtualHost
from controller.visit.checks.readiness import readiness
from controller.visit.open_visit import OpenVisit
from controller.visit.series import scanned
from devices.clock import sleep
from devices.scanner.kinds import ScanKind
from testbed.faces import RIG, Room

TR, VOLUMES = 0.6, 27
SHORT = ["trials_per_run=2", "fractals=6", "rig.tracker.kind=none"]
FIRST = ["rig.scanner.pulses=first"]
SLICES = ["rig.scanner.pulses_per_volume=6"]
STARTED = ["rig.scanner.start.send=go", "rig.scanner.start.delay_s=4"]
SILENT = [*STARTED, "rig.scanner.source=none", "rig.scanner.start.port=starter"]


@contextmanager
def visit(out, changes):
    prepared = prepare_simulation("smoke", "01", out, 0, [*SHORT, *changes])
    with OpenVisit(prepared, VirtualHost()) as session:
        SimulatedOperator().prepare(session, session.upcoming()[0])
        sleep(session.clock, 3)
        yield session, session.host.room.hardware


def perform(session):
    session.begin()
    session.await_end()
    return session.history.attempts[-1]


def strokes(hardware):
    return sum(pump.motor.starts for pump in hardware.pumps.values())


@pytest.mark.parametrize(
    ("changes", "zero_from", "drift_corrected"),
    [
        (FIRST, "the scanner's one trigger", False),
        (SLICES, "the first of each volume's 6 pulses", True),
        (SILENT, "the computer's command to start the scan, plus 4 s", False),
    ],
)
def test_smoke_completes_and_the_export_says_how_time_was_kept(
    pavctl, tmp_path, changes, zero_from, drift_corrected
):
    sets = [word for change in (*SHORT, *changes) for word in ("--set", change)]
    result = pavctl("simulate", "smoke", "--subject", "01", "--out", tmp_path, "--json", *sets)
    assert (result.code, json.loads(result.out)["complete"]) == (0, True)
    sidecar = json.loads(next(tmp_path.glob("sub-01/func/*run-1_events.json")).read_text())
    assert (sidecar["TimeZeroFrom"], sidecar["DriftCorrected"]) == (zero_from, drift_corrected)
    assert (sidecar["RepetitionTime"], sidecar["TimeZero"]) == (TR, "The first stored volume")
    assert bool(list(tmp_path.glob("sub-01/func/*trigger*"))) == drift_corrected
    report = next(tmp_path.glob("derivatives/**/*sub-01*.html")).read_text()
    assert ("without correction for its drift" in report) != drift_corrected
    assert ("corrected a clock drift" in report) == drift_corrected


@pytest.mark.parametrize(
    ("changes", "after_s"),
    [
        ([*FIRST, "rig.scanner.skip_pulses=3"], 3 * TR),
        ([*SLICES, "rig.scanner.skip_pulses=12"], 2 * TR),
        (STARTED, 0),
        ([*STARTED, *FIRST], 0),
    ],
)
def test_time_zero_is_the_first_stored_volume(tmp_path, changes, after_s):
    with visit(tmp_path, changes) as (session, hardware):
        attempt = perform(session)
        assert attempt.timebase().zero == approx(hardware.scanner.sent[0] + after_s, abs=0.002)
    assert (summarise(attempt).doses, pulse_problems(attempt)) == ({"completed": 2}, [])
    assert not attempt.alerts


def test_without_pulses_time_zero_is_the_delay_after_the_one_command(tmp_path):
    with visit(tmp_path, SILENT) as (session, hardware):
        (limit,) = (check for check in readiness(session) if "Drift is not" in check.message)
        assert (limit.status, limit.bars, "never starts" in limit.message) == ("warn", False, True)
        attempt = perform(session)
        assert hardware.start_input.fired == [approx(attempt.timebase().zero - 4, abs=0.002)]
    run = summarise(attempt)
    assert (run.problem, run.drift_ppm, run.time_zero_certain) == (None, None, None)
    assert run.worst_onset_error_ms < 17


def test_a_second_trigger_warns_once_and_puts_time_zero_in_doubt(tmp_path):
    with visit(tmp_path, FIRST) as (session, hardware):
        hardware.scanner.tamper = lambda due: (0, 0.003, 1.5, 2.5)
        attempt = perform(session)
    assert ["second trigger came, 1.5 s" in alert.text for alert in attempt.alerts] == [True]
    assert attempt.completed and "Time zero is uncertain" in pulse_problems(attempt)[0]


def test_too_few_pulses_per_volume_give_no_dose(tmp_path):
    with visit(tmp_path, [*SLICES, "mock.start_button=true"]) as (session, hardware):
        session.begin()
        session.clock.spawn(lambda: hardware.scanner.scan(TR * 6 / 5, 40, 1), "scan")
        session.await_end()
        assert "5.0 pulses come in each TR" in session.history.attempts[-1].end.problem
        assert strokes(hardware) == 0


@pytest.mark.parametrize(
    ("kind", "key"),
    [(ScanKind("first"), 'pulses = "first"'), (ScanKind("every", 12), "pulses_per_volume")],
)
def test_a_scanner_of_another_kind_gives_no_dose_and_its_key_is_named(tmp_path, kind, key):
    with visit(tmp_path, []) as (session, hardware):
        hardware.scanner.kind = kind
        assert f"scanner.{key}" in perform(session).end.problem
        assert strokes(hardware) == 0


CALLING_OFF = {
    "disarm": lambda session: session.disarm(),
    "stop": lambda session: session.stop("test"),
    "stop from outside": lambda session: session.supervisor.node.send(PUMPS, Stop("test")),
}


@pytest.mark.parametrize("way", CALLING_OFF)
@pytest.mark.parametrize("held_up", [ENGINE, INPUTS])
def test_no_scan_starts_after_a_disarm_or_stop(tmp_path, way, held_up):
    with visit(tmp_path, SILENT) as (session, hardware):
        clock = session.clock
        clock.freeze(session.host.groups[held_up], clock.now() + 0.5)
        session.begin()
        sleep(clock, 0.2)
        CALLING_OFF[way](session)
        sleep(clock, 20)
        attempt = session.history.attempts[-1]
        assert (hardware.start_input.fired, attempt.began, strokes(hardware)) == ([], None, 0)
        assert attempt.end.problem


def test_a_scan_that_was_started_and_then_disarmed_has_a_name_of_its_own(tmp_path):
    with visit(tmp_path, STARTED) as (session, _):
        session.begin()
        session.supervisor.wait(lambda: session.history.current.got_under_way)
        session.disarm()
        sleep(session.clock, 20)
        perform(session)
        assert [a.name for a in scanned(session.history)] == ["run 1", "run 1, attempt 2"]


def test_a_command_that_arrives_after_its_attempt_starts_no_later_emulated_scan(tmp_path):
    with visit(tmp_path, SILENT) as (session, hardware):
        hardware.start_input.on_fire()
        sleep(session.clock, 20)
        scan, zeros = hardware.scanner.scan, []

        def noted(tr_s, volumes, dummy_s):
            zeros.append(session.clock.now() + dummy_s)
            scan(tr_s, volumes, dummy_s)

        hardware.scanner.scan = noted
        began = perform(session).began
        assert zeros == [approx(began.t, abs=0.01)]


@pytest.mark.parametrize(("frozen_s", "late"), [(0, False), (1.5, True)])
def test_a_first_screen_that_was_held_up_counts_as_late(tmp_path, frozen_s, late):
    with visit(tmp_path, STARTED) as (session, _):
        session.begin()
        session.supervisor.wait(lambda: session.history.current.got_under_way)
        sleep(session.clock, 3.5)  # the scan's first volume is due half a second later
        session.clock.freeze(session.host.groups[ENGINE], session.clock.now() + frozen_s)
        session.await_end()
        attempt = session.history.attempts[-1]
    first = next(flip for flip in attempt.flips if flip.t >= attempt.began.t)
    assert (attempt.completed, first.late) == (True, late)


def test_a_command_that_would_be_late_is_not_sent_and_the_next_arming_works(tmp_path):
    with visit(tmp_path, SILENT) as (session, hardware):
        session.clock.freeze(session.host.groups[INPUTS], session.clock.now() + 1.5)
        assert "did not go out in time" in perform(session).end.problem
        assert hardware.start_input.fired == []
        assert (perform(session).completed, len(hardware.start_input.fired)) == (True, 1)


def test_a_scanner_that_ignores_the_command_can_be_started_by_hand(tmp_path):
    with visit(tmp_path, STARTED) as (session, hardware):
        hardware.start_input.on_fire = lambda: None
        session.begin()
        session.clock.spawn(lambda: hardware.scanner.scan(TR, VOLUMES, 20), "scan")
        session.await_end()
        attempt = session.history.attempts[-1]
        assert attempt.completed and "no scan has begun" in attempt.alerts[0].text
        assert len(hardware.start_input.fired) == 1


STARTING_RIG = RIG + 'scanner.source = "none"\nscanner.start = {send = "go", delay_s = 5}\n'


def test_the_console_says_that_arming_starts_the_scan(tmp_path):
    with Room(tmp_path, STARTING_RIG) as room:
        room.open()
        room.make_ready()
        room.do("mouthpiece", inserted=True)
        way = room.view()["visit"]["next"]["ways"]["continue"]
        assert "Arming starts the scan" in way["before_arming"]
        sleep(room.clock, 4)
        room.do("begin", turn=room.opened.turn, choice="continue")
        sleep(room.clock, 1)
        assert isinstance(room.opened.history.current.armed, Armed)
        assert "pavctl is starting the scan" in room.view()["headline"]
        room.do("disarm")
        sleep(room.clock, 1)
        assert any("Stop the scanner" in entry["text"] for entry in room.view()["visit"]["log"])


def test_the_terminal_says_so_too(tmp_path):
    with Room(tmp_path, STARTING_RIG) as room:
        ran = room.run()
        assert (ran.code, len(room.hardware.start_input.fired)) == (0, 2)
    assert "Arming starts the scan" in " ".join(ran.said.split())
    assert sum("series number" in question for question in ran.questions) == 2


def test_a_pumps_cautions_are_on_the_readiness_list(tmp_path):
    with visit(tmp_path, ["rig.lines.juice.model=500"]) as (session, _):
        cautions = session.pump_cautions["juice"]
        listed = [(c.message, c.fix) for c in readiness(session) if c.device == "line juice"]
    assert cautions and set(cautions) <= set(listed)
