import random

import pytest

from devices.clock import sleep
from devices.display.monitor import SimulatedMonitor
from devices.display.swaps import Swaps

FRAME_S = 1 / 60


def measured(clock, swap, redraw_s=0.001):
    swaps = Swaps(clock, FRAME_S, swap, lambda: sleep(clock, redraw_s))
    swaps.measure()
    return swaps


@pytest.mark.parametrize("hz", [59.94, 61])
@pytest.mark.parametrize("queue", [0, 1, 2, 3])
def test_a_stamp_is_the_moment_that_the_picture_appeared(clock, queue, hz):
    monitor, appeared, rng = SimulatedMonitor(clock, 1 / hz, queue), [], random.Random(0)
    swaps = measured(clock, lambda: (monitor.swap(), appeared.append(monitor.shown_at)))
    assert (swaps.vsync, swaps.queue) == (True, queue)
    for _ in range(200):
        sleep(clock, rng.uniform(0, 0.1))
        appeared.clear()
        assert 0 <= swaps.flip() - appeared[0] + 1e-9 <= 0.001 * queue + 2e-9  # late by its redraws


@pytest.mark.parametrize("queue", [0, 1, 2, 3])
def test_slow_drawing_is_not_taken_for_a_wait(clock, queue):
    monitor = SimulatedMonitor(clock, FRAME_S, queue)
    found = [measured(clock, monitor.swap, ms / 1000).queue for ms in range(1, 13)]
    assert found[:3] == [queue] * 3
    assert set(found) <= {queue, None}


def test_without_vsync_nothing_is_claimed(clock):
    swaps = measured(clock, lambda: sleep(clock, 0.002))
    assert (swaps.vsync, swaps.queue) == (False, None)
    assert swaps.lead_s == pytest.approx(0.003)


def test_a_variable_refresh_rate_is_not_taken_for_a_queue(clock):
    shown = [0.0]

    def swap():  # it shows a picture at once, though no sooner than a frame after the last
        shown.append(max(clock.now(), shown[-1] + FRAME_S))
        clock.sleep_until(shown[-1])

    swaps = measured(clock, swap)
    assert (swaps.vsync, swaps.queue) == (True, None)


@pytest.mark.parametrize("queue", [0, 1, 2])
def test_a_busy_computer_never_gives_a_wrong_queue(clock, queue):
    monitor, rng = SimulatedMonitor(clock, FRAME_S, queue), random.Random(0)

    def swap():
        monitor.swap()
        sleep(clock, rng.uniform(0, 0.02) if rng.random() < 0.05 else rng.expovariate(1 / 0.0003))

    found = [measured(clock, swap).queue for _ in range(100)]
    assert set(found) <= {queue, None}
    assert found.count(queue) >= 95
