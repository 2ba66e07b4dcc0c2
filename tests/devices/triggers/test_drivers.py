"""What each trigger driver makes of a device that is not as it should be."""

import os
import sys

import pytest

from devices.cable import Cable
from devices.clock import sleep
from devices.errors import DeviceError
from devices.ports import Framing
from devices.triggers.drivers import open_driver
from devices.triggers.emulators import XidOutputEmulator
from devices.triggers.settings import PortPlan


def open_xid(clock, cable):
    return open_driver(
        clock, PortPlan("xid", "box", Framing(115200), True), lambda *_: cable.plug()
    )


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
