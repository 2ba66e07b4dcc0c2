"""Each piece of work on a line, and the step that the line needs next."""

from datetime import datetime, timedelta

import pytest
from msgspec.structs import replace

from devices.pumps.ledger import Ledger, Loaded, WrongLiquid
from devices.pumps.line import Line

LINE = Line(
    pump="new-era", port="COM3", address=1, liquid="juice", syringe="BD 60 ml", tubing_ml=15
)
TAPPED = LINE.model_copy(update={"tap_ml": 1})
REUSED = LINE.model_copy(update={"flush_approved": True})
NOW = datetime(2026, 3, 1, 9)
READY = Ledger(
    left_ml=5, filled_ml=9, primed=True, liquid="juice", tube="juice", tip_named_on="COM3#1",
    last_mouth="A", primed_on="COM3#1", moved_ml=15.5, loaded_at=NOW,
)  # fmt: skip
FORGOTTEN = {"liquid": None, "tube": None, "tip_named_on": None, "primed": False, "assumed": False}
FORGOTTEN |= {"moved_ml": 0}
SWAP = WrongLiquid("tea", "juice")


def changed(work, **before):
    """The fields that `work` changes in a ready line."""
    ledger, old = replace(READY, **before), replace(READY, **before)
    work(ledger)
    now = {name: getattr(ledger, name) for name in Ledger.__struct_fields__}
    return {name: value for name, value in now.items() if value != getattr(old, name)}


def test_a_fresh_line_goes_through_load_prime_and_tip():
    ledger = Ledger()
    for step, work in (
        ("load", lambda: ledger.load(Loaded(9, "juice", NOW), LINE, "A")),
        ("prime", lambda: ledger.end_priming(LINE)),
        ("name_tip", lambda: ledger.confirm_tip(LINE)),
    ):
        assert ledger.unready("j", LINE, "A").step == step
        work()
    assert ledger.unready("j", LINE, "A") is None
    assert ledger == replace(READY, left_ml=9, last_mouth=None, mouths=[])


@pytest.mark.parametrize(
    ("fields", "step", "cause", "remedy"),
    [
        ({"last_mouth": "B"}, "load", "in another participant's mouth", "Load it with juice"),
        ({"mouths": ["A", "B"]}, "new_tube", "in another participant's mouth", "Fit a new one."),
        ({"flushed_mouths": ["B"]}, "new_tube", "in another participant's mouth", "Fit a new one."),
        ({"loaded_at": NOW - timedelta(days=21)}, "load", "last 6 hours", "Load it with fresh"),
        ({"loaded_at": NOW + timedelta(days=1)}, "load", "last 6 hours", "Load it with fresh"),
        ({"loaded_at": None}, "load", "last 6 hours", "Load it with fresh"),
        ({"moved_ml": 15}, "prime", "has not reached its tip", "Prime"),
        ({"primed_on": "COM4#1"}, "prime", "Line j is not primed", "Prime"),
        ({"liquid": None}, "load", "What line j holds is not known", "Load it with juice"),
        ({"left_ml": None}, "load", "What line j holds is not known", "Load it with juice"),
        ({"liquid": "water"}, "load", "Line j holds water", "Load it with juice"),
        ({"primed": False}, "prime", "Line j is not primed", "Prime"),
        ({"tip_named_on": None}, "name_tip", "tip of line j", "Name the liquid"),
        ({"tip_named_on": "COM3#2"}, "name_tip", "tip of line j", "Name the liquid"),
        ({"tip_named_on": "COM4#1"}, "name_tip", "tip of line j", "Name the liquid"),
        ({"wrong": SWAP}, "flush", "juice came out of line tea", "Put the syringes"),
        ({"wrong": SWAP, "primed": False}, "flush", "Line j is barred", "Put the syringes"),
        ({"wrong": replace(SWAP, flushed=True)}, "flush", "Line j is barred", "Put the syringes"),
        ({"wrong": replace(SWAP, flushed=True), "primed": False}, "prime", "is barred", "Prime"),
    ],
)
def test_any_one_flaw_makes_a_line_unready(fields, step, cause, remedy):
    unready = replace(READY, **fields).unready("j", LINE, "A", NOW)
    assert unready.step == step and cause in unready.cause and unready.remedy.startswith(remedy)


def test_at_the_bench_every_mouth_is_anothers():
    assert "in a participant's mouth" in READY.unready("j", LINE, "").cause


