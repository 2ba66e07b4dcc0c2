"""Visits on Windows, through both faces, with real ports and key presses."""

import ctypes
import json
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec

import pandas as pd
import pytest
from filelock import FileLock

from devices.clock import NEVER, RealClock, sleep
from devices.errors import PortError
from devices.ports import Framing, SerialPort

KEY_5, SCAN_CODE_5, KEY_UP = 0x35, 0x06, 2


@pytest.fixture
def tap_5(tmp_path_factory):
    """Every process hears a key, so one test at a time has the keyboard."""
    if not find_spec("psychtoolbox"):
        pytest.skip("Psychtoolbox needs Python 3.11 or 3.12")

    def tap():
        for flags in (0, KEY_UP):
            ctypes.windll.user32.keybd_event(KEY_5, SCAN_CODE_5, flags, 0)

    with FileLock(tmp_path_factory.getbasetemp().parent / "keyboard.lock"):
        yield tap


def test_a_run_through_com_ports(open_lab):
    lab = open_lab(rate_ml_min=60)
    for subject in ("01", "02", "03"):  # a busy machine can make a dose late, which ends the run
        lab.start_visit(subject)
        lab.wait_to_read("ARMED")
        primes, volumes = len(lab.motor.strokes), lab.events("run.armed")[-1]["volumes"]
        lab.clock.spawn(partial(lab.hardware.scanner.scan, 2, volumes), "scan")
        if lab.exit_status() == 0:
            break
        lab.hardware.scanner.abort()
    assert lab.process.returncode == 0, lab.said()
    assert [stroke.travel_ml for stroke in lab.motor.strokes[primes:]] == [pytest.approx(0.05)]
    [table] = lab.out.glob(f"sub-{subject}/func/*_events.tsv")
    assert list(pd.read_csv(table, sep="\t").dose_status.dropna()) == ["completed"]
    assert b"\r" not in table.read_bytes()
    assert (lab.out / "derivatives" / "pavctl" / f"sub-{subject}.html").exists()


def test_a_key_starts_the_run_and_ctrl_c_ends_it(tap_5, open_lab):
    lab = open_lab(rate_ml_min=60, scanner='{source = "keyboard"}', tr_s=10)
    lab.start_visit()
    lab.wait_to_read("ARMED")
    tap_5()
    lab.wait(lambda: lab.events("scanner.pulse"))
    lab.at_terminal("ctrl-c")
    assert lab.exit_status() == 1
    assert lab.stop_reason() == "Ctrl-C"
    assert len(lab.events("scanner.pulse")) == 1
    assert list(lab.out.glob("sub-01/func/*_events.tsv"))


def test_every_tap_of_a_key_is_a_pulse(tap_5, open_lab):
    lab = open_lab(scanner='{source = "keyboard"}')
    lab.start("scanner", "watch", "--tr", "1", "--seconds", "60", "--save", "times.txt")
    lab.wait_to_read("Listening")
    for _ in range(20):
        tap_5()
        time.sleep(0.1)
    lab.exit_status()
    assert len((lab.folder / "times.txt").read_text().split()) == 20


def test_the_console_works_a_pump_and_closing_its_terminal_is_stop(lab):
    def fetch(path, body=None):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(address + path, body, timeout=90) as response:
            return response.read()

    def do(command, **fields):
        lab.wait(lambda: not json.loads(fetch("view"))["busy"])
        reply = fetch("command", json.dumps({"do": command, **fields}).encode())
        assert json.loads(reply)["refusal"] is None

    lab.start("console", "plan.py", "--no-browser")
    lab.wait_to_read("Ctrl-C quits")
    [address] = [word for word in lab.said().split() if word.startswith("http://127.0.0.1:")]
    assert b"<html" in fetch("")
    do("open", subject="01")
    lab.wait(lambda: json.loads(fetch("view"))["state"] == "WAITING")
    do("refill", line="juice", ml="60")
    ThreadPoolExecutor().submit(do, "flush", line="juice")  # it is answered only at its end
    lab.wait_for_pavctl(lambda: lab.motor.running)
    assert lab.workers()

    lab.at_terminal("close")
    lab.wait(lambda: not lab.workers())
    [stroke] = lab.motor.strokes
    assert stroke.travel_ml < 0.9  # of a step of 1 ml
    assert lab.stop_reason() == "the terminal closed"


def test_a_port_can_be_closed_under_its_reader(cables):
    """Each such close could corrupt the heap, which ends the process some time later."""
    clock, ends = RealClock(), []

    def read(port):
        with pytest.raises(PortError, match="was lost"):
            while True:
                port.read(NEVER)
        ends.append(port)

    for count in range(1, 21):
        port = SerialPort(clock, next(iter(cables)), Framing(9600))
        clock.spawn(partial(read, port), "reader")
        sleep(clock, 0.03)
        port.close()
        while len(ends) < count:
            sleep(clock, 0.01)


def test_a_missing_port_is_named():
    with pytest.raises(PortError, match="COM99 is missing"):
        SerialPort(RealClock(), "COM99", Framing(9600))
