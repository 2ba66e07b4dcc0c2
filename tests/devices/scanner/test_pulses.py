import random

import pytest

from devices.scanner.pulses import PulseTrain
from testbed import late_stamps as measured

TR = 2.0


def scan(volumes=300, tr_s=TR, start=50.0, lost=(), jitter_s=0.0005):
    rng = random.Random(1)
    times = {n: start + (n - 1) * tr_s + rng.gauss(0, jitter_s) for n in range(1, volumes + 1)}
    return [t for n, t in times.items() if n not in lost]


def verdict(times, tr_s=TR):
    """The first fault as the pulses come, and whether liquid was allowed after the second."""
    train, trusted = PulseTrain(tr_s), False
    for count, t in enumerate(times):
        train.add(t)
        if fault := train.fault():
            return fault, trusted
        trusted |= count > 0 and train.trusted(t)
    return None, trusted


def test_a_lost_pulse_and_a_bounce_leave_later_numbers_right():
    times = scan(lost=[150])
    train = PulseTrain(TR, times=sorted([*times, times[20] + 0.003]))
    assert (train.volume, train.received, train.missed, train.extra) == (300, 299, [150], 1)


@pytest.mark.parametrize("garbled", [1e15, -1e15, float("inf"), float("nan")])
def test_a_garbled_time_is_an_extra_pulse(garbled):
    times = scan(20)
    train = PulseTrain(TR, times=[*times[:9], garbled, *times[9:]])
    assert (train.times, train.extra, train.fault()) == (times, 1, None)


def test_skipped_pulses_come_before_time_zero():
    train = PulseTrain(TR, skip=3, times=scan(10))
    assert train.volume == 7
    assert train.timebase(final=True).zero == pytest.approx(56, abs=0.002)


def test_a_stray_just_before_a_pulse_gives_way_to_it():
    times = scan(20)
    train = PulseTrain(TR, times=sorted([*times, times[9] - 0.3]))
    assert (train.times, train.extra) == (times, 1)


@pytest.mark.parametrize("drift_ppm", [-100, 0, 100])
def test_drift_is_measured_past_late_stamps(drift_ppm):
    times = scan(tr_s=TR * (1 + drift_ppm / 1e6))
    times[::17] = [t + 0.016 for t in times[::17]]
    timebase = PulseTrain(TR, times=times).timebase(final=True)
    assert timebase.drift_ppm == pytest.approx(drift_ppm, abs=1)
    assert timebase.zero == pytest.approx(50, abs=0.0005)


@pytest.mark.parametrize("interval_s", [TR / 30, TR / 2, 1.5, 2.5, 2 * TR])
def test_another_interval_is_named_and_never_trusted(interval_s):
    fault, trusted = verdict(scan(tr_s=interval_s, jitter_s=0))
    assert f"every {interval_s:.3f} s" in fault
    assert not trusted


def test_a_tr_that_is_one_percent_off_is_named_within_six_pulses():
    assert "every 2.020 s" in verdict(scan(6, tr_s=2.02, jitter_s=0))[0]


@pytest.mark.parametrize("early_s", [0.7, 1.0, 2.3, 3.0, 3.7, 4.4, 6.2])
def test_a_stray_pulse_before_the_scan_ends_the_run_before_any_liquid(early_s):
    fault, trusted = verdict([50 - early_s, *scan()])
    assert "stray pulse" in fault
    assert not trusted


def test_a_scan_that_restarts_out_of_step_ends_the_run():
    assert "out of step after volume 20" in verdict([*scan(20), *scan(20, start=91)])[0]


@pytest.mark.parametrize("lost", [[], [2], [3], [2, 3], [7, 8]])
@pytest.mark.parametrize("late", [0, 1, 2, 5])
def test_lost_and_late_pulses_are_no_fault(lost, late):
    times = scan(30, lost=lost)
    times[late] += 0.02
    assert verdict(times) == (None, True)


def test_a_box_that_also_sends_its_release_is_no_fault():
    times = sorted([*scan(30), *scan(30, start=50.05)])
    assert verdict(times) == (None, True)
    assert PulseTrain(TR, times=times).times == scan(30)


BUSY = measured.DELAYS["exponential, mean 20 ms"]


@pytest.mark.parametrize(
    "delay", ["exponential, mean 20 ms", "16 ms adapter, 5 % stalls to 100 ms"]
)
def test_late_stamps_end_no_good_run_and_hardly_hold_its_liquid(delay):
    runs = [measured.scan(seed, measured.DELAYS[delay], 0.6, 25) for seed in range(400)]
    assert not any(run.ended_at for run in runs)
    assert sum(run.held for run in runs) <= 2


@pytest.mark.parametrize("error", [-0.5, -0.2, -0.1, -0.03, 0.03, 0.1, 0.2, 0.5, 1])
def test_a_wrong_tr_is_caught_through_late_stamps(error):
    runs = [measured.scan(seed, BUSY, 0.6, 30, error) for seed in range(60)]
    assert all(run.ended_at for run in runs)


def test_liquid_is_held_back_before_a_wrong_tr_is_certain():
    runs = [measured.scan(seed, BUSY, 0.6, 30, 0.03) for seed in range(60)]
    assert sum(run.last_trusted < run.ended_at - 1 for run in runs) > 45


@pytest.mark.parametrize("change_at", [3, 8, 40])
@pytest.mark.parametrize("step_s", [-0.08, 0.08])
def test_a_lasting_change_in_the_delay_is_not_another_tr(change_at, step_s):
    times = [t + step_s * (n >= change_at) for n, t in enumerate(scan(120, 0.6))]
    assert verdict(times, 0.6) == (None, True)


def test_a_doubt_about_the_first_pulse_does_not_hold_liquid_for_ever():
    delays_s = [0, *[0.08, 0.105] * 10]
    train = PulseTrain(0.6, times=[0.6 * n + delay_s for n, delay_s in enumerate(delays_s)])
    assert (train.fault(), train.trusted(train.times[-1])) == (None, True)
