"""Each piece of work on a line, and the step that the line needs next."""

import pytest
from msgspec.structs import replace

from devices.pumps.ledger import Ledger, Loaded, WrongLiquid
from devices.pumps.line import Line

LINE = Line(pump="new-era", port="COM3", address=1, liquid="juice", syringe="BD 60 ml")
READY = Ledger(
    left_ml=5, filled_ml=9, primed=True, liquid="juice", tube="juice", tip_named_on="COM3#1",
    last_mouth="A", primed_on="COM3#1",
)  # fmt: skip
FORGOTTEN = {"liquid": None, "tube": None, "tip_named_on": None, "primed": False, "assumed": False}
SWAP = WrongLiquid("tea", "juice")


def changed(work, **before):
    """The fields that `work` changes in a ready line."""
    ledger, old = replace(READY, **before), replace(READY, **before)
    work(ledger)
    now = {name: getattr(ledger, name) for name in Ledger.__struct_fields__}
    return {name: value for name, value in now.items() if value is not getattr(old, name)}


def test_a_fresh_line_goes_through_load_prime_and_tip():
    ledger = Ledger()
    for step, work in (
        ("load", lambda: ledger.load(Loaded(9, "juice"), LINE, "A")),
        ("prime", lambda: ledger.end_priming(LINE)),
        ("name_tip", lambda: ledger.confirm_tip(LINE)),
    ):
        assert ledger.unready("j", LINE, "A").step == step
        work()
    assert ledger.unready("j", LINE, "A") is None
    assert ledger == replace(READY, left_ml=9, last_mouth=None)


@pytest.mark.parametrize(
    ("fields", "step", "cause", "remedy"),
    [
        ({"last_mouth": "B"}, "load", "in another participant's mouth", "Load it with juice"),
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
    unready = replace(READY, **fields).unready("j", LINE, "A")
    assert unready.step == step and cause in unready.cause and unready.remedy.startswith(remedy)


def test_at_the_bench_every_mouth_is_anothers():
    assert "in a participant's mouth" in READY.unready("j", LINE, "").cause


def test_a_load_needs_a_new_prime_and_tip_and_leaves_the_tube_as_it_was():
    assert changed(lambda ledger: ledger.load(Loaded(7, "water"), LINE, "A")) == {
        "left_ml": 7, "filled_ml": 7, "liquid": "water", "primed": False, "tip_named_on": None,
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
    emptied = {"primed": False, "tube": None, "tip_named_on": None}
    assert changed(Ledger.begin_flushing) == emptied
    assert changed(Ledger.begin_flushing, assumed=True) == FORGOTTEN


def test_only_a_flush_and_then_the_right_tip_lift_a_bar():
    ledger = replace(READY, assumed=True)
    ledger.bar(replace(SWAP))
    assert ledger == replace(READY, wrong=SWAP, **FORGOTTEN)
    ledger.load(Loaded(7), LINE, "A")
    ledger.end_flushing()
    assert (ledger.tube, ledger.primed, ledger.wrong.flushed) == ("juice", False, True)
    ledger.end_priming(LINE)
    ledger.confirm_tip(LINE)
    assert ledger == replace(READY, left_ml=7, filled_ml=7)


def test_a_line_that_goes_into_another_mouth_is_no_longer_ready():
    assert changed(lambda ledger: ledger.enter_mouth("A")) == {"mouths": ["A"]}
    after = changed(lambda ledger: ledger.enter_mouth("B"), assumed=True, mouths=["A"])
    assert after == FORGOTTEN | {"last_mouth": "B", "mouths": ["A", "B"]}


def test_a_used_tube_is_marked_until_it_is_rinsed_with_water_or_replaced():
    used = replace(READY, mouths=["A"])
    assert used.unrinsed("B") and not used.unrinsed("A")
    assert changed(Ledger.end_flushing, mouths=["A"]) == {}
    assert changed(Ledger.end_flushing, mouths=["A"], liquid="Water")["mouths"] == []
    assert changed(Ledger.end_flushing, mouths=["A"], liquid=None) == {"tube": None}
    new = changed(Ledger.replace_tube, mouths=["A"])
    assert new == {"primed": False, "tube": None, "tip_named_on": None, "mouths": []}
