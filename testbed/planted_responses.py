"""BOLD of the sequential paradigm in memory, with responses that an impulse model does not fit.

None of the analyses' code is used, so that the two cannot share a mistake. Sizes are a pattern's
SD at the response's peak, in noise SDs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import signal, stats

from testbed.planted_study import Array, walk_visit

TR_S = 1.0
Shape = Callable[[Array, Array], Array]
"""From the time since each event, and the events' durations, to the response."""


def brief(lags_s: Array, _: Array, late_s: float = 0.0) -> Array:
    return _peak(lags_s - late_s, 6) - _peak(lags_s - late_s, 16) / 6


def sustained(lags_s: Array, durations_s: Array) -> Array:
    def step(since_s: Array) -> Array:
        return np.asarray(stats.gamma.cdf(since_s, 6) - stats.gamma.cdf(since_s, 16) / 6)

    return step(lags_s) - step(lags_s - durations_s)


def quick(lags_s: Array, _: Array) -> Array:
    """Narrower than the usual one, and with its peak 1.6 s sooner."""
    return np.asarray(stats.gamma.pdf(lags_s / 0.85, 5) / stats.gamma.pdf(4, 5))


def deep_undershoot(lags_s: Array, _: Array) -> Array:
    """Three times the usual one, and 4 s later."""
    return _peak(lags_s, 6) - _peak(lags_s, 20) / 2


def _peak(lags_s: Array, shape: float) -> Array:
    return np.asarray(stats.gamma.pdf(lags_s, shape) / stats.gamma.pdf(5, 6))


def late(by_s: float) -> Shape:
    return partial(brief, late_s=by_s)


@dataclass(frozen=True)
class Region:
    """Codes both identity and value. A liquid evokes the pattern of its value too."""

    csd: float = 0.0
    later: float = 0.5
    """The size at the CSp and at the liquid."""
    shapes: tuple[Shape, ...] = (brief,)
    """Each voxel has one of these."""
    jolt: float = 0.0
    """Of an artefact at each swallow, which has a pattern for each liquid."""


@cache
def visit_events(person: int) -> dict[int, pd.DataFrame]:
    return walk_visit(str(person), ratings=False, knowledge_test=False).events


@cache
def volume_times_s(person: int, run: int) -> Array:
    return np.arange(0, visit_events(person)[run]["onset"].max() + 25, TR_S)


@cache
def _courses(person: int, run: int, shape: Shape) -> Array:
    """Volume × source: identity and value at the CSd, then later; a response to everything."""
    events = visit_events(person)[run]
    kind, role = events["trial_type"], events["role"].fillna("")
    identity = role.str.fullmatch(r"X|D\d*[13579]") * 1 - role.str.fullmatch(r"Y|D\d*[02468]")
    misled = (kind == "csd") & (events["oddball"] == 1)
    value = np.where((events["outcome"] == "juice") != misled, 1, -1)
    moments = kind == "csd", kind.isin(["csp", "us"])
    sources = [at * code for at in moments for code in (identity, value)] + [kind != "fixation"]
    lags_s = volume_times_s(person, run)[:, None] - events["onset"].to_numpy()
    return np.asarray(shape(lags_s, events["duration"].to_numpy()) @ np.array(sources, float).T)


@cache
def _swallows(person: int, run: int) -> Array:
    """Volume × liquid: a jolt of about a second, soon after the prompt."""
    prompts = visit_events(person)[run].query("trial_type == 'swallow'")
    lags_s = volume_times_s(person, run)[:, None] - prompts["onset"].to_numpy()
    liquids = pd.get_dummies(prompts["outcome"]).to_numpy(float)
    return np.asarray(np.exp(-2 * (lags_s - 1) ** 2) @ liquids)


def bold(person: int, region: Region, voxels: int, rng: np.random.Generator) -> dict[int, Array]:
    """Volume × voxel for each run, on autocorrelated noise and a random walk."""
    codes = rng.normal(size=(2, voxels))
    patterns = np.vstack([region.csd * codes, region.later * codes, rng.normal(1, 0.5, voxels)])
    jolts = region.jolt * rng.normal(size=(2, voxels))
    own = rng.integers(len(region.shapes), size=voxels)
    runs = {}
    for run in visit_events(person):
        white = rng.standard_normal((len(volume_times_s(person, run)), voxels))
        data = signal.lfilter([0.75**0.5], [1, -0.5], white, axis=0)
        data += 0.05 * white.cumsum(axis=0) + _swallows(person, run) @ jolts
        for place, shape in enumerate(region.shapes):
            data[:, own == place] += _courses(person, run, shape) @ patterns[:, own == place]
        runs[run] = data
    return runs
