"""The gate's edges: exact limits, refunds, latches, the mouthpiece and work on the lines."""

import itertools
import math

import pytest

from devices.gate.doses import Correction, Dose, Gate, check_load, check_size, latch_message
from devices.pumps.ledger import (
    Flushed,
    Flushing,
    LiquidNamed,
    Loaded,
    NewTube,
    Primed,
    Superseded,
    Weighed,
)
from devices.pumps.line import Limits, Line
from devices.pumps.pump import Load
from devices.pumps.state import RigState
from labfiles.errors import BadInput, Refused

LINES = {
    name: Line(pump="new-era", mock=True, liquid=name, syringe="BD 60 ml", address=address)
    for address, name in enumerate(("juice", "tea", "milk"))
}
LIMITS = Limits(dose_ml=2, rate_ml_min=60, spacing_s=3, total_ml=10)
names = map(str, itertools.count())


def dose(purpose="practice", volume_ml=1.0, line="juice"):
    return Dose(next(names), line, volume_ml, 20, purpose)


def ready(inserted=True, total_ml=0.0, left_ml=50.0, correction=None):
    corrections = {"juice": correction} if correction else {}
    gate = Gate(LIMITS, LINES, corrections, RigState(), total_ml, now=0, person="A")
    for name in LINES:
        for change in (Loaded(left_ml, name), Primed(), LiquidNamed(name)):
            gate.change_line(name, change)
    gate.set_mouthpiece(inserted)
    return gate


def give(gate, one, now=100.0):
    gate.admit(one)
    gate.release(one, now, now, now)


def books(gate):
    return pytest.approx((gate.total_ml, gate.state.lines["juice"].left_ml))


def steps(gate, person="A"):
    found = (gate.state.lines[name].unready(name, LINES[name], person) for name in LINES)
    return [unready and unready.step for unready in found]


def test_a_calibration_is_inverted():
    load = Correction(0.8, 0.1).command(0.5, 20)
    assert (load.volume_ml, load.rate_ml_min) == pytest.approx((0.5, 20))
    load = Correction(0.5, -0.25).command(0.5, 10)
    assert (load.volume_ml, load.rate_ml_min) == pytest.approx((1.5, 30))


def test_the_smallest_dose_and_rate_pass():
    assert check_size(LIMITS, Correction(), 0.001, 1) == Load(0.001, 1)
    assert check_size(LIMITS, Correction(), 1, 0.001) == Load(1, 0.001)


@pytest.mark.parametrize(
    ("correction", "volume_ml", "rate_ml_min", "why"),
    [
        (Correction(1, 0.1), 0.1, 20, "below what the line's calibration covers"),
        (Correction(1, 0.1), 0.1005, 20, "below what the line's calibration covers"),
        (Correction(2), 1, 0.0015, "below what the line's calibration covers"),
        (Correction(0.5), 1.5, 20, r"^1\.5 ml \(3 after calibration\) is over .* of 2 ml"),
        (Correction(0.5), 0.5, 40, r"^40 ml/min \(80 after calibration\) is over"),
        (Correction(2), 2.5, 20, r"^2\.5 ml is over"),
        (Correction(2), 1, 70, "^70 ml/min is over"),
        (Correction(), 2.5, 20, r"^2\.5 ml is over"),
    ],
)
def test_a_dose_must_fit_as_asked_and_as_commanded(correction, volume_ml, rate_ml_min, why):
    with pytest.raises(Refused, match=why):
        check_size(LIMITS, correction, volume_ml, rate_ml_min)


def test_a_load_must_fit_the_syringe():
    unsized = Line(pump="new-era", mock=True, diameter_mm=20)
    for line, volume_ml in ((LINES["juice"], 0), (LINES["juice"], 60), (unsized, 500)):
        check_load("juice", line, volume_ml)
    gate = ready(inserted=False)
    for volume_ml in (-0.1, 60.1, math.nan):
        with pytest.raises(BadInput, match=r"juice cannot hold.*Enter the volume again"):
            gate.change_line("juice", Loaded(volume_ml))
    assert books(gate) == (0, 50)


def test_what_counts_is_the_most_of_asked_commanded_and_expected():
    gate = ready(correction=Correction(1.25, 0.25))
    assert gate.counted_ml(dose(), Load(0.5, 20)) == 1
    assert gate.counted_ml(dose(), Load(0.9, 20)) == 1.375
    assert gate.counted_ml(dose("bench"), Load(0.9, 20)) == 0
    assert ready(correction=Correction(0.5)).counted_ml(dose(), Load(2, 20)) == 2


