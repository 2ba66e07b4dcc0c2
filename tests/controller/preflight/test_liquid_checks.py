"""What the readiness list says of latches, lines and the mouthpiece, and which of it bars."""

from datetime import datetime, timedelta
from pathlib import Path

import pytest
from msgspec.structs import replace

from controller.bus.messages.findings import Check
from controller.preflight.liquid_checks import liquid_checks, mouthpiece_checks
from controller.preflight.supply import Supply
from controller.rig.launch import Launch
from controller.rig.settings import mock_rig
from devices.pumps.ledger import Ledger, Weighed, WrongLiquid
from devices.pumps.state import RigState

LAUNCH = Launch(mock_rig(), Path(), Path(), person="A")
NOW = datetime(2026, 3, 1, 9)
READY = Ledger(5, 9, liquid="juice", last_mouth="A", loaded_at=NOW)
READY.end_priming(LAUNCH.rig.lines["juice"])
READY.confirm_tip(LAUNCH.rig.lines["juice"])
SWAP = WrongLiquid("neutral", "juice")


def supply(next_ml=2.0, prime_ml=0.0, refill_before=(), chosen_in=None):
    return Supply(4, 4, next_ml, prime_ml, list(refill_before), chosen_in)


def found(needs, **fields):
    state = RigState(lines={"juice": replace(READY, **fields)})
    checks = liquid_checks(LAUNCH, state, {"juice": needs}, NOW)
    assert all((check.device, check.line) == ("line juice", "juice") for check in checks)
    return checks


def brief(checks):
    return [(check.status, check.step, check.bars) for check in checks]


PASS = ("pass", None, False)


@pytest.mark.parametrize(
    ("needs", "fields", "expected"),
    [
        (supply(), {}, [PASS]),
        (supply(5), {}, [PASS]),
        (supply(5.01), {}, [("warn", "load", True), PASS]),
        (supply(0.5), {"left_ml": 0}, [("warn", "load", True), PASS]),
        (supply(1, 6), {"primed": False}, [("warn", "load", True), ("warn", "prime", True), PASS]),
        (supply(), {"primed": False}, [("warn", "prime", True), PASS]),
        (supply(), {"tip_named_on": None}, [("warn", "name_tip", True), PASS]),
        (supply(9), {"liquid": "water"}, [("warn", "load", True), PASS]),
        (supply(), {"last_mouth": "B"}, [("warn", "load", True), PASS]),
        (supply(9), {"wrong": SWAP}, [("fail", "flush", True), PASS]),
        (supply(), {"weighed": Weighed(True, 1)}, [PASS]),
        (supply(), {"weighed": Weighed(False, -30)}, [PASS, ("fail", "weigh", True)]),
        (supply(0), {"primed": False}, [("warn", "prime", False), PASS]),
        (None, {"primed": False}, [("warn", "prime", False), PASS]),
        (None, {"liquid": None}, [("warn", "load", False)]),
        (supply(refill_before=["run 2"]), {}, [("warn", None, False)]),
        (supply(6, refill_before=["run 1"]), {}, [("warn", "load", True), PASS]),
        (supply(0, chosen_in="tasting"), {"liquid": None}, [PASS]),
        (supply(0, chosen_in="tasting"), {}, [PASS]),
        (supply(), {"mouths": ["A"]}, [PASS]),
        (supply(), {"mouths": ["A", "B"]}, [("warn", "new_tube", True), PASS]),
        (supply(0, chosen_in="tasting"), {"mouths": ["B"]}, [("warn", "new_tube", False), PASS]),
        (supply(), {"loaded_at": NOW - timedelta(hours=7)}, [("warn", "load", True), PASS]),
        (supply(chosen_in="tasting"), {"wrong": SWAP}, [("fail", "flush", True), PASS]),
    ],
)
def test_a_line_bars_a_phase_that_gives_from_it_until_it_is_ready(needs, fields, expected):
    assert brief(found(needs, **fields)) == expected


