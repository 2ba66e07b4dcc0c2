"""Judging an interval from stamps that can be late, but never early.

The pulses themselves lie on the early edge of the stamps: the highest straight line with no stamp
below it. Delays are taken as roughly exponential, of a size that is read from the stamps, so a
busy computer makes a judgement slower and not wrong.
"""

from collections.abc import Sequence
from typing import NamedTuple

USB_SLACK_S = 0.025  # an adapter may hold a byte back for 16 ms
WRONG_TR = 0.002  # no two clocks differ by this fraction
_LEAST_DELAY_S = 0.001  # stamps that agree better than this prove no more


class Bar(NamedTuple):
    """How strong evidence must be."""

    chance: float  # that delays alone would give it, at one look
    # The effect, in mean delays. It keeps a change in the computer's load from passing for a trend.
    size: float


SUSPECTED = Bar(1e-2, 3)  # enough to hold liquid back
PROVEN = Bar(1e-5, 5)  # enough to end a run


class Evidence(NamedTuple):
    chance: float = 1.0
    size: float = 0.0

    def meets(self, bar: Bar) -> bool:
        return self.chance < bar.chance and self.size > bar.size


class Edge(NamedTuple):
    interval_s: float
    delay_s: float  # the mean distance of the stamps from the edge
    against_tr: Evidence


def fit_edge(slots: Sequence[int], times: Sequence[float], tr_s: float) -> Edge:
    """The early edge of stamps at these rising places, and how far it speaks against the TR."""
    count = len(times)
    if count < 3:
        return Edge(tr_s, 0.0, Evidence())
    points = [(slot, t - times[0]) for slot, t in zip(slots, times, strict=True)]
    mean_slot, mean_s = sum(slots) / count, sum(t for _, t in points) / count

    def mean_delay_s(interval_s: float) -> float:
        start_s = min(t - slot * interval_s for slot, t in points)
        return mean_s - start_s - mean_slot * interval_s + _LEAST_DELAY_S

    interval_s = _slope_of_lower_hull(points, mean_slot)
    delay_s = mean_delay_s(interval_s)
    allowed_s = min(max(interval_s, tr_s * (1 - WRONG_TR)), tr_s * (1 + WRONG_TR))
    slip_s = abs(interval_s - allowed_s) * (slots[-1] - slots[0]) - USB_SLACK_S
    if slip_s <= 0:
        return Edge(interval_s, delay_s, Evidence())
    likelihood_ratio = min(delay_s / mean_delay_s(allowed_s), 1) ** (count - 2)
    return Edge(interval_s, delay_s, Evidence(likelihood_ratio, slip_s / delay_s))


def apart_from_edge(first_s: float, later_s: Sequence[float], slack_s: float) -> Evidence:
    """How far the first offset from a grid lies outside what the later ones' delays explain."""
    count, edge_s = len(later_s), min(later_s)
    delay_s = sum(later_s) / count - edge_s + _LEAST_DELAY_S
    size = max(abs(first_s - edge_s) - slack_s, 0) / delay_s
    # An early first stamp needs all the others to be late, and a late one only itself.
    surprise = size if first_s < edge_s else size / count
    return Evidence((1 + surprise) ** (1 - count), size)


def _slope_of_lower_hull(points: Sequence[tuple[int, float]], at: float) -> float:
    hull: list[tuple[int, float]] = []
    for x, y in points:
        while len(hull) > 1:
            (x0, y0), (x1, y1) = hull[-2:]
            if (y1 - y0) * (x - x0) < (y - y0) * (x1 - x0):
                break
            hull.pop()
        hull.append((x, y))
    after = next(index for index, (x, _) in enumerate(hull) if x > at)
    (x0, y0), (x1, y1) = hull[after - 1 : after + 1]
    return (y1 - y0) / (x1 - x0)
