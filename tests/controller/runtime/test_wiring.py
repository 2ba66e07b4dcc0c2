import os
import signal
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from controller.bus import wiring as module
from controller.bus.wiring import ZmqWiring, is_local
from devices.clock import RealClock

SENDER = """
import sys
from controller.bus.wiring import ZmqWiring
from devices.clock import RealClock

wiring = ZmqWiring(RealClock())
send = wiring.outbox(sys.argv[1])
for number in range(5000):
    send(b"%200d" % number)
wiring._sockets[0].close(30_000)
wiring._context.term()
"""
STALLED = """
import os, signal, sys
from controller.bus.wiring import ZmqWiring
from devices.clock import RealClock

clock = RealClock()
inbox = ZmqWiring(clock).inbox(sys.argv[1])
print(inbox.address, flush=True)
inbox.get(clock.now() + 30)
os.kill(os.getpid(), signal.SIGSTOP)
os._exit(not all(inbox.get(clock.now() + 10) for _ in range(2000)))
"""


@pytest.fixture(params=[sys.platform, "win32"])
def wiring(request, monkeypatch):
    monkeypatch.setattr(module, "sys", SimpleNamespace(platform=request.param))
    with closing(ZmqWiring(RealClock())) as wiring:
        yield wiring


def test_what_a_process_sent_before_its_end_arrives_whole_and_in_order(wiring):
    inbox, clock = wiring.inbox("engine"), RealClock()
    assert inbox.get(0) is None
    subprocess.run([sys.executable, "-c", SENDER, inbox.address], check=True)
    assert [int(inbox.get(clock.now() + 30)) for _ in range(5000)] == list(range(5000))
    assert inbox.get(0) is None and inbox.get(clock.now() + 0.01) is None


@pytest.mark.skipif(sys.platform != "linux", reason="it freezes a process")
@pytest.mark.parametrize("name", ["journal", "session"])
def test_what_was_sent_to_a_stalled_keeper_outlasts_its_sender(name):
    with subprocess.Popen([sys.executable, "-c", STALLED, name], stdout=subprocess.PIPE) as keeper:
        with closing(ZmqWiring(RealClock())) as wiring:
            send = wiring.outbox(keeper.stdout.readline().decode().strip())
            send(b"hello")
            os.waitpid(keeper.pid, os.WUNTRACED)
            for number in range(2000):
                send(b"%200d" % number)
            wiring._sockets[0].close(10_000)
        keeper.send_signal(signal.SIGCONT)
    assert keeper.returncode == 0


@pytest.mark.parametrize(
    "address",
    ["tcp://lab.invalid:5", "tcp://127.0.0.1:5;x", "ipc:///run/x", "ipc://@x", "ipc://@pavctl-1\n"],
)
def test_only_an_inbox_on_this_computer_counts_as_local(address):
    assert not is_local(address)
