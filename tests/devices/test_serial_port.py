"""SerialPort on a pty, where it reads and writes the file itself."""

import os

import pytest

from devices.clock import NEVER, RealClock, sleep
from devices.errors import PortError
from devices.ports import Framing, SerialPort

pty = pytest.importorskip("pty")


@pytest.fixture
def wire():
    device, theirs = pty.openpty()
    clock = RealClock()
    port = SerialPort(clock, os.ttyname(theirs), Framing(19200))
    os.close(theirs)
    with os.fdopen(device, "r+b", buffering=0) as far_end:
        yield clock, port, far_end
    port.close()


def test_bytes_cross_both_ways_and_silence_ends_at_the_deadline(wire):
    clock, port, device = wire
    assert port.read(clock.now() + 0.05) == b""
    port.write(b"0RUN\r")
    assert device.read(64) == b"0RUN\r"
    device.write(b"\x0200I\x03")
    assert port.read(NEVER) == b"\x0200I\x03"


def test_an_unplugged_port_is_reported_and_not_read_for_ever(wire):
    _, port, device = wire
    device.close()
    with pytest.raises(PortError, match="was lost"):
        port.read(NEVER)
    with pytest.raises(PortError, match="takes no data"):
        port.write(b"0STP\r")


def test_closing_frees_a_reader_and_refuses_a_writer(wire):
    clock, port, _ = wire
    clock.spawn(lambda: (sleep(clock, 0.05), port.close()), "close")
    with pytest.raises(PortError, match="was lost"):
        port.read(NEVER)
    sleep(clock, 0.05)
    with pytest.raises(PortError, match="takes no data"):
        port.write(b"0RUN\r")


def test_a_port_that_takes_no_more_data_times_out(wire):
    _, port, _ = wire
    with pytest.raises(PortError, match="takes no data"):
        port.write(b"x" * 1_000_000)
