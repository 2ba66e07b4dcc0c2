"""The judge's own model of the syringes and tubes."""

import pytest

from devices.pumps.motor import Stroke
from testbed.campaign.log import LogEntry
from testbed.campaign.tubes import Tubes


def after(*happened):
    """Log entries, and numbers for the millilitres of a stroke, on a tube of 1 ml."""
    log = [LogEntry(t, *one) for t, one in enumerate(happened) if isinstance(one, tuple)]
    volumes = [(t, ml) for t, ml in enumerate(happened) if isinstance(ml, float)]
    return Tubes({"a": 1}, log, [("a", Stroke(t, t + 0.5, ml, ml)) for t, ml in volumes])["a"]


def test_a_liquid_reaches_the_tip_only_once_it_has_filled_the_tube():
    juice, water = ("load", "juice", "a", 5), ("load", "water", "a", 5)
    assert after(juice, 0.9).at_tip == "air"
    assert (
        after(juice, 0.9, 0.2).at_tip == after(juice, ("fill-by-hand", "", "a")).at_tip == "juice"
    )
    tube = after(juice, 2.0, water, 0.3)
    assert [(p.liquid, round(p.ml, 6)) for p in tube.portions] == [("juice", 0.7), ("water", 0.3)]
    assert tube.syringe.ml == pytest.approx(4.7)
    assert after(juice, 2.0, ("new-tube", "", "a")).at_tip == "air"


def test_what_was_connected_to_a_mouth_stays_marked_until_it_is_pushed_out():
    juice = "load", "juice", "a", 5
    used = juice, 2.0, ("mouthpiece-in", "01")
    assert after(*used, 2.0).portions[0].mouths == {"01"}
    assert after(*used, juice, 0.5).portions[0].mouths == {"01"}
    assert after(*used, juice, 1.5).portions[0].mouths == set()
