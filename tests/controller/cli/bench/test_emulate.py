import os
import signal
import socket
import subprocess
import sys
from contextlib import closing
from functools import partial
from itertools import islice

import pytest
import serial
from pytest import approx

from devices.clock import RealClock, sleep
from devices.ports import SerialPort
from devices.pumps.families import FAMILIES
from devices.scanner.listener import Listener
from devices.scanner.sources import Scanner

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses ptys and POSIX signals")


@pytest.fixture
def emulate():
    started = []

    def start(*arguments, stdin=subprocess.DEVNULL):
        command = [sys.executable, "-m", "controller", "emulate", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(process := subprocess.Popen(command, stdin=stdin, text=True, **pipes))
        return process, process.stdout.readline().removesuffix("\n")

    yield start
    for process in started:
        with process:
            process.kill()


def end(process, how=signal.SIGTERM):
    process.send_signal(how)
    assert process.wait(30) == 0
    assert process.stderr.read() == ""


@pytest.mark.parametrize(
    ("kind", "options", "address", "how"),
    [
        ("new-era", ["--address", "0,3", "--model", "NE-4000"], 3, signal.SIGINT),
        ("ultra", ["--socket", "--model", "in-method"], 0, signal.SIGTERM),
        ("model22", ["--address", "1", "--address", "2"], 2, signal.SIGTERM),
        ("chemyx", ["--address", "2"], 2, signal.SIGINT),
    ],
)
def test_our_driver_doses_through_the_port_that_is_printed(emulate, kind, options, address, how):
    process, name = emulate(kind, *options)
    clock, family = RealClock(), FAMILIES[kind]
    with closing(SerialPort(clock, name, family.framing)) as port:
        pump = family.driver(clock, port, address)
        pump.connect(26.59)
        pump.load(0.05, 25)
        pump.start()
        while (reading := pump.read()).running:
            sleep(clock, 0.05)
    assert reading.counter_ml == approx(0.05)
    end(process, how)
    said = process.stdout.read()
    assert f"pump {address} infused 0.050 ml in 0.12 s" in said
    assert f"pump {address} in all: 0.050 ml" in said


def test_it_serves_on_when_only_the_first_line_is_read(emulate):
    process, name = emulate("model22")
    process.stdout.close()
    with serial.serial_for_url(name, timeout=30) as port:
        for _ in range(2):
            port.write(b"MLM1\rRUN\rSTP\r")
            assert port.read(9) == b"\r\n:\r\n>\r\n:"
    end(process)


def test_without_a_terminal_scans_repeat(emulate):
    process, name = emulate("scanner", "--tr", 0.02, "--volumes", 3, "--delay", 0.1, "--key", "t")
    with serial.serial_for_url(name, timeout=30) as port:
        assert port.read(7) == b"t" * 7
    end(process)
    assert "scan 2 ended after 3 pulses" in process.stdout.read()


def test_a_lumina_3g_gives_pulses_with_the_default_keys(emulate):
    process, name = emulate("scanner", "--model", "3G", "--tr", 0.05, "--delay", 0.1)
    clock = RealClock()
    opener = partial(SerialPort, clock)
    with closing(Listener(clock, [Scanner(source="xid", port=name)], opener)) as listener:
        assert [one.kind for one in islice(listener.heard(), 3)] == ["pulse"] * 3
    end(process)


def test_a_scan_starts_on_its_command_alone(emulate):
    options = ("--tr", 0.04, "--volumes", 3, "--pulses-per-volume", 2, "--start-on", "[t]")
    process, name = emulate("scanner", *options)
    with serial.serial_for_url(name, timeout=30) as port:
        port.write(b"[p][[t]")
        assert port.read(6) == b"5" * 6
    end(process)
    assert process.stdout.read().count("the start command came") == 1


def test_the_models_are_listed(pavctl):
    assert pavctl("emulate", "chemyx", "--model", "list").out == "fusion\ndual\nold-firmware\n"


def test_in_a_terminal_enter_starts_a_scan_and_digits_are_buttons(emulate):
    import termios

    keyboard, terminal = os.openpty()
    before = termios.tcgetattr(terminal)
    process, name = emulate("scanner", "--tr", 0.02, "--volumes", 3, "--socket", stdin=terminal)
    with serial.serial_for_url(name, timeout=30) as port:
        os.write(keyboard, b"2")
        assert port.read(1) == b"2"
        os.write(keyboard, b"\r")
        assert port.read(3) == b"555"
        os.write(keyboard, b"1")
        assert port.read(1) == b"1"
    end(process, signal.SIGINT)
    assert termios.tcgetattr(terminal) == before
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("model22 --address 10", "0 to 9, not 10"),
        ("ultra --address 1,1", "twice"),
        ("ultra --address one", "whole numbers"),
        ("chemyx --address 0,1", "cannot be chained"),
        ("new-era --model 9", "1000, 1010, 4000"),
        ("model22 --model 44", "22, phd-2000"),
        ("scanner --model 4g", "lp-400, 3g"),
        ("scanner --tr nan", "--tr is nan"),
        ("scanner --delay -1", "--delay is -1"),
        ("scanner --key 55", "one ASCII character"),
        ("scanner --pulses some", "every, first or none"),
        ("scanner --pulses first --pulses-per-volume 2", "Leave out"),
        ("scanner --start-on go --repeat", "does not go with"),
        ("toaster", "toaster"),
    ],
)
def test_bad_input(pavctl, arguments, message):
    result = pavctl("emulate", *arguments.split())
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_a_fixed_socket_that_is_taken_is_named(pavctl):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        number = taken.getsockname()[1]
        result = pavctl("emulate", "ultra", "--listen", number)
    assert result.code == 1
    assert f"TCP port {number} cannot be served" in result.err
