import sys
from contextlib import closing, suppress

import pytest

from devices.clock import NEVER, RealClock, sleep
from devices.errors import PortError
from devices.outlets import open_outlet
from devices.ports import Framing, SerialPort

EVERY_BYTE = bytes(range(256))


def gather(clock, port, length):
    data, deadline = b"", clock.now() + 10
    while len(data) < length and clock.now() < deadline:
        data += port.read(deadline)
    return data


@pytest.fixture(params=[False, True] if sys.platform != "win32" else [True], ids=str)
def served(request):
    clock = RealClock()
    outlet = open_outlet(clock, use_socket=request.param)
    yield clock, outlet
    outlet.close()


def test_clients_come_and_go_and_every_byte_passes_unchanged(served):
    clock, outlet = served
    for _ in range(2):
        client = SerialPort(clock, outlet.name, Framing(9600))
        client.write(EVERY_BYTE)
        assert gather(clock, outlet, 256) == EVERY_BYTE
        outlet.write(EVERY_BYTE)
        assert gather(clock, client, 256) == EVERY_BYTE
        client.close()


def test_what_nobody_reads_never_blocks_the_emulator(served):
    clock, outlet = served
    client = SerialPort(clock, outlet.name, Framing(9600))
    for _ in range(200):
        outlet.write(EVERY_BYTE * 400)
    assert outlet.read(0) == b""
    client.close()


def test_a_closed_outlet_ends_its_reader(served):
    clock, outlet = served
    outlet.close()
    with pytest.raises(PortError):
        outlet.read(clock.now() + 10)


def test_the_reader_of_a_closed_outlet_takes_nothing_from_the_next_one(served):
    clock, first = served

    def read_on():
        with suppress(PortError):
            while True:
                first.read(NEVER)

    clock.spawn(read_on, "reader")
    sleep(clock, 0.05)
    first.close()
    with (
        closing(open_outlet(clock)) as second,
        closing(SerialPort(clock, second.name, Framing(9600))) as client,
    ):
        client.write(b"ours")
        sleep(clock, 0.3)
        assert gather(clock, second, 4) == b"ours"
