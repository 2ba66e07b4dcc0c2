import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from controller.bus.messages.signals import Sampled
from controller.engine.watch import Watch
from controller.workers.gaze_feed import GazeFeed
from devices.display.screen import Screen
from devices.tracker.samples import SAMPLE
from paradigms.api import Above, Below, LookAt, LookAway

HIGH = Above("grip", 50)


def watched(conditions, values, late_s=0.0, since=0.0):
    """One second at 100 Hz. An Ellipsis is a sample that never came."""
    watch = Watch(["grip"], conditions, since, 1.0)
    for number, value in enumerate(values, 1):
        if value is not ...:
            watch.hear(Sampled("grip", 0.25, [(number / 100, value)]), number / 100 + late_s)
    return watch.reading(1.0)


def test_the_first_condition_to_last_its_dwell_is_met():
    conditions = [Above("grip", 50, 0.2), Below("grip", 5, 0.2)]
    reading = watched(conditions, [60.0] * 15 + [0.0] * 30 + [60.0] * 55)
    assert (reading.key, reading.rt_s, reading.peak, reading.lost) == (2, 0.36, 60, False)


@pytest.mark.parametrize("lapse", [[None], [...] * 25])
def test_a_dwell_starts_again_after_a_lapse(lapse):
    reading = watched([Above("grip", 50, 0.2)], [60.0] * 15 + lapse + [60.0] * 50)
    assert reading.rt_s == pytest.approx(0.16 + len(lapse) / 100 + 0.2)


@pytest.mark.parametrize("late_s", [0.26, -0.1])
def test_a_sample_that_is_stale_or_from_the_future_meets_nothing(late_s):
    assert watched([HIGH], [60.0] * 100, late_s).key is None


def test_samples_from_before_the_screen_do_not_count():
    assert watched([HIGH], [60.0] * 49 + [0.0] * 51, since=0.5).key is None


@given(st.lists(st.sampled_from([None, ...]), max_size=100))
def test_a_lost_signal_meets_nothing_and_gives_no_number(values):
    reading = watched([HIGH, Below("grip", 50)], values)
    assert reading.lost and reading.key is None and math.isnan(reading.peak)


@pytest.mark.parametrize(
    ("values", "lost"),
    [([1.0] * 40 + [None] * 10 + [3.0] * 50, False), ([1.0] * 40 + [None] * 25 + [3.0] * 35, True),
     ([...] * 30 + [1.0] * 70, True), ([1.0] * 70, True)],
)  # fmt: skip
def test_a_measure_needs_most_of_its_samples(values, lost):
    reading = watched([], values)
    assert reading.lost == lost
    assert lost or (reading.peak, reading.mean) == (3, pytest.approx(190 / 90))


def test_a_blink_with_its_sweeps_is_not_a_look():
    """The lid drags the gaze down for 45 ms before the pupil is lost, and 90 ms after."""
    feed, samples = GazeFeed(Screen()), np.zeros(1000, SAMPLE)
    samples["tracker_ms"], samples["x"], samples["y"] = np.arange(1000), 640, 360
    samples["y"][355:690] = 648
    samples["x"][400:600] = np.nan
    feed.sync(0, 0)
    watch = Watch(["gaze"], [LookAway(0, 0, 0.1, 0), LookAt(0, -0.4, 0.1, 0)], 0, 2)
    for part in np.split(samples, 100):
        watch.hear(feed.sampled(part), part["tracker_ms"][-1] / 1000)
    assert not watch.met
    samples["tracker_ms"] += 1000
    samples["x"], samples["y"] = 640, 648
    watch.hear(feed.sampled(samples[:60]), 1.06)
    assert watch.met == (2, pytest.approx(1.05))


@pytest.mark.parametrize("level", [None, math.nan])
def test_a_level_from_a_lost_measure_makes_the_answer_lost(level):
    reading = watched([Above("grip", level)], [60.0] * 100)
    assert (reading.key, reading.lost) == (None, True)
