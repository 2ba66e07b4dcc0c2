"""How well a run's events can be told apart in BOLD, before anyone is scanned."""

import itertools
import math
from collections.abc import Iterable

import numpy as np

from paradigms.plan.steps import Deliver, Phase, Run, Screen, Step, Timed

_STEP_S = 0.05


def correlations(walked: Iterable[tuple[float, float, Step]]) -> list[dict[str, float]]:
    """Per scanner run, the correlation of each pair of events, keyed as `csd-csp`.

    Each regressor is the event's boxcar, convolved with the canonical double-gamma response.
    As in the events table, a screen stays through a delivery.
    """
    runs: list[list[tuple[float, float, Timed]]] = []
    current: list[tuple[float, float, Timed]] = []
    for onset_s, duration_s, step in walked:
        if isinstance(step, Timed):
            current.append((onset_s, duration_s, step))
        elif isinstance(step, Phase):
            current = []
            if isinstance(step, Run) and step.tr_s:
                runs.append(current)
    # One order for all runs, so that a pair has the same key in each.
    events = list(dict.fromkeys(step.event for run in runs for _, _, step in run if step.event))
    return [_correlate(run, events) for run in runs]


def _correlate(run: list[tuple[float, float, Timed]], events: list[str]) -> dict[str, float]:
    length = round(sum(duration_s for _, duration_s, _ in run) / _STEP_S) + 1
    present = {step.event for _, _, step in run}
    boxcars = {event: np.zeros(length) for event in events if event in present}
    on_screen = None
    for onset_s, duration_s, step in run:
        on_screen = step.event if isinstance(step, Screen) else on_screen
        start = round(onset_s / _STEP_S)
        own_s = step.duration_s if isinstance(step, Deliver) else duration_s
        for event, span_s in ((step.event, own_s), (on_screen, duration_s)):
            if event:
                boxcars[event][start : start + max(round(span_s / _STEP_S), 1)] = 1
    t = np.arange(0, 32, _STEP_S)
    response = np.exp(-t) * (t**5 / math.factorial(5) - t**15 / math.factorial(15) / 6)
    if len(boxcars) < 2:
        return {}
    bold = [np.convolve(boxcar, response)[:length] for boxcar in boxcars.values()]
    with np.errstate(all="ignore"):  # an event at the run's very end leaves no response in it
        matrix = np.nan_to_num(np.asarray(np.corrcoef(bold)))
    pairs = itertools.combinations(enumerate(boxcars), 2)
    return {f"{a}-{b}": float(matrix[row, column]) for (row, a), (column, b) in pairs}