@pytest.mark.parametrize(
    ("needs", "fields", "words"),
    [
        (supply(), {}, "The syringe holds 5.0 ml. The visit still takes 4.0 ml."),
        (None, {"mouths": ["B"]}, "participant's mouth. Fit a new one."),
        (None, {}, "The syringe holds 5.0 ml."),
        (supply(5.25), {}, "Line juice is 0.25 ml short. Refill it."),
        (supply(), {"primed": False}, "Line juice is not primed. Prime it."),
        (supply(refill_before=["A", "B"]), {}, "takes 4.0 ml. Refill it before A and before B."),
        (supply(0, chosen_in="tasting"), {"liquid": None}, "chosen in tasting. Load it then."),
    ],
)
def test_the_first_finding_says_how_much_and_what_to_do(needs, fields, words):
    assert str(found(needs, **fields)[0]).endswith(words)


def test_a_line_without_a_ledger_must_be_loaded():
    assert brief(liquid_checks(LAUNCH, RigState(), {"juice": supply()}, NOW))[0] == (
        "warn",
        "load",
        True,
    )


def test_no_line_hides_the_findings_before_it():
    checks = liquid_checks(
        LAUNCH, RigState(stopped="Escape"), {"juice": supply(), "neutral": supply()}, NOW
    )
    assert [check.device for check in checks if check.bars] == ["rig", "line juice", "line neutral"]


def test_only_a_failed_weighing_can_be_overruled_and_each_failure_anew():
    first, second = (found(supply(), weighed=Weighed(False, bias))[-1] for bias in (-30, None))
    assert first.key and second.key and first.key != second.key
    assert "check: -30.0 %. Look for air" in str(first) and "check. Look" in str(second)
    assert not any(check.key for check in found(supply(9), primed=False, wrong=SWAP))


def test_stop_and_each_alarm_bar_every_phase():
    alarm, stop = liquid_checks(
        LAUNCH, RigState(stopped="Escape", alarms={"tea": "Stalled."}), {}, NOW
    )
    assert brief([alarm, stop]) == [("warn", "reset", True)] * 2
    assert (alarm.device, alarm.line, stop.device) == ("line tea", "tea", "rig")
    assert str(alarm) == "Line tea: Stalled. Clear the line, then reset."
    assert str(stop) == "STOP is latched (Escape). Reset it to go on."


def work(step, bars=True, line="juice"):
    return [Check("line juice", "warn", "", step=step, line=line, bars=bars)]


@pytest.mark.parametrize(
    ("mouth", "alarm", "others", "dosing", "seen", "expected"),
    [
        ("A", False, [], True, True, None),
        ("A", False, [], True, False, ("locate_mouthpiece", True)),
        ("A", False, [], False, False, ("locate_mouthpiece", False)),
        ("A", True, [], False, True, ("mouthpiece_out", True)),
        *(("A", False, work(step), True, True, ("mouthpiece_out", True))
          for step in ("new_tube", "flush", "load", "prime")),
        ("A", False, work("name_tip"), True, True, None),
        ("A", False, work("prime", bars=False), True, True, None),
        ("B", False, [], True, True, ("locate_mouthpiece", True)),
        ("B", True, [], False, True, ("locate_mouthpiece", True)),
        ("B", False, [], False, True, ("locate_mouthpiece", False)),
        (None, False, [], True, True, ("mouthpiece_in", True)),
        (None, False, work("reset", line=None), True, True, ("mouthpiece_in", True)),
        (None, False, work("prime"), True, True, None),
        (None, False, [], False, True, None),
    ],
)  # fmt: skip
def test_the_one_thing_to_do_with_the_mouthpiece(mouth, alarm, others, dosing, seen, expected):
    state = RigState(mouthpiece_in=bool(mouth), mouthpiece_of=mouth)
    state.alarms = {"juice": "Stalled."} if alarm else {}
    checks = list(mouthpiece_checks(state, "A", others, dosing=dosing, seen=seen))
    assert brief(checks) == ([("warn", *expected)] if expected else [])
    assert all(check.device == "rig" and check.message and check.fix for check in checks)
