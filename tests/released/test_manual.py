"""A program that follows the manual of release 7ae8a1b still works."""

import json
import subprocess
import sys
import time
import urllib.request
from http import HTTPStatus
from pathlib import Path

import pytest

from tests.released import interface

STORED = Path(__file__).parent / "7ae8a1b"
MANUAL = json.loads((STORED / "manual.json").read_text())
CONSOLE_COMMANDS = [
    {"do": "note", "text": "Moved"},
    {"do": "begin", "turn": "old", "choice": "keep"},
    {"do": "pause"},
    {"do": "redo", "phase": 4, "reason": "Moved"},
    {"do": "leave_out", "phase": 7, "reason": "Tired"},
    {"do": "electrodes", "stimulator": "shock", "on": True},
    {"do": "try_level", "stimulator": "shock", "turn": "old", "level": "2 mA"},
    {"do": "choose_level", "stimulator": "shock", "turn": "old", "level": "2 mA"},
    {"do": "rate_level", "stimulator": "shock", "turn": "old", "rating": "5"},
    {"do": "series", "number": "7", "phase": 4, "attempt": 1},
    {"do": "scan", "name": "T1", "number": "2"},
    {"do": "scan", "name": "T2", "number": "2", "scan": 1},
    {"do": "leave_out_runs", "reason": "Tired"},
]


def missing(before, now):
    lacking = {key: set(items) - set(now.get(key, ())) for key, items in before.items()}
    return {key: items for key, items in lacking.items() if items or key not in now}


@pytest.mark.parametrize("part", ["names", "commands", "rig_keys"])
def test_nothing_is_gone(part):
    assert missing(MANUAL[part], getattr(interface, part)()) == {}


def test_arguments_keep_their_names_and_their_order():
    now = interface.parameters()
    for name, before in MANUAL["parameters"].items():
        assert {one.lstrip("*") for one in before} <= {one.lstrip("*") for one in now[name]}, name
        in_order = [one for one in before if one[0] != "*"]
        assert [one for one in now[name] if one in in_order] == in_order, name


def test_json_keys(tmp_path):
    assert missing(MANUAL["json_keys"], interface.json_keys(tmp_path)) == {}


@pytest.mark.parametrize("folder", sorted((STORED / "templates").iterdir()), ids=lambda f: f.name)
def test_the_protocol_and_wording_that_init_wrote_are_accepted(pavctl, folder):
    wording = f"wording={(folder / 'wording.toml').as_posix()}"
    result = pavctl("plan", folder / "protocol.toml", "--set", wording)
    assert result.code == 0, result.err


def test_the_consoles_documented_commands_and_view(tmp_path):
    command = [sys.executable, "-m", "controller", "console", "--simulate", "--no-browser"]
    command += ["--out", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as console:
        address = console.stdout.readline().strip()

        def idle_view(opened=True):
            for _ in range(600):
                time.sleep(0.1)
                with urllib.request.urlopen(address + "view") as response:
                    view = json.load(response)
                if not view["busy"] and opened == (view["state"] in ("WAITING", "FINISHED")):
                    return view
            raise TimeoutError(view)

        def refusal(order):
            idle_view(opened=order["do"] != "open")
            try:
                answer = urllib.request.urlopen(address + "command", json.dumps(order).encode())
            except urllib.error.HTTPError as error:
                if error.status != HTTPStatus.CONFLICT:  # which means understood, and refused
                    raise
                answer = error
            with answer:
                return json.load(answer)["refusal"]

        try:
            assert refusal({"do": "open", "subject": "01", "protocol": "smoke"}) is None
            refusals = [refusal(order) for order in CONSOLE_COMMANDS]
            with pytest.raises(urllib.error.HTTPError):
                refusal({"do": "dance"})
            view = idle_view()
        finally:
            console.terminate()
    assert (refusals[0], *refusals[-3:]) == (None,) * 4
    assert view["format"] == 1
    assert {"turn", "phases", "remaining_runs", "work_up_turn", "runs"} <= view["visit"].keys()
    assert [scan["name"] for scan in view["visit"]["scans"]] == ["T2"]
