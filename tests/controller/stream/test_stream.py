"""The read-only stream, as other programs read it."""

import json
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import zmq

from controller.bus.codec import EVENTS
from controller.bus.messages.inputs import Press
from controller.bus.messages.stop import Stop, without_secret
from controller.bus.messages.visit import Flip, Note, TrialStart
from controller.rig.stream import Stream
from controller.stream.publisher import FIELDS, EventStream
from controller.visit.checks.readiness import readiness
from devices.display.scene import Scene
from testbed.faces import RIG, Room
from testbed.loopback import run_lsl_script

ROOT = Path(__file__).parents[3]
MANUAL = (ROOT / "docs/outputs.md").read_text(encoding="utf-8")


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def room(tmp_path, port):
    with Room(tmp_path, RIG + f"stream.zmq_port = {port}") as room:
        yield room


@pytest.fixture
def connect(port):
    context = zmq.Context()

    def connect(kind=zmq.SUB):
        reader = context.socket(kind)
        reader.rcvtimeo = 30_000
        reader.connect(f"tcp://127.0.0.1:{port}")
        if kind == zmq.SUB:
            reader.subscribe("")
        return reader

    yield connect
    context.destroy(0)


def join(stream, reader):
    """A subscription takes a moment to arrive."""
    for _ in range(3000):
        stream.publish(Press(1))
        if reader.poll(10):
            return
    pytest.fail("The reader heard nothing.")


def run_once(room):
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    assert room.perform() is None
    assert room.opened.history.attempts[-1].completed


def test_the_manuals_subscriber_prints_each_named_screen(room, port, tmp_path):
    code = re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1].replace("5556", str(port))
    assert len(code.splitlines()) <= 10
    room.open()
    said = tmp_path / "said"
    with (
        said.open("w") as file,
        subprocess.Popen([sys.executable, "-c", code], stdout=file) as child,
    ):
        try:
            while not said.stat().st_size and child.poll() is None:
                room.opened.stream.publish(Flip(Scene(), 0, 0, None, 0, event="hello"))
                time.sleep(0.02)
            run_once(room)
            assert child.wait(60) == 0
        finally:
            child.kill()
    flips = [flip for flip in room.opened.history.attempts[0].flips if flip.event]
    assert [line for line in said.read_text().splitlines() if "hello" not in line] == [
        f"{flips[0].t:.3f} s: cue in trial 1",
        f"{flips[1].t:.3f} s: cue in trial 2",
    ]


def test_it_carries_no_secret_and_takes_no_order(room, connect):
    room.open(subject="Quux")
    reader, talker = connect(), connect(zmq.XSUB)
    join(room.opened.stream, reader)
    talker.send(without_secret(Stop("from a reader")))
    room.opened.supervisor.emit(Note("feels sick"))
    run_once(room)
    heard = [reader.recv_multipart()]
    while heard[-1][0] != b"phase.end":
        heard.append(reader.recv_multipart())
    everything = b"".join(body for _, body in heard)
    for private in (room.opened.supervisor.secret, b"Quux", b"feels sick", b"gate.stop"):
        assert private not in everything
    messages = [json.loads(body) for _, body in heard]
    first = messages[0]["n"]
    assert [one["n"] for one in messages] == list(range(first, first + len(messages)))
    assert {(one["format"], one["simulated"]) for one in messages} == {(1, True)}
    done = {one["id"]: one["outcome"] for one in messages if one["kind"] == "dose.done"}
    asked = [one["id"] for one in messages if one["kind"] == "dose.queued"]
    assert [done[name] for name in asked] == ["completed"] * 2


def test_a_reader_that_never_reads_holds_up_nothing(clock, port, connect):
    stream, reader = EventStream(clock, Stream(zmq_port=port), False), connect()
    stream.open()
    join(stream, reader)
    for trial in range(30_000):  # more than the queues and the system's buffers hold
        stream.publish(TrialStart(trial, {"text": "x" * 2000}))
    stream.close()
    heard = 0
    while reader.poll(200):
        heard += reader.recv_multipart()[0] == b"trial.start"
    assert 0 < heard < 30_000


