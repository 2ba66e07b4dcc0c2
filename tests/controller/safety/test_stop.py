"""STOP from each of its sources, with parts of the controller frozen."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from controller.bus.messages.base import ENGINE, PUMPS
from controller.delivery.emergency import stop_rig
from controller.delivery.running_rig import RunningRig
from controller.rig.launch import Launch, simulation_folder
from controller.rig.settings import make_rig, mock_rig
from controller.runtime.host import VirtualHost
from controller.runtime.processes import ProcessHost
from devices.clock import sleep
from devices.display.headless import HeadlessDisplay
from devices.pumps.state import load_state
from labfiles.errors import Refused
from testbed.kills.room import Room

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")


@pytest.mark.parametrize(
    ("source", "frozen", "within_s"),
    [
        ("Escape", (), 0.05),
        ("Escape", (PUMPS,), 0.85),
        ("Escape", ("session",), 0.05),
        ("Ctrl-C", (ENGINE,), 0.3),
        ("Ctrl-C", (ENGINE, PUMPS), 1.1),
    ],
)
def test_stop_halts_the_dose_and_outlives_a_restart(
    make_lab, monkeypatch, source, frozen, within_s
):
    lab, keys, pressed_at = make_lab(protocol={"rate_ml_min": 10}), [], []
    monkeypatch.setattr(HeadlessDisplay, "poll_s", 0.02)
    monkeypatch.setattr(HeadlessDisplay, "stop_pressed", lambda _: bool(keys and keys.pop()))

    def script(session):
        session.begin()
        lab.until_moving()
        for name in frozen:
            lab.clock.freeze(session.host.groups.get(name, lab.group), lab.clock.now() + 30)
        pressed_at.append(lab.clock.now())
        keys.append(True) if source == "Escape" else session.panic(source)
        sleep(lab.clock, 20)
        assert [stop.confirmed for stop in session.stops.values()] == [True, True]

    lab.play(script)
    assert len(lab.tasted()) <= 1 and lab.strokes()[-1][1].end - pressed_at[0] < within_s
    assert source in load_state(lab.launch.state_folder).stopped


def test_escape_cannot_reach_a_frozen_engine_but_no_further_dose_starts(lab):
    def script(session):
        session.begin()
        lab.until_moving()
        session.host.freeze(ENGINE)
        assert session.await_end(7) and session.state == "STOPPED"

    lab.play(script)
    assert lab.tasted() == [0.75]


def test_a_reset_lifts_no_alarm_that_was_raised_after_it(lab):
    def script(session):
        session.set_mouthpiece(False)
        lab.cable("juice").hung = True
        lab.clock.spawn(lambda: session.stop("test"), "stop")
        lab.clock.spawn(lambda: (session.supervisor.wait(lambda: session.stops), mend()), "mend")
        sleep(lab.clock, 0.5)
        with pytest.raises(Refused, match="Reset once more"):
            session.reset()
        assert session.gate.state.alarms

    mend = lab.cable("juice").mend
    lab.play(script)


def test_an_alarm_that_never_reached_the_disk_outlives_the_pump_process(lab):
    def script(session):
        lab.injector.strike("pump-stall")
        session.begin()
        lab.until_moving()
        lab.disk.slow_until = lab.clock.now() + 3
        session.supervisor.wait(lambda: session.gate.state.alarms)
        session.host.kill(PUMPS)
        session.await_end()
        session.retry(PUMPS)
        assert session.gate.state.alarms and session.gate.total_ml == 0.75

    lab.play(script)


def test_a_stop_that_never_reached_the_disk_outlives_a_retry(lab):
    def script(session):
        lab.disk.slow_until = lab.clock.now() + 3
        session.stop("a cough")
        session.retry(PUMPS)
        assert session.gate.state.stopped == "a cough"

    lab.play(script)


@on_linux
@pytest.mark.parametrize(
    ("source", "frozen"),
    [("Ctrl-C", (ENGINE, PUMPS)), ("pump stop", (ENGINE, PUMPS, "controller"))],
)
def test_stop_in_real_time(tmp_path, source, frozen):
    """The dose would last 40 s, and these pumps have no watchdog."""
    slow = {"volume_ml": 2, "rate_ml_min": 3}
    with closing(Room(tmp_path / "data", "new-era-basic", bare=True, **slow)) as room:
        motors = [pump.motor for pump in room.hardware.pumps.values()]
        room.launch()
        if (
            not room.wait(lambda: room.ended() or any(m.running for m in motors), 120)
            or room.ended()
        ):
            pytest.fail(room.log.read_text())
        pids = {name: pid for pid, name in room.processes().items()}
        pids["controller"] = room.controller.pid
        for name in frozen:
            os.kill(pids[name], signal.SIGSTOP)
        folder = simulation_folder(room.out) / "sub-01"
        if source == "Ctrl-C":
            os.killpg(room.controller.pid, signal.SIGINT)
        else:
            with room.clock.blocking():
                results = stop_rig(make_rig(room.wired_rig(), "rig").lines, folder, source)
            assert results == {"juice": None, "neutral": None}
            assert not any(motor.running for motor in motors)
            os.kill(room.controller.pid, signal.SIGCONT)
        assert room.wait(room.ended, 120) and room.controller.returncode == 1
        assert room.wait(lambda: not room.processes(), 20)
        (stroke,) = (stroke for motor in motors for stroke in motor.strokes)
        assert stroke.travel_ml < 1
        assert load_state(folder).stopped == source
        assert "Traceback" not in room.log.read_text()


def test_pump_stop_goes_through_a_controller_that_answers(tmp_path):
    launch = Launch(mock_rig(), tmp_path / "log", tmp_path / "state")
    with RunningRig(launch, ProcessHost()) as running, ThreadPoolExecutor() as other_program:
        stopping = other_program.submit(stop_rig, launch.rig.lines, launch.state_folder, "outside")
        with running.clock.blocking():
            assert stopping.result() == {"juice": None, "neutral": None}
        assert running.supervisor.wait(lambda: running.gate.state.stopped == "outside", 20)
        with pytest.raises(Refused, match=r"STOP is latched|did not answer STOP|died"):
            running.dose("juice", 1, 20, "bench")


@pytest.mark.parametrize("host", [VirtualHost, ProcessHost])
def test_a_fault_in_the_supervisor_ends_the_launch_in_order(tmp_path, host):
    def fail_once():
        running.supervisor.on_watch = lambda: None
        raise ZeroDivisionError

    launch = Launch(mock_rig(), tmp_path / "log", tmp_path / "state")
    with pytest.raises(ZeroDivisionError), RunningRig(launch, host()) as running:
        running.supervisor.on_watch = fail_once
        sleep(running.clock, 120)
    assert running.supervisor.health[PUMPS].closed
