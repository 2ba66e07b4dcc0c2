"""What each trigger driver makes of a device that is not as it should be."""

import ctypes
import os
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
from serial.tools import list_ports

from devices.cable import Cable
from devices.clock import sleep
from devices.errors import DeviceError
from devices.ports import Framing
from devices.triggers.drivers import open_driver
from devices.triggers.emulators import XidOutputEmulator
from devices.triggers.settings import PortPlan


def open_xid(clock, cable, reserved=0):
    plan = PortPlan("xid", "box", Framing(115200), True, reserved)
    return open_driver(clock, plan, lambda *_: cable.plug())


@pytest.fixture
def cedrus(clock):
    cable = Cable(clock, "box", 115200)
    box = XidOutputEmulator(clock, cable.device)
    clock.spawn(box.serve, "box")
    return cable, box


def test_the_cedrus_emulator_obeys_the_bytes_of_cedruss_own_library(clock, cedrus):
    cable, box = cedrus
    port = cable.plug()
    port.write(b"mp\x2c\x01\x00\x00" + b"mh\x21\x00" + b"_mp")  # 300 ms; lines 1 and 6
    assert port.read(clock.now() + 1) == b"_mp\x2c\x01\x00\x00"
    sleep(clock, 1)
    assert [(edge.bit, edge.rising) for edge in box.edges] == [
        (0, True), (5, True), (0, False), (5, False),
    ]  # fmt: skip
    assert box.edges[2].t - box.edges[0].t == pytest.approx(0.3)


def test_a_cedrus_box_is_put_in_xid_mode_and_named(clock, cedrus):
    cable, box = cedrus
    box.mode = 3
    assert open_xid(clock, cable).description == "a Cedrus c-pod"
    assert (box.mode, box.edges) == (0, [])


def test_a_cedrus_box_that_is_silent_or_too_old_is_refused(clock, cedrus):
    with pytest.raises(DeviceError, match="no Cedrus box answers"):
        open_xid(clock, Cable(clock, "nothing"))
    cable, box = cedrus
    box.identity = b"0E1"  # a Lumina LP-400
    with pytest.raises(DeviceError, match="too old"):
        open_xid(clock, cable)


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ({"identity": b"S22"}, "a sensor or a key"),
        ({"identity": b"0A2"}, "a sensor or a key"),  # a Lumina 3G
        ({"identity": b"4V2", "analog_mode": 2}, "all bits on one line"),
        ({"identity": b"4h2"}, "on other lines"),
        ({"logic": b"n"}, "rest at 5 V"),
        ({"logic": b""}, "does not say"),
        ({"table_runs": True}, "table of pulses"),
    ],
)
def test_a_cedrus_box_that_is_unfit_for_a_stimulator_still_sends_markers(
    clock, cedrus, state, words
):
    cable, box = cedrus
    vars(box).update(state)
    with pytest.raises(DeviceError, match=words):
        open_xid(clock, cable, reserved=128)
    open_xid(clock, cable).set(5, 0.01)
    sleep(clock, 0.005)
    assert box.lines == 5


def test_a_stimtrackers_light_sensor_raises_a_line_without_the_computer(clock, cedrus):
    _, box = cedrus
    box.identity = b"S22"
    box.see_light(0.1)
    assert box.rises(7) == [clock.now()]


def test_an_analog_c_pod_that_would_merge_codes_is_refused(clock, cedrus):
    cable, box = cedrus
    box.identity = b"4V2"
    with pytest.raises(DeviceError, match="Binary mode"):
        open_xid(clock, cable)


def test_the_speed_of_a_box_on_a_real_port_is_not_guessed(clock, monkeypatch):
    adapter = SimpleNamespace(device="COM7", serial_number="A1")
    monkeypatch.setattr(list_ports, "comports", lambda: [adapter])
    plan = PortPlan("byte", "usb:A1", Framing(9600), False, baud_is_guessed=True)
    with pytest.raises(DeviceError, match="Give its model"):
        open_driver(clock, plan, None)
    emulated = replace(plan, port="socket://127.0.0.1:1")
    open_driver(clock, emulated, lambda *_: Cable(clock, "box").plug()).close()


class InpOut:
    """InpOut's library. Without its driver it writes nothing, and reads the address's low byte."""

    def __init__(self):
        self.driver_open, self.registers = False, {}

    def IsInpOutDriverOpen(self):
        return int(self.driver_open)

    def Out32(self, address, value):
        if self.driver_open:
            self.registers[address] = value

    def Inp32(self, address):
        return self.registers.get(address, 0) if self.driver_open else address & 0xFF


def test_a_parallel_port_without_inpouts_driver_is_refused(clock, monkeypatch):
    parallel, library = pytest.importorskip("psychopy.parallel"), InpOut()
    from psychopy.parallel._inpout import PParallelInpOut

    monkeypatch.setattr(parallel, "ParallelPort", PParallelInpOut)
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(inpoutx64=library), raising=False)
    plan = PortPlan("parallel", "0XD000", Framing(9600), False)
    with pytest.raises(DeviceError, match="driver is not running"):
        open_driver(clock, plan, None)
    library.driver_open = True
    open_driver(clock, plan, None).set(9, 0.01)
    assert library.registers[0xD000] == 9


class Ppdev:
    """Linux's driver of a parallel port, by the request numbers in linux/ppdev.h."""

    READ_DATA, WRITE_DATA = 0x80017085, 0x40017086

    def __init__(self):
        self.written, self.stuck = [], 0

    def ioctl(self, fd, request, argument=b""):
        if request & 0xFFFFFFFF == self.WRITE_DATA:
            self.written += argument
        elif request & 0xFFFFFFFF == self.READ_DATA:
            return bytes([self.written[-1] | self.stuck])
        return argument


@pytest.mark.skipif(sys.platform != "linux", reason="ppdev is Linux's")
def test_a_parallel_port_is_driven_through_psychopy(clock, tmp_path, monkeypatch):
    pytest.importorskip("psychopy")
    device, ppdev = tmp_path / "parport0", Ppdev()
    plan = PortPlan("parallel", os.fspath(device), Framing(9600), False)
    monkeypatch.setattr(pytest.importorskip("parallel.parallelppdev"), "fcntl", ppdev)
    with pytest.raises(DeviceError, match="cannot be opened"):
        open_driver(clock, plan, None)
    device.touch()
    driver = open_driver(clock, plan, None)
    assert not any(ppdev.written)
    driver.set(200, 0.01)
    driver.set(0, 0)
    driver.close()
    assert ppdev.written[-2:] == [200, 0]
    ppdev.stuck = 255  # what an address without a port reads
    with pytest.raises(DeviceError, match="No parallel port answers"):
        open_driver(clock, plan, None)
