"""The LSL inlet against the real library, where loopback is the only network."""

import json

from testbed.loopback import run_lsl_script

_SCRIPT = """
import fcntl, json, socket, struct, subprocess, sys
with socket.socket() as any_socket:  # bring the new network's loopback up
    fcntl.ioctl(any_socket, 0x8914, struct.pack("16sH22x", b"lo", 1))

from devices.clock import RealClock
from devices.errors import DeviceError
from devices.lsl import load_lsl
from devices.signals.opening import opener
from devices.signals.settings import SignalInput

def cause(call):
    try:
        while True:
            call()
    except DeviceError as error:
        return error.cause

def open_stream(name):
    return opener(clock, SignalInput(source="lsl", stream=name), None)()

command = "-m controller emulate signal --channels 2 --lsl Jo's".split()
with subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE) as emulator:
    try:
        emulator.stdout.readline()
        clock, lsl = RealClock(), load_lsl(network=False)
        own = lsl.StreamOutlet(lsl.StreamInfo("own", "Force", 1, 100, "double64", "own"))
        inlet = open_stream("own")
        own.push_sample([1.5], lsl.local_clock() - 100)
        ((t, row),) = inlet.read(clock.now() + 30)
        found = {"age_s": clock.now() - t, "row": row}
        twin = lsl.StreamOutlet(lsl.StreamInfo("own", "Force", 1, 100, "double64", "twin"))
        found |= {name: cause(lambda: open_stream(name)) for name in ("own", "absent")}
        inlet = open_stream("Jo's")
        found["channels"] = len(inlet.read(clock.now() + 30)[0][1])
    finally:
        emulator.kill()
print(json.dumps(found | {"killed": cause(lambda: inlet.read(clock.now() + 1))}))
"""


def test_an_inlet_keeps_the_senders_stamps_and_names_each_fault():
    ran = run_lsl_script(_SCRIPT)
    assert ran.returncode == 0, ran.stderr
    found = json.loads(ran.stdout)
    assert 100 <= found["age_s"] < 130 and (found["row"], found["channels"]) == ([1.5], 2)
    assert "2 streams are named 'own'" in found["own"]
    assert "Streams here: Jo's, own" in found["absent"]
    assert "does not answer" in found["killed"]