def test_the_total_and_the_syringe_are_not_overdrawn_by_a_hair():
    for gate, why in ((ready(total_ml=9.001), "limits.total_ml"), (ready(left_ml=0.999), "Refill")):
        before = books(gate)
        with pytest.raises(Refused, match=why):
            gate.admit(dose())
        assert books(gate).expected == before


def test_bench_doses_draw_on_the_syringe_alone_and_need_no_spacing():
    gate = ready(inserted=False, total_ml=11)
    give(gate, dose("bench"), now=1)
    give(gate, dose("bench"), now=1)
    assert books(gate) == (11, 48) and steps(gate) == [None] * 3


def test_a_bench_dose_of_water_spoils_the_tube():
    gate = ready(inserted=False)
    gate.change_line("juice", Loaded(9, "water"))
    assert gate.state.lines["juice"].tube == "juice"
    gate.admit(dose("bench"))
    assert gate.state.lines["juice"].tube is None


def test_a_syringe_of_unknown_level_serves_the_bench():
    gate = Gate(LIMITS, LINES, {}, RigState(), 0, now=0)
    gate.admit(one := dose("bench"))
    gate.refund(one)
    gate.overran(one, 1)
    assert gate.state.lines["juice"].left_ml is None
    gate.set_mouthpiece(True)
    assert gate.state.mouthpiece_of == ""


def test_a_refund_gives_back_exactly_what_was_counted_once():
    gate = ready(total_ml=3, correction=Correction(1.25))
    gate.admit(one := dose())
    assert books(gate) == (4, 49.2)
    gate.refund(one)
    gate.refund(one)
    assert books(gate) == (3, 50)
    with pytest.raises(Refused, match="queued before"):
        gate.release(one, 100, 100, 100)
    with pytest.raises(Refused, match="asked for before"):
        gate.admit(one)


def test_only_an_admitted_dose_is_released_after_its_rounding():
    gate = ready()
    gate.amend(one := dose(), gate.admit(one))
    gate.release(one, 100, 100, 100)
    for gate in (ready(), Gate(LIMITS, LINES, {}, ready().state, 0, 0, "A")):
        for _ in range(3):
            gate.amend(stranger := dose(), Load(1, 20))
            with pytest.raises(Refused, match="queued before"):
                gate.release(stranger, 100, 100, 100)
            gate.disarm()


def test_a_rate_that_the_pump_rounds_past_the_limit_is_refused():
    gate = ready()
    gate.admit(one := dose())
    with pytest.raises(Refused, match="rate_ml_min"):
        gate.amend(one, Load(1, 60.1))


def test_an_overrun_is_counted():
    gate = ready(total_ml=2, left_ml=1)
    gate.overran(dose(), 0.25)
    assert books(gate) == (2.25, 0.75)
    gate.overran(dose("bench"), 2)
    assert books(gate) == (2.25, 0)


def test_a_dose_on_the_edge_of_late_and_of_its_lease_is_released():
    gate = ready()
    gate.admit(one := dose())
    gate.release(one, due=0, heard_at=0.05, now=0.05)
    gate.admit(one := dose())
    gate.release(one, due=10, heard_at=9.5, now=10)


def test_spacing_counts_from_the_last_dose_of_any_line():
    gate = ready()
    give(gate, dose(), now=100)
    with pytest.raises(Refused, match=r"was 2\.9 s ago"):
        give(gate, dose(line="tea"), now=102.9)
    give(gate, dose(line="tea"), now=103)


@pytest.mark.parametrize("halts", [1, 2])
def test_every_disarming_ends_the_queued_doses(halts):
    gate = Gate(LIMITS, LINES, {}, ready().state, 0, 0, "A")
    for _ in range(3):
        gate.admit(one := dose())
        for _ in range(halts):
            gate.disarm()
        with pytest.raises(Refused, match="queued before"):
            gate.release(one, 100, 100, 100)


def test_trial_doses_flow_only_while_armed_and_no_others_do():
    gate = Gate(LIMITS, LINES, {}, ready().state, 0, 0, "A")
    with pytest.raises(Refused, match="No run is armed"):
        gate.admit(dose("trial"))
    give(gate, dose(), now=10)
    gate.arm()
    give(gate, dose("trial"), now=20)
    with pytest.raises(Refused, match="A run is armed"):
        gate.admit(dose())
    gate.set_mouthpiece(True)
    assert gate.armed
    gate.set_mouthpiece(False)
    assert gate.armed is False


def test_a_latch_that_comes_after_admission_holds_the_dose():
    gate = ready()
    gate.admit(one := dose())
    gate.state.stopped = "elsewhere"
    with pytest.raises(Refused, match="STOP is latched"):
        gate.release(one, 100, 100, 100)


