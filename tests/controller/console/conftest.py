"""The console as its users meet it: the real command, a real socket and a real browser."""

import http.client
import json
import shutil
import signal
import subprocess
import sys
import time
from urllib.parse import urlsplit

import pytest

PATIENCE_S = 90  # for a loaded machine


class Console:
    def __init__(self, out, *arguments):
        self.out = out
        command = [sys.executable, "-m", "controller", "console", "--no-browser", "--out", out]
        self.process = subprocess.Popen(
            [*map(str, command), *map(str, arguments)], stdout=subprocess.PIPE, text=True
        )
        self.address = self.process.stdout.readline().strip()
        self.port, self.root = urlsplit(self.address).port, urlsplit(self.address).path
        self.until(lambda view: not view["busy"])

    def request(self, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        try:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def ask(self, do, **fields):
        """The refusal, or None."""
        while True:
            body = json.dumps({"do": do, **fields})
            refusal = json.loads(self.request(self.root + "command", body)[1])["refusal"]
            if not (refusal and refusal.startswith(("Too many", "That was held up"))):
                return refusal
            time.sleep(0.2)

    def do(self, do, **fields):
        assert self.ask(do, **fields) is None

    def view(self):
        return json.loads(self.request(self.root + "view")[1])

    def until(self, condition):
        return self.poll(lambda: view if condition(view := self.view()) else None)

    @staticmethod
    def poll(look):
        give_up = time.monotonic() + PATIENCE_S
        while not (found := look()):
            assert time.monotonic() < give_up, "it never came about"
            time.sleep(0.05)
        return found

    def reach(self, state):
        return self.until(lambda view: view["state"] == state and not view["busy"])

    def open(self, subject):
        self.do("open", subject=subject)
        return self.reach("WAITING")

    def begin(self, **fields):
        self.do("begin", turn=self.view()["visit"]["turn"], **fields)

    def events(self, kind):
        paths = sorted(self.out.glob("sourcedata/sub-*/journal-*.jsonl"))
        lines = (line for path in paths for line in path.read_bytes().split(b"\n")[:-1])
        return [event for event in map(json.loads, lines) if event["kind"] == kind]

    def quit(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(PATIENCE_S)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


@pytest.fixture
def start_console(tmp_path):
    started = []

    def start(*arguments):
        started.append(Console(tmp_path / "data", *arguments))
        return started[-1]

    yield start
    for console in started:
        console.kill()


@pytest.fixture(scope="module")
def idle_console(tmp_path_factory):
    """A training rig with a visit open, on which `prime` would move liquid."""
    long_flush = "rig.lines.juice.tubing_ml=12"
    out = tmp_path_factory.mktemp("console")
    console = Console(out, "smoke", "--simulate", "--set", long_flush)
    try:
        console.open("01")
        console.do("refill", line="juice", ml="60")
        yield console
    finally:
        console.kill()


@pytest.fixture
def page():
    """Fails the test if the page throws, breaks its own policy or reaches for another host."""
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    sync_api.expect.set_options(timeout=1000 * PATIENCE_S)
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        context = browser.new_context(viewport={"width": 1366, "height": 768})
        context.set_default_timeout(1000 * PATIENCE_S)
        faults, hosts = [], set()
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda said: "Security Policy" in said.text and faults.append(said))
        context.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        yield context.new_page()
        browser.close()
    assert not faults
    assert hosts <= {"127.0.0.1", None}
