import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devices.gate.doses import Correction, Dose, Gate
from devices.pumps.ledger import LiquidNamed, Loaded, Primed
from devices.pumps.line import Limits, Line
from devices.pumps.pump import Load
from devices.pumps.state import RigState, encode_state, load_state, save_state
from labfiles.errors import BadInput, Refused

LINES = {"juice": Line(pump="new-era", mock=True, liquid="juice", syringe="BD 60 ml")}
names = map(str, itertools.count())


def dose(volume_ml=1.0, rate_ml_min=20.0, purpose="trial", line="juice", **more):
    return Dose(next(names), line, volume_ml, rate_ml_min, purpose, **more)


def make_gate(correction=None, total_ml=0.0, left_ml=50.0, **limits):
    corrections = {"juice": correction} if correction else {}
    gate = Gate(Limits(**limits), LINES, corrections, RigState(), total_ml, now=0, person="A")
    for change in (Loaded(left_ml), Primed(), LiquidNamed("juice")):
        gate.change_line("juice", change)
    gate.set_mouthpiece(True)
    gate.arm()
    return gate


def give(gate, one, now=100.0):
    gate.admit(one)
    gate.release(one, now, now, now)


@pytest.mark.parametrize(
    ("bad", "why"),
    [
        *((dose(size), "makes no sense") for size in (0, -1, math.nan, math.inf)),
        *((dose(1, size), "makes no sense") for size in (0, -1, math.nan, math.inf)),
        (dose(2.001), "limits.dose_ml"),
        (dose(1, 60.1), "limits.rate_ml_min"),
        (dose(line="tea"), "no line 'tea'"),
        (dose(purpose="bench"), "mouthpiece is in"),
        (dose(purpose="practice"), "run is armed"),
    ],
)
def test_a_refused_dose_counts_for_nothing(bad, why):
    gate = make_gate()
    with pytest.raises(Refused, match=why):
        gate.admit(bad)
    gate.refund(bad)
    assert (gate.total_ml, gate.state.lines["juice"].left_ml) == (0, 50)


def test_a_dose_exactly_at_every_limit_passes():
    gate = make_gate(total_ml=146, left_ml=4)
    give(gate, dose(2, 60), now=100)
    give(gate, dose(2, 60), now=103)
    assert (gate.total_ml, gate.state.lines["juice"].left_ml) == (150, 0)


def test_a_calibration_keeps_the_duration_and_the_larger_volume_counts():
    for slope, counted_ml in ((0.8, 1.25), (1.25, 1)):
        gate = make_gate(Correction(slope))
        assert gate.admit(dose()).duration_s == pytest.approx(3)
        assert gate.total_ml == pytest.approx(counted_ml)
    assert gate.admit(dose(calibrated=False)) == Load(1, 20)


def test_the_pumps_rounding_is_counted_and_limited():
    gate = make_gate(dose_ml=0.7777)
    gate.admit(one := dose(0.5556))
    assert gate.amend(one, Load(0.556, 20)) == gate.total_ml == 0.556
    gate.admit(one := dose(0.7777))
    with pytest.raises(Refused, match=r"limits\.dose_ml"):
        gate.amend(one, Load(0.778, 20))
    assert gate.total_ml == pytest.approx(0.556)


@pytest.mark.parametrize(
    ("due", "heard_at", "why"), [(9.949, 10, "51 ms late"), (10, 9.49, "not confirmed in time")]
)
def test_a_late_or_orphaned_dose_is_not_released(due, heard_at, why):
    gate = make_gate()
    gate.admit(one := dose())
    with pytest.raises(Refused, match=why):
        gate.release(one, due, heard_at, now=10)


def test_a_dose_passes_once_and_is_not_refunded_once_released():
    gate = make_gate()
    give(gate, one := dose())
    for again in (lambda: gate.admit(one), lambda: gate.release(one, 200, 200, 200)):
        with pytest.raises(Refused):
            again()
    gate.refund(one)
    assert gate.total_ml == 1


def test_spacing_holds_across_a_restart():
    with pytest.raises(Refused, match=r"limits\.spacing_s"):
        give(make_gate(total_ml=1), dose(), now=2.9)


@pytest.mark.parametrize("amended", [False, True])
def test_a_dose_queued_before_stop_stays_dead_after_the_reset(amended):
    gate = make_gate()
    load = gate.admit(one := dose())
    gate.stop("test")
    with pytest.raises(Refused, match="STOP is latched"):
        gate.arm()
    gate.reset()
    gate.arm()
    if amended:
        gate.amend(one, load)
    with pytest.raises(Refused, match="queued before"):
        gate.release(one, 10, 10, 10)


@given(st.lists(st.tuples(st.floats(0, 3), st.floats(0, 6), st.booleans()), max_size=30))
def test_whatever_is_asked_the_total_and_the_syringe_are_never_overdrawn(requests):
    gate, now, given_ml = make_gate(Correction(0.9, -0.01), left_ml=9, total_ml=142), 0.0, 0.0
    for volume_ml, gap_s, late in requests:
        one, now = dose(volume_ml), now + gap_s
        try:
            load = gate.admit(one)
            gate.release(one, now - late, now, now)
            given_ml += load.volume_ml
        except Refused:
            gate.refund(one)
    assert 142 + given_ml == pytest.approx(gate.total_ml) and gate.total_ml <= 150 + 1e-6
    assert gate.state.lines["juice"].left_ml == pytest.approx(9 - given_ml)


def test_the_state_comes_back_whole_or_is_refused(tmp_path):
    gate = make_gate()
    gate.alarm("juice", "It stalled.")
    save_state(tmp_path, encoded := encode_state(gate.state))
    assert load_state(tmp_path) == gate.state
    for broken in (b"", encoded[:40], b"[]", encoded.replace(b"true", b'"yes"'), b"{}"):
        save_state(tmp_path, broken)
        with pytest.raises(BadInput, match=r"state\.json"):
            load_state(tmp_path)
