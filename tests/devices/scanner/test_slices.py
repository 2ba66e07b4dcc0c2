import random

import numpy as np
import pytest
from pytest import approx

from devices.scanner.kind_audits import audit_trigger, audit_volumes
from devices.scanner.slices import SliceTrain

TR, VOLUMES, ZERO = 0.6, 60, 100.0


def pulses(each, tr_s=TR, busy=1.0, delay_s=0.0005, seed=0):
    """`busy` is the share of a TR in which the slices are taken."""
    rng = random.Random(seed)
    due = [ZERO + (v + busy * n / each) * tr_s for v in range(VOLUMES) for n in range(each)]
    return np.maximum.accumulate([t + rng.expovariate(1 / delay_s) for t in due]).tolist()


def follow(each, times):
    """The train, its first fault with the time of it, and whether liquid was ever held back."""
    train, held = SliceTrain(TR, each), False
    for t in times:
        train.add(t)
        if fault := train.fault():
            return train, (t - ZERO, fault), held
        held |= t > ZERO + 4 and not train.trusted(t)
    return train, None, held


@pytest.mark.parametrize("each", [2, 6, 40])
@pytest.mark.parametrize("busy", [1.0, 0.6])
@pytest.mark.parametrize("fault", ["lost", "lost first of a volume", "doubled", "late first"])
@pytest.mark.parametrize("volume", [1, 20])
def test_one_bad_pulse_moves_no_onset(each, busy, fault, volume):
    times, at = pulses(each, 1.0001 * TR, busy), volume * each
    if fault == "late first":
        times = [max(t, ZERO + 0.05) for t in times]
    elif fault == "doubled":
        times.insert(at + 2, times[at + 1] + 0.003)
    else:
        del times[at + (fault == "lost")]
    train, ended, held = follow(each, times)
    assert (ended, held, train.volume) == (None, False, VOLUMES)
    timebase = train.timebase(final=True)
    assert timebase.to_clock(30) == approx(ZERO + 30.003, abs=0.002)


@pytest.mark.parametrize("each", [2, 6, 40])
def test_late_stamps_end_no_run(each):
    for seed in range(10):
        train, ended, _ = follow(each, pulses(each, delay_s=0.02, seed=seed))
        assert (ended, train.volume) == (None, VOLUMES)
        assert train.timebase(final=True).to_clock(18) == approx(ZERO + 18, abs=0.06)


@pytest.mark.parametrize("late_s", [0.045, 0.06, 0.1])
def test_a_first_stamp_that_is_a_slice_late_does_not_shift_the_run(late_s):
    train, _, _ = follow(12, [max(t, ZERO + late_s) for t in pulses(12)])
    assert train.timebase(final=True).to_clock(18) == approx(ZERO + 18, abs=0.002)


@pytest.mark.parametrize("each", [2, 6, 12, 40])
@pytest.mark.parametrize("busy", [1.0, 0.6])
def test_a_doubled_first_pulse_is_never_taken_for_a_long_delay(each, busy):
    train, _, _ = follow(each, [ZERO - 0.002, *pulses(each, busy=busy)])
    off_s = train.timebase(final=True).to_clock(18) - ZERO - 18
    assert abs(off_s) < 0.002 + (TR / each if each > 2 and busy == 1 else 0)


@pytest.mark.parametrize("each", [2, 6, 40])
@pytest.mark.parametrize("error", [0.97, 1.03, 1.025])  # the last is one slice of 40
def test_another_tr_is_caught(each, error):
    _, (at_s, fault), _ = follow(each, pulses(each, error * TR))
    assert at_s < 14 * TR and f"pulses_per_volume is {each}" in fault


@pytest.mark.parametrize(("sent", "set_to"), [(1, 40), (1, 2), (12, 6), (30, 32)])
def test_another_count_is_named_and_gets_no_liquid(sent, set_to):
    times = pulses(sent)
    _, (_, fault), _ = follow(set_to, times)
    assert fault.startswith(f"{sent}.0 pulses come in each TR")
    early = [t for t in times if t < ZERO + 3 * TR]
    assert not SliceTrain(TR, set_to, 0, early).trusted(early[-1])


def test_a_stray_pulse_before_the_scan_ends_the_run():
    assert "stray" in follow(6, [ZERO - 1, *pulses(6)])[1][1]


def test_a_whole_scan_is_accounted_for():
    times = pulses(6)
    found = audit_volumes(times, TR, VOLUMES - 2, 12, 6)
    assert (found.received, found.extra, found.problems) == (VOLUMES - 2, 0, [])
    assert "359 of 360 pulses" in audit_volumes(times[1:], TR, VOLUMES, 0, 6).problems[0]
    assert "No pulse came" in audit_volumes([], TR, VOLUMES, 0, 6).problems[0]
    assert (audit_trigger([5, 5.003]).problems, bool(audit_trigger([]).problems)) == ([], True)