def test_stop_keeps_its_first_reason_and_is_reset_with_the_mouthpiece_in():
    gate = ready()
    gate.arm()
    gate.stop("first")
    gate.stop("second")
    assert not gate.armed and "(first)" in latch_message(gate.state)
    gate.reset()
    assert gate.state.stopped is latch_message(gate.state) is None and steps(gate) == [None] * 3


def test_an_alarm_holds_every_line_until_the_mouthpiece_is_out_and_its_line_is_primed():
    gate = ready()
    gate.arm()
    gate.alarm("tea", "It stalled.")
    assert not gate.armed
    for refused in (gate.arm, lambda: gate.admit(dose())):
        with pytest.raises(Refused, match=r"Line tea: It stalled\. Take the mouthpiece out"):
            refused()
    with pytest.raises(Refused, match="Take the mouthpiece out"):
        gate.reset()
    gate.set_mouthpiece(False)
    assert "stalled. Clear the line" in latch_message(gate.state)
    gate.reset()
    assert gate.state.alarms == {} and steps(gate) == [None, "prime", None]


def test_a_dose_needs_a_ready_line_and_this_persons_mouth():
    gate = ready(inserted=False)
    with pytest.raises(Refused, match=r"mouthpiece is out\. Put it in"):
        gate.admit(dose())
    gate.change_line("tea", Flushing())
    with pytest.raises(Refused, match=r"mouthpiece is out\. Line tea is not primed"):
        gate.admit(dose(line="tea"))
    gate.set_mouthpiece(True)
    with pytest.raises(Refused, match=r"Line tea is not primed\. Prime it"):
        gate.admit(dose(line="tea"))
    give(gate, dose())
    gate.state.mouthpiece_of = "B"
    with pytest.raises(Refused, match=r"another visit\. Say where"):
        gate.admit(dose())


def test_lines_are_marked_by_the_mouth_that_they_enter():
    gate = ready(inserted=False)
    assert steps(gate, "B") == [None] * 3 and gate.state.mouthpiece_of is None
    gate.set_mouthpiece(True)
    assert steps(gate, "B") == ["new_tube"] * 3 and steps(gate) == [None] * 3


def test_a_refill_keeps_the_tube_for_the_same_person_alone():
    for person, tube in (("A", "juice"), ("B", None)):
        gate = Gate(LIMITS, LINES, {}, ready().state, 0, 0, person)
        gate.set_mouthpiece(False)
        gate.change_line("juice", Loaded(9))
        assert gate.state.lines["juice"].tube == tube


@pytest.mark.parametrize("change", [Loaded(9), Flushing(), Primed(), Flushed(), NewTube()])
def test_no_line_is_worked_on_in_a_mouth(change):
    with pytest.raises(Refused, match=r"mouthpiece is in\. Take it out"):
        ready().change_line("juice", change)


def test_a_new_tube_needs_a_prime_and_a_superseded_liquid_a_load():
    gate = ready()
    gate.change_line("tea", Superseded())
    gate.set_mouthpiece(False)
    gate.change_line("juice", NewTube())
    assert steps(gate) == ["prime", "load", None]


def test_a_weighing_is_kept_and_an_unknown_line_refused():
    gate = ready()
    gate.change_line("juice", Weighed(False, -30))
    assert gate.state.lines["juice"].weighed == Weighed(False, -30, number=1)
    with pytest.raises(Refused, match="juice, tea, milk"):
        gate.change_line("soup", Weighed(True, 0))


def test_a_load_ends_what_was_queued_and_gets_no_refund():
    gate = ready(inserted=False)
    gate.admit(one := dose("bench"))
    gate.arm()
    gate.change_line("juice", Loaded(9))
    gate.refund(one)
    assert books(gate) == (0, 9) and not gate.armed


@pytest.mark.parametrize(
    ("liquid", "barred"),
    [("tea", ["flush", "flush", None]), ("water", ["flush", None, None]), ("soup", ["flush"] * 3)],
)
def test_a_wrong_liquid_bars_every_line_that_it_may_concern(liquid, barred):
    gate = ready()
    gate.arm()
    gate.change_line("juice", LiquidNamed(liquid))
    assert steps(gate) == barred and not gate.armed
    with pytest.raises(Refused, match=f"juice is barred: {liquid} came out of line juice. Put"):
        gate.change_line("juice", LiquidNamed("juice"))


def test_a_barred_line_is_ready_after_a_flush_a_load_a_prime_and_its_tip():
    gate = ready()
    gate.change_line("juice", LiquidNamed("water"))
    gate.set_mouthpiece(False)
    for change in (Flushed(), Loaded(9), Primed(), LiquidNamed("juice")):
        assert steps(gate)[0]
        gate.change_line("juice", change)
    assert steps(gate)[0] is None
