"""On a rig of real processes: the run owes nothing to the page, and STOP little to anyone."""

import contextlib
import json
import os
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from testbed.faces import PLAN, typist

RIG = """
[lines.juice]
pump = "new-era"
syringe = "BD 60 ml"
tubing_ml = 0.1
mock = true
[lines.neutral]
pump = "new-era"
syringe = "BD 60 ml"
tubing_ml = 0.1
mock = true
[scanner]
mock = true
[buttons]
source = "none"
[screen]
mock = true
[tracker]
kind = "none"
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="it freezes processes, found in /proc")


@pytest.fixture
def rig_file(tmp_path):
    (tmp_path / "rig.toml").write_text(RIG)
    return tmp_path / "rig.toml"


def web_process(console):
    """The controller's child that holds the listening socket."""
    pid = console.process.pid
    rows = (row.split() for row in Path("/proc/net/tcp").read_text().splitlines())
    [inode] = [
        row[9] for row in rows if row[1] == f"0100007F:{console.port:04X}" and row[3] == "0A"
    ]
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            for handle in Path(f"/proc/{child}/fd").iterdir():
                with contextlib.suppress(OSError):
                    if str(handle.readlink()) == f"socket:[{inode}]":
                        return int(child)
    return None


@contextlib.contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


@linux
def test_a_run_outlives_its_server_and_stop_outlives_the_controller(
    start_console, rig_file, pavctl
):
    console = start_console("smoke", "--rig", rig_file, "--set", "lead_in_s=600")
    rig_file.write_text('name = "Bay 2"' + RIG)
    assert console.open("01")["rig"] == "Bay 2"  # a correction needs no restart
    assert "training rig" in console.ask("speed", times=4)
    second = pavctl("console", "--rig", rig_file, "--no-browser")
    assert (second.code, second.out) == (1, "")
    assert "Another pavctl" in second.err

    for line in ("juice", "neutral"):
        console.do("refill", line=line, ml="60")
        console.do("prime", line=line)
        console.do("tip", line=line, liquid=line)
    primes = len(console.events("dose.intent"))
    console.do("mouthpiece", inserted=True)
    console.begin()
    console.reach("RUNNING")
    server = web_process(console)
    with frozen(server):
        heard = len(console.events("scanner.pulse"))
        console.poll(lambda: len(console.events("scanner.pulse")) > heard + 3)
    os.kill(server, signal.SIGKILL)
    time.sleep(0.2)
    assert console.view()["state"] == "RUNNING"  # from a new server, at the same address
    assert "Wait for the end" in console.ask("practice", line="juice")

    with ThreadPoolExecutor() as pool:
        with frozen(console.process.pid):
            reset = pool.submit(console.request, console.root + "command", '{"do": "reset"}')
            time.sleep(3.5)  # longer than a command keeps
            console.do("stop")
            console.poll(lambda: len(console.events("pump.stopped")) == 2)
        assert json.loads(reset.result()[1])["refusal"]
    view = console.reach("STOPPED")
    assert view["visit"]["stopped"] == "pressed on the console"
    assert len(console.events("dose.intent")) == primes

    assert console.quit() == 1
    assert list(console.out.glob("sub-01/func/*acq-attempt1*_events.tsv"))


def test_an_absent_screen_bars_a_phase_in_both_faces_unless_it_is_overruled(
    start_console, tmp_path, xvfb, monkeypatch, pavctl
):
    pytest.importorskip("psychopy")
    monkeypatch.setenv("DISPLAY", xvfb)
    rig, plan = tmp_path / "rig.toml", tmp_path / "plan.py"
    rig.write_text(
        'screen = {index = 1, width_px = 1280, height_px = 720}\nscanner.source = "none"\n'
        'buttons = {mock = true}\ntracker.kind = "none"\n'
    )
    plan.write_text(PLAN.replace("yield Deliver", "_ = Deliver").replace("= 2", "= 1"))
    with typist(()):
        ran = pavctl("run", plan, "--subject", "01", "--out", tmp_path / "data", "--rig", rig)
    assert (ran.code, "Screen 1 is absent" in ran.out) == (1, True)

    console = start_console(plan, "--rig", rig)
    console.do("open", subject="01")
    view = console.until(
        lambda view: any(c["key"] for c in view.get("visit", {}).get("checks", ()))
    )
    assert "Screen 1 is absent" in console.ask("begin", turn=view["visit"]["turn"])
    assert not console.events("phase.start")
    for check in view["visit"]["checks"]:
        if check["bars"]:
            console.do("overrule", finding=check["key"], reason="It is cloned")
    console.begin()
    assert console.events("operator.overrule")[0]["reason"] == "It is cloned"


def test_the_server_dies_with_the_controller(start_console):
    console = start_console("--simulate")
    console.kill()

    def refused():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", console.port)) != 0

    assert console.poll(refused)


def test_a_port_in_use_is_named(pavctl, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = pavctl("console", "--simulate", "--out", tmp_path, "--port", port)
    assert result.code == 1
    assert f"Port {port} cannot be used" in result.err


@pytest.mark.parametrize(("arguments", "words"), [
    ((), "--rig FILE, or --simulate"),
    (("--rig", "absent.toml"), "absent.toml"),
    (("smoek", "--simulate"), "no protocol 'smoek'"),
    (("smoke", "--simulate", "--set", "rnus=2"), "rnus"),
    (("--simulate", "--out", __file__), "is a file"),
])  # fmt: skip
def test_bad_arguments_are_refused_before_anything_is_served(pavctl, arguments, words):
    result = pavctl("console", *arguments)
    assert (result.code, result.out) == (2, "")
    assert words in result.err
