"""SerialPort on a pty, where it reads and writes the file itself."""

import os
import socket
import threading
from contextlib import closing

import pytest
import serial
from serial import rfc2217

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


def test_a_system_without_a_low_latency_mode_still_opens_ports(monkeypatch, request):
    from serial.serialposix import PlatformSpecificBase  # what pyserial uses on macOS

    monkeypatch.setattr(
        serial.Serial, "set_low_latency_mode", PlatformSpecificBase.set_low_latency_mode
    )
    _, port, device = request.getfixturevalue("wire")
    port.write(b"0\r")
    assert device.read(8) == b"0\r"


def test_a_busy_port_is_named_whatever_language_windows_speaks(monkeypatch):
    def refuse(*_, **__):
        cause = PermissionError(13, "Zugriff verweigert", None, 5)
        raise serial.SerialException(f"could not open port 'COM3': {cause!r}")

    monkeypatch.setattr(serial, "serial_for_url", refuse)
    with pytest.raises(PortError, match="COM3 is busy"):
        SerialPort(RealClock(), "COM3", Framing(19200))


def test_a_port_behind_an_rfc_2217_server():
    def serve():
        with server.accept()[0] as client, client.makefile("wb", buffering=0) as writer:
            manager = rfc2217.PortManager(serial.serial_for_url("loop://"), writer)
            while data := client.recv(1024):
                client.sendall(b"".join(manager.filter(data)))

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        clock, name = RealClock(), f"rfc2217://127.0.0.1:{server.getsockname()[1]}"
        with closing(SerialPort(clock, name, Framing(19200))) as port:
            port.write(b"5")
            assert port.read(clock.now() + 10) == b"5"