def test_a_load_needs_a_new_prime_and_tip_and_leaves_the_tube_as_it_was():
    assert changed(lambda ledger: ledger.load(Loaded(7, "water", NOW), LINE, "A")) == {
        "left_ml": 7, "filled_ml": 7, "liquid": "water", "primed": False, "tip_named_on": None,
        "moved_ml": 0,
    }  # fmt: skip
    unnamed = changed(lambda ledger: ledger.load(Loaded(7), LINE, "A"), liquid=None)
    assert (unnamed["liquid"], unnamed["assumed"]) == ("juice", True)


def test_a_load_for_the_next_person_trusts_nothing_in_the_tube():
    after = changed(lambda ledger: ledger.load(Loaded(7, "juice"), LINE, "B"))
    assert (after["tube"], after["last_mouth"]) == (None, None)


def test_pushing_another_liquid_leaves_a_mixture():
    assert changed(Ledger.begin_pushing) == {}
    assert changed(Ledger.begin_pushing, liquid="water") == {"primed": False, "tube": None}


def test_a_flush_unprimes_and_forgets_a_liquid_that_was_only_assumed():
    emptied = {"primed": False, "tube": None, "tip_named_on": None, "moved_ml": 0}
    assert changed(Ledger.begin_flushing) == emptied
    assert changed(Ledger.begin_flushing, assumed=True) == FORGOTTEN


def test_only_a_flush_and_then_the_right_tip_lift_a_bar():
    ledger = replace(READY, assumed=True)
    ledger.bar(replace(SWAP))
    assert ledger == replace(READY, wrong=SWAP, **FORGOTTEN)
    ledger.load(Loaded(7, at=NOW), LINE, "A")
    ledger.end_flushing()
    assert (ledger.tube, ledger.primed, ledger.wrong.flushed) == ("juice", False, True)
    ledger.end_priming(LINE)
    ledger.confirm_tip(LINE)
    assert ledger == replace(READY, left_ml=7, filled_ml=7)


def test_a_line_that_goes_into_another_mouth_is_no_longer_ready():
    assert changed(lambda ledger: ledger.enter_mouth("A")) == {}
    after = changed(lambda ledger: ledger.enter_mouth("B"), assumed=True, mouths=["A"])
    assert after == FORGOTTEN | {"last_mouth": "B", "mouths": ["A", "B"]}


@pytest.mark.parametrize(
    ("line", "liquid", "thorough", "needed"),
    [
        (REUSED, "Water", True, False),
        (REUSED, "water", False, True),
        (REUSED, "juice", True, True),
        (REUSED, None, True, True),
        (LINE, "water", True, True),
    ],
)
def test_only_an_approved_and_whole_flush_with_water_does_for_a_new_tube(
    line, liquid, thorough, needed
):
    ledger = replace(READY, liquid=liquid)
    ledger.end_flushing(thorough)
    assert (ledger.needs_new_tube(line, "B"), ledger.needs_new_tube(line, "A")) == (needed, False)
    ledger.replace_tube()
    assert not ledger.needs_new_tube(line, "B")


def test_an_older_file_cannot_vouch_for_a_used_tube():
    assert Ledger(last_mouth="A", mouths=[]).needs_new_tube(REUSED, "B")


def test_a_real_line_needs_its_tubes_volume():
    unmeasured = LINE.model_copy(update={"tubing_ml": 0})
    assert READY.unready("j", unmeasured, "A").step == "measure_tube"


@pytest.mark.parametrize(
    ("before", "loaded", "prime_ml"),
    [
        ({}, Loaded(9, "juice", NOW), 1.5),
        ({"at_tap": True, "primed": False, "left_ml": 9}, Loaded(9, "juice", NOW), 1.5),  # retyped
        ({"at_tap": True, "tip_named_on": None}, Loaded(9, "juice", NOW), 15.5),
        ({"tip_named_on": None}, Loaded(9, "juice", NOW), 15.5),
        ({"last_mouth": "B"}, Loaded(9, "juice", NOW), 15.5),
        ({}, Loaded(9, "water", NOW), 15.5),
        ({}, Loaded(9, "juice", NOW + timedelta(days=1)), 15.5),
    ],
)
def test_a_tap_will_do_only_if_the_tube_beyond_it_is_known_to_be_right(before, loaded, prime_ml):
    ledger = replace(READY, **before)
    ledger.load(loaded, TAPPED, "A")
    assert ledger.unreached_ml(TAPPED) == prime_ml
