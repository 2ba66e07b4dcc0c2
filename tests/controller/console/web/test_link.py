"""The controller's end of the pipe, with this test in the web process's place."""

import multiprocessing
import types

import msgspec
import pytest

from controller.console.frames import Order, Reply, Update
from controller.console.web.link import ServerLink


@pytest.fixture
def ends(monkeypatch, tmp_path):
    ours, theirs = multiprocessing.Pipe()

    def start_server(link):
        link._pipe = theirs
        link._server = types.SimpleNamespace(kill=lambda: None, join=lambda: None)

    monkeypatch.setattr(ServerLink, "_start_server", start_server)
    link = ServerLink(0, tmp_path)
    yield link, ours
    ours.close()
    link.close()


def send(pipe, secret, number, command):
    pipe.send_bytes(msgspec.json.encode(Order(secret, number, 0.0, command)))


def test_stop_cancels_what_it_overtakes_and_strangers_are_not_heard(ends):
    link, pipe = ends
    pipe.send_bytes(b"noise")
    send(pipe, "a guess", 1, b'{"do": "prime", "line": "juice"}')
    send(pipe, link._secret, 2, b'{"do": "reset"}')
    send(pipe, link._secret, 0, None)
    assert pipe.poll(60)
    reply = msgspec.json.decode(pipe.recv_bytes(), type=Reply)
    assert (reply.number, reply.refusal) == (2, "STOP was pressed, so this was not done.")
    assert link._stop.wait(60)
    assert link.next_order() is None


def test_a_server_that_does_not_read_holds_nothing_up_and_then_gets_the_latest(ends):
    link, pipe = ends
    for number in range(2000):  # far more than a pipe holds
        link.publish(Update(msgspec.Raw(msgspec.json.encode([number, "x" * 100_000]))))
    numbers = []
    while 1999 not in numbers:
        assert pipe.poll(60)
        numbers.append(msgspec.json.decode(pipe.recv_bytes())["view"][0])
    assert len(numbers) < 100
