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


@pytest.fixture(params=[sys.platform, "win32"])
def wiring(request, monkeypatch):
    monkeypatch.setattr(module, "sys", SimpleNamespace(platform=request.param))
    with closing(ZmqWiring(RealClock())) as wiring:
        yield wiring


def test_what_a_process_sent_before_its_end_arrives_whole_and_in_order(wiring):
    inbox, clock = wiring.inbox("journal"), RealClock()
    assert inbox.get(0) is None
    subprocess.run([sys.executable, "-c", SENDER, inbox.address], check=True)
    assert [int(inbox.get(clock.now() + 30)) for _ in range(5000)] == list(range(5000))
    assert inbox.get(0) is None and inbox.get(clock.now() + 0.01) is None


@pytest.mark.parametrize(
    "address",
    ["tcp://lab.invalid:5", "tcp://127.0.0.1:5;x", "ipc:///run/x", "ipc://@x", "ipc://@pavctl-1\n"],
)
def test_only_an_inbox_on_this_computer_counts_as_local(address):
    assert not is_local(address)
