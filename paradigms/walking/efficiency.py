"""How well a run's events can be told apart in BOLD, before anyone is scanned."""

import itertools
import math
from collections.abc import Iterable

import numpy as np

from paradigms.plan.events import ShownEvent
from paradigms.plan.steps import Deliver, Output, Phase, Run, Screen, Step, Timed, Trial, event_name

_STEP_S = 0.05
_Span = tuple[float, float, str | None]  # onset, duration, event


def correlations(walked: Iterable[tuple[float, float, Step]]) -> list[dict[str, float]]:
    """The correlation of each pair of events in each scanner run, keyed as `csd-csp`.

    Each regressor is the event's boxcar, convolved with the canonical double-gamma response.
    A screen's event lasts as long as it does in the events table.
    """
    runs: list[list[_Span]] = []
    spans: list[_Span] = []
    shown, trial = ShownEvent(), 0
    for onset_s, duration_s, step in walked:
        if isinstance(step, Phase):
            spans, shown, trial = [], ShownEvent(), 0
            if isinstance(step, Run) and step.tr_s:
                runs.append(spans)
        elif isinstance(step, Trial):
            trial = step.number
        elif isinstance(step, Screen):
            shown.runs_on(step.first_scene, trial, event_name(step), step.continues)
        elif isinstance(step, Output):
            spans.append((onset_s, step.duration_s if isinstance(step, Deliver) else 0, step.event))
        if isinstance(step, Timed):
            spans.append((onset_s, duration_s, shown.name))
    # One order for all runs, so that a pair has the same key in each.
    events = list(dict.fromkeys(event for run in runs for _, _, event in run if event))
    return [_correlate(run, events) for run in runs]


def _correlate(run: list[_Span], events: list[str]) -> dict[str, float]:
    length = round(max((onset_s + span_s for onset_s, span_s, _ in run), default=0) / _STEP_S) + 1
    present = {event for _, _, event in run}
    boxcars = {event: np.zeros(length) for event in events if event in present}
    for onset_s, span_s, event in run:
        if event:
            start = round(onset_s / _STEP_S)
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
