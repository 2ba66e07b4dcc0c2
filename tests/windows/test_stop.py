"""However pavctl is ended on Windows, the pump stops and no process is left."""

import subprocess
import sys

import psutil
import pytest

ENDINGS = {"ctrl-c": "Ctrl-C", "ctrl-break": "Ctrl-Break", "close": "the terminal closed"}
HANGS_WITH_THE_GIL = """
import ctypes, time
from controller.runtime.isolated import IsolatedCall
from devices.clock import RealClock

with IsolatedCall(RealClock(), exec, HANG):
    time.sleep(600)
"""


def start_flush(lab):
    lab.start("pump", "flush", "juice", "--ml", "2")
    lab.wait_for_pavctl(lambda: lab.motor.running)
    assert lab.workers()


def assert_cut_short(lab):
    lab.wait(lambda: not lab.motor.running)
    lab.exit_status()
    lab.wait(lambda: not lab.workers())
    [stroke] = lab.motor.strokes
    assert stroke.travel_ml < 0.9  # of a step of 1 ml


@pytest.mark.parametrize("ending", ENDINGS)
def test_at_the_terminal_a_running_pump_is_stopped(lab, ending):
    start_flush(lab)
    lab.at_terminal(ending)
    assert_cut_short(lab)
    assert lab.stop_reason() == ENDINGS[ending]
    assert lab.events("pump.stopped")[0]["confirmed"]


def test_a_killed_controller_leaves_no_pump_running_and_no_process(lab):
    start_flush(lab)
    lab.process.kill()
    assert_cut_short(lab)
    assert lab.events("dose.done")[0]["outcome"] == "partial"


def test_pump_stop_takes_the_port_from_frozen_processes(lab):
    start_flush(lab)
    frozen = [psutil.Process(lab.process.pid), *lab.workers()]
    for process in frozen:
        process.suspend()
    stopped = lab.run("-m", "controller", "pump", "stop", "--rig", lab.rig_file)
    assert stopped.returncode == 0, stopped.stdout + stopped.stderr
    [stroke] = lab.motor.strokes
    assert stroke.travel_ml < 0.9  # of a step of 1 ml
    assert lab.stop_reason()


def test_ctrl_c_at_a_question_is_no_answer(lab):
    """Nor is what is typed next, which Wine needs to end the read."""
    lab.start("pump", "flush", "juice", typed=None)
    lab.wait_to_read("Millilitres to flush")
    lab.at_terminal("type", "lots")
    lab.wait(lambda: lab.said().count("Millilitres to flush") == 2)
    lab.at_terminal("ctrl-c", "2")
    assert lab.exit_status() == 1
    assert "Nothing was started" in lab.said()
    assert not lab.motor.starts


def test_a_process_that_hangs_in_a_library_dies_with_the_controller(tmp_path, lab):
    mark = tmp_path / "hung"
    hang = f"import ctypes; open({str(mark)!r}, 'w').close(); ctypes.PyDLL('kernel32').Sleep(-1)"
    lab.process = subprocess.Popen(
        [sys.executable, "-c", HANGS_WITH_THE_GIL.replace("HANG", repr(hang))]
    )
    lab.wait(mark.exists)
    assert lab.workers()
    lab.process.kill()
    lab.wait(lambda: not lab.workers())
