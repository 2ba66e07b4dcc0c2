"""`simulate --fault`"""

import json

import pytest

from controller.bus.messages.faults import Struck
from controller.journal.history import History
from controller.rehearsal import faults
from controller.rehearsal.operator import SimulatedOperator
from controller.rehearsal.simulation import prepare_simulation
from controller.runtime.host import VirtualHost
from controller.visit.open_visit import OpenVisit
from devices.clock import sleep
from labfiles.errors import Refused

CHEAP = ("--set", "fractals=6", "--set", "rig.tracker.rate_hz=250")
# The exit status, the second dose's outcome, and what the operator is told.
EFFECTS = {
    "pump-stall": (1, "partial", "stalled"),
    "pump-reply-lost": (0, "completed", "did not answer the run command"),
    "pump-power-cut": (1, "unknown", "lost power"),
    "port-unplugged": (1, "unknown", "cut its power"),
    "pulse-missed": (0, "completed", "No pulse came for volume 13"),
    "pulse-doubled": (0, "completed", "done"),
    "scanner-stops": (1, "dropped", "pulses stopped"),
    "tracker-lost": (0, "completed", "no eye data until it is retried"),
    "engine-freeze": (1, None, "hung"),
    "disk-full": (1, None, "disk space"),
    "crash": (1, None, "crashed"),
}


def test_every_fault_is_tested_and_in_the_help(pavctl):
    assert {*EFFECTS, "signal-lost"} == faults.FAULTS.keys()
    shown = "".join(pavctl("simulate", "--help").out.replace("│", "").split())
    assert all(name in shown for name in faults.FAULTS)


def test_a_lost_signal_is_told_and_ends_no_run(pavctl, tmp_path):
    (plan := tmp_path / "grip.py").write_text(
        "from paradigms.api import *\n"
        "def plan(settings, subject):\n"
        "    yield Run('run', 1, tr_s=1)\n"
        "    yield Show(Cross(), 3)\n"
        "    yield Trial(1)\n"
        "    reading = yield Measure(Cross(), 'grip', 1)\n"
        "    yield Record(1, {'peak': reading.peak})\n"
        "PARADIGM = Paradigm('own', Settings, plan)\n"
    )
    out, fault = tmp_path / "data", ("--fault", "signal-lost@1:1")
    ran = pavctl("simulate", plan, "--subject", "01", "--out", out, *fault, *CHEAP[2:])
    assert ran.code == 0 and "grip" in ran.err
    assert History.read(out / "sourcedata" / "sub-01").attempts[0].records == {1: {"peak": None}}


@pytest.mark.parametrize("name", EFFECTS)
def test_a_fault_has_its_effect_and_the_same_command_carries_on(
    pavctl, tmp_path, monkeypatch, name
):
    if name != "crash":
        monkeypatch.setattr("controller.cli.run_visit.export_visit", lambda *_: None)  # the slowest
    command = ("simulate", "smoke", "--subject", "01", "--out", tmp_path, "--json", *CHEAP)
    status, outcome, told = EFFECTS[name]
    first = pavctl(*command, "--fault", f"{name}@1:7")
    assert first.code == status and told in " ".join(first.err.split())
    history = History.read(tmp_path / "sourcedata" / "sub-01")
    outcomes = [dose.outcome for dose in history.doses.values()]
    assert outcomes[0] == "completed" and (outcomes[1:] or [None])[0] == outcome
    extra = {"pulse-missed": -1, "pulse-doubled": 1}.get(name, 0)
    assert status or len(history.attempts[0].pulses) == 47 + extra

    again = pavctl(*command, "--fault", f"{name}@1:7")
    assert again.code == 0 and json.loads(again.out)["complete"]
    history = History.read(tmp_path / "sourcedata" / "sub-01")
    assert [event.name for event in history.others if isinstance(event, Struck)] == [name]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("crash", "write NAME@RUN:SECONDS"),
        ("crash@1:-3", "write NAME@RUN:SECONDS"),
        ("crash@1:nan", "write NAME@RUN:SECONDS"),
        ("pump-stal@1:3", "Did you mean pump-stall?"),
        ("crash@0:3", "from 1 to 1"),
        ("crash@2:3", "no run 2"),
        ("crash@1:30", "lasts 28.0 s"),
        ("pump-stall@1:25", "its last is at 22.5 s"),
    ],
)
def test_a_fault_that_could_never_strike_is_refused_first(pavctl, tmp_path, typed, message):
    out = tmp_path / "data"
    result = pavctl("simulate", "smoke", "--subject", "1", "--out", out, *CHEAP, "--fault", typed)
    assert result.code == 2 and message in " ".join(result.err.split())
    assert not out.exists()


def test_a_fault_that_came_too_late_is_named(pavctl, tmp_path):
    command = ("simulate", "smoke", "--subject", "01", "--out", tmp_path, *CHEAP)
    both = ("--fault", "crash@1:15", "--fault", "Pulse_Missed@1:26")
    assert pavctl(*command, *both).code == 1
    again = pavctl(*command, *both)
    assert again.code == 0 and "pulse-missed@1:26 did not strike" in again.err


def test_with_a_start_button_the_scanner_waits_for_it(tmp_path):
    changes = ["fractals=6", "mock.start_button=true", "rig.tracker.kind=none"]
    visit = prepare_simulation("smoke", "01", tmp_path, assignments=changes)
    with OpenVisit(visit, VirtualHost()) as session:
        with pytest.raises(Refused, match="Arm one first"):
            faults.start_scan(session)
        SimulatedOperator().prepare(session, visit.phases[0])
        session.begin()
        sleep(session.clock, 60)
        assert session.state == "ARMED"
        faults.start_scan(session)
        session.await_end()
        assert session.state == "FINISHED"