def test_in_a_rehearsal_a_port_in_use_is_a_warning_until_it_is_free(room, port):
    def findings():
        return [(c.status, c.bars) for c in readiness(room.opened) if c.device == "stream"]

    with socket.create_server(("127.0.0.1", port)):
        assert "cannot be served" in room.pavctl("check").said
        room.open()
        run_once(room)
        assert findings() == [("warn", False)]
    assert room.perform() is None
    assert findings() == [("pass", False)]
    room.close()
    socket.create_server(("127.0.0.1", port)).close()


def test_on_a_real_rig_a_port_in_use_bars_until_it_is_retried(room, port, monkeypatch):
    def real(clock, settings, simulated, name):
        return EventStream(clock, settings, False, name)

    monkeypatch.setattr("controller.visit.state.EventStream", real)
    with socket.create_server(("127.0.0.1", port)):
        room.open()
        room.make_ready()
        room.do("mouthpiece", inserted=True)
        assert "cannot be served" in room.perform()
        (blocker,) = room.view()["visit"]["now"]["blockers"]
        assert [offer["label"] for offer in blocker["offers"]] == ["Retry", "Overrule"]
    room.do(**blocker["offers"][0]["action"])
    assert room.perform() is None


def test_the_manual_lists_each_kind_with_fields_that_it_has():
    for kind, fields in FIELDS.items():
        assert all(hasattr(EVENTS[kind], field) for field in fields)
        row = next(r for r in MANUAL.splitlines() if r.startswith("|") and f"`{kind}`" in r[:45]
                   and "Meaning" not in r)  # fmt: skip
        assert all(f"`{field}`" in row for field in fields), kind


_LSL_READER = """
import fcntl, json, socket, struct
with socket.socket() as any_socket:  # bring the new network's loopback up
    fcntl.ioctl(any_socket, 0x8914, struct.pack("16sH22x", b"lo", 1))

from controller.bus.messages.inputs import Press
from controller.bus.messages.visit import Flip, PhaseStart
from controller.rig.stream import Stream
from controller.stream.publisher import EventStream
from devices.clock import RealClock

stream = EventStream(clock := RealClock(), Stream(lsl=True), False)
stream.open()
import pylsl
inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", "pavctl", timeout=30)[0])
inlet.open_stream(30)
stream.publish(Press(3, t=clock.now() - 100))
(text,), stamp = inlet.pull_sample(30)
udp = [row.split()[1] for row in open("/proc/self/net/udp").readlines()[1:]]
searched_on = [address for address in udp if address.endswith(f":{16571:04X}")]
others = [EventStream(clock, Stream(lsl=True), *how) for how in ((False, "room B"), (True,))]
names = pylsl.StreamInlet(pylsl.resolve_byprop("name", "pavctl-events", timeout=30)[0])
names.open_stream(30)
stream.publish(PhaseStart(**dict.fromkeys(PhaseStart.__struct_fields__, 0)))
stream.publish(Flip(**dict.fromkeys(Flip.__struct_fields__, 0) | {"event": "cue"}))
assert names.pull_sample(30)[0] == ["cue"]
for other in others:
    other.open()
assert len({one.source_id() for one in pylsl.resolve_byprop("name", "pavctl", 3, 30)}) == 3
print(json.dumps([json.loads(text), pylsl.local_clock() - stamp, searched_on]))
names.close_stream()
inlet.close_stream()
stream.close()
"""


def test_lsl_carries_the_same_messages_and_is_found_on_loopback_alone():
    ran = run_lsl_script(_LSL_READER)
    assert ran.returncode == 0, ran.stderr
    message, age_s, searched_on = json.loads(ran.stdout)
    assert (message["format"], message["kind"], message["button"]) == (1, "button.press", 3)
    assert 100 <= age_s < 200
    assert set(searched_on) == {"0100007F:40BB"}  # 127.0.0.1, and no multicast group
