import numpy as np
import pytest

from controller.study.recorder.marks import read_markers, read_pulses
from controller.study.recorder.order import Option, choose
from controller.study.recorder.places import Finder, Sent
from controller.study.recorder.recording import Track
from devices.scanner.pulses import Timebase
from testbed.recorder import Recorder


def track(recorder, values):
    return Track("x", "", recorder.rate_hz, values.astype(np.float32))


@pytest.mark.parametrize("seed", range(8))
def test_a_long_run_is_found_within_a_sample_whatever_is_lost(seed):
    rng = np.random.default_rng(seed)
    recorder = Recorder(rng.choice([250, 1000]), 700, rng.choice([-800, -100, 100, 800]))
    sent = Sent(np.cumsum(rng.uniform(1, 5, 200)), rng.integers(1, 6, 200))
    kept = rng.random(200) > 0.4
    line = recorder.line(zip(40 + sent.times_s[kept], sent.codes[kept], strict=True))
    finder = Finder(read_markers([track(recorder, line)], 7), 700)
    [place] = finder.by_markers(sent)
    for t in (0, 600):
        true_s = (40 + t) * (1 + recorder.drift_ppm / 1e6)
        assert place.fit.to_clock(t) == pytest.approx(true_s, abs=0.5 / recorder.rate_hz)
    assert not finder.by_markers(Sent(sent.times_s, rng.permutation(sent.codes)))


def test_regular_trials_in_another_order_fit_nowhere():
    recorder, rng, times_s = Recorder(200, 100), np.random.default_rng(0), 1.5 * np.arange(32)
    for _ in range(30):
        ours, theirs = (np.ravel([(cue, 3) for cue in rng.permutation([1, 2] * 8)]) for _ in "ab")
        line = recorder.line(zip(20 + times_s, theirs, strict=True))
        finder = Finder(read_markers([track(recorder, line)], 3), 100)
        assert not finder.by_markers(Sent(times_s, ours))
        assert finder.by_markers(Sent(times_s, theirs))


def scans(bursts, journal_zeros_s):
    """What is certain of runs of 50 volumes, among bursts of (start, the pulses that came)."""
    recorder, rng = Recorder(200, 900), np.random.default_rng(0)
    line = recorder.line((start + 2 * n, 1) for start, pulses in bursts for n in pulses)
    noisy_and_inverted = 5 - 5 * line + rng.normal(0, 0.2, len(line))
    finder = Finder(read_pulses(track(recorder, noisy_and_inverted)), 900)
    places = finder.by_pulses(Sent(2.0 * np.arange(50), np.ones(50, int)), 2)
    options = [
        Option(run, place, "launch", Timebase(zero_s))
        for run, zero_s in enumerate(journal_zeros_s)
        for place in places
    ]
    return {one.run: round(one.place.fit.zero) for one in choose(options, 0.02).certain}


def test_other_scans_are_passed_over_and_the_scanner_may_run_on():
    bursts = [(10, range(6)), (50, range(120)), (400, range(53)), (600, range(50))]
    assert scans(bursts, [0, 777]) == {0: 400, 1: 600}


def test_the_journals_pauses_settle_a_lost_first_pulse_and_a_missing_run():
    assert scans([(100, range(50)), (301, range(1, 50))], [0, 201]) == {0: 100, 1: 301}
    assert scans([(100, range(50)), (301, range(1, 50))], [0, 777]) == {0: 100}
    assert scans([(100, range(50)), (601, range(50))], [0, 150, 501]) == {0: 100, 2: 601}


def test_held_markers_a_stimulators_line_and_a_sample_in_between_are_read_through():
    levels = np.array([0, 1, 1, 5, 5, 1, 1, 0, 0, 128, 128, 0, 2, 6, 6, 0])
    marks = read_markers([track(Recorder(1, 16), levels)], 7)
    found = list(zip(marks.times_s + 0.5, marks.codes, marks.from_rest, strict=True))
    assert found == [(1, 1, True), (3, 5, False), (3, 4, False), (12, 6, True)]
