"""Whatever lacks the token, or comes from elsewhere, is refused and moves no liquid."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

PRIME = json.dumps({"do": "prime", "line": "neutral"})
PATHS = ["", "app.js", "view", "mirror/1.png", "report/01", "docs"]


def watch(console, root=None, **options):
    return connect(
        f"ws://127.0.0.1:{console.port}{root or console.root}live", proxy=None, **options
    )


@pytest.fixture
def console(idle_console):
    before = len(idle_console.events("dose.intent"))
    yield idle_console
    idle_console.do("note", text="after all that was asked before")
    assert len(idle_console.events("dose.intent")) == before
    assert idle_console.view()["state"] == "WAITING"


def test_the_request_that_the_others_spoil_does_move_liquid(idle_console):
    origin = f"http://127.0.0.1:{idle_console.port}"
    assert idle_console.request(idle_console.root + "command", PRIME, Origin=origin)[0] == 200
    assert idle_console.poll(lambda: idle_console.events("emulator.pumped"))


@pytest.mark.parametrize("spoil", [
    lambda token: "/",
    lambda token: "//",
    lambda token: f"/{token[:-1]}/",
    lambda token: f"/{token}0/",
    lambda token: f"/{'0' * len(token)}/",
    lambda token: f"/x/../{token}/",
    lambda token: "/%ff%c3%a9/",
])  # fmt: skip
def test_the_token_is_needed_for_the_page_and_its_data(console, spoil):
    root = spoil(console.root.strip("/"))
    assert {console.request(root + path)[0] for path in PATHS} == {403}
    assert console.request(root + "command", PRIME)[0] == 403
    assert console.request(root + "command", '{"do": "stop"}')[0] == 403
    with pytest.raises(InvalidStatus, match="403"):
        watch(console, root)


@pytest.mark.parametrize(
    "origin", ["null", "http://lab.invalid", "http://127.0.0.1:1", "https://127.0.0.1:{port}", ""]
)
def test_another_origin_is_refused_even_with_the_token(console, origin):
    origin = origin.format(port=console.port)
    assert console.request(console.root + "command", PRIME, Origin=origin)[0] == 403
    assert console.request(console.root + "view", Origin=origin)[0] == 403
    with pytest.raises(InvalidStatus, match="403"):
        watch(console, additional_headers={"Origin": origin})


@pytest.mark.parametrize("host", ["lab.invalid:{port}", "127.0.0.1", "localhost.invalid:{port}"])
def test_another_host_name_is_refused_even_with_the_token(console, host):
    host = host.format(port=console.port)
    assert console.request(console.root, Host=host)[0] == 403
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert console.request(console.root + "command", PRIME, **headers)[0] == 403


@pytest.mark.parametrize("path", ["../server.py", "..%2fserver.py", "report/..%2f..%2fREADME"])
def test_only_the_page_and_reports_are_served(console, path):
    assert console.request(console.root + path)[0] == 404


@pytest.mark.parametrize("body", [
    b"", b"[]", b"\xff", b"[" * 20_000, b'{"do": "dose"}', b'{"do": "prime"}',
    b'{"do": "prime", "line": "juice", "ml": 50}', b'{"do": "speed", "times": 1e9}',
    b'{"do": "note", "text": "\\ud800"}', b'{"do": "note", "text": "%s"}' % (b"x" * 40_000),
], ids=lambda body: repr(body[:30]))  # fmt: skip
def test_a_malformed_command_is_refused_in_words(console, body):
    def answered():  # and not turned away as one of too many
        status, answer = console.request(console.root + "command", body)
        return status != 409 and (status, answer)

    status, answer = console.poll(answered)
    assert status in (400, 413)
    assert json.loads(answer)["refusal"]


@pytest.mark.parametrize(("do", "fields", "words"), [
    ("refill", {"line": "juice", "ml": "lots"}, "not a number"),
    ("refill", {"line": "juice", "ml": "nan"}, "not a number"),
    ("refill", {"line": "juice", "ml": "600"}, "holds 0 to 60"),
    ("prime", {"line": "wine"}, "The lines are: juice, neutral"),
    ("practice", {"line": "neutral"}, "Load it with neutral"),
    ("weigh", {"line": "juice", "grams": "3"}, "Dispense"),
    ("begin", {"turn": "01/7/7"}, "has moved on"),
    ("series", {"number": "²"}, "no series number"),
    ("note", {"text": " \n"}, "1 to 2000"),
    ("retry", {"worker": "coffee"}, "no coffee"),
    ("fault", {"name": "flood"}, "The faults are"),
    ("scanner", {}, "Arm one first"),
    ("open", {"subject": "02"}, "Close it first"),
])  # fmt: skip
def test_a_command_that_cannot_be_done_says_why(console, do, fields, words):
    assert words in console.ask(do, **fields)


def test_a_viewer_gets_the_whole_view_and_cannot_command(console):
    with watch(console) as viewer:
        assert json.loads(viewer.recv(30))["visit"]["subject"] == "01"
        viewer.send(PRIME)
        with pytest.raises(ConnectionClosed):
            for _ in range(300):
                viewer.recv(30)


def test_stop_overtakes_a_slow_command_and_a_flood(idle_console):
    console, seen = idle_console, json.dumps({"do": "seen", "entry": 1})
    sent = len(console.events("dose.sent"))
    with ThreadPoolExecutor(40) as pool:
        flushing = pool.submit(console.ask, "flush", line="juice")
        console.poll(lambda: len(console.events("dose.sent")) > sent)
        assert "Flushing. Wait" in console.ask("prime", line="neutral")
        flood = [pool.submit(console.request, console.root + "command", seen) for _ in range(200)]
        console.do("stop")
        assert flushing.result()
    assert {answer.result()[0] for answer in flood} <= {200, 409}
    assert all(stop["confirmed"] for stop in console.reach("STOPPED")["visit"]["stops"])
    console.do("reset")
