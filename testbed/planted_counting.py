"""Response times in the rule-to-memory paradigm, quickly enough for thousands of people.

Some never leave the rule, and some follow M0. None of the analysis's code is used.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import signal

from testbed.planted_strategies import BETAS, drawn_values, simulated_trials, terms
from testbed.planted_study import Array

Effort = Callable[[pd.DataFrame, Generator], Array]
"""From a visit's trials, to the seconds that a person's strategy takes on each."""
VISITS = 30
NOISE_S = 0.75  # as the paper's AIC implies


@cache
def visit(number: int) -> pd.DataFrame:
    """An order of cues, with the states of someone who follows M0."""
    rng = np.random.default_rng(number)
    trials = simulated_trials(str(number), "M0", drawn_values("M0", rng), 0, rng)
    return trials.assign(effort_s=BETAS @ terms(trials))


def steady_counting(trials: pd.DataFrame, rng: Generator) -> Array:
    """M4: a step's time falls evenly through the visit."""
    step_s = rng.normal(0.4, 0.1) - rng.normal(0.1, 0.05) * np.linspace(-1, 1, len(trials))
    return np.asarray(step_s * (trials["position"].to_numpy() - 1))


def quickening_counting(trials: pd.DataFrame, rng: Generator, by_s: float = 0.6) -> Array:
    """A step's time falls towards a floor, at a rate that differs between people."""
    fading = np.exp(-np.arange(len(trials)) / rng.uniform(20, 120))
    step_s = rng.uniform(0.05, 0.3) + by_s * rng.uniform(0.5, 1.5) * fading
    return np.asarray(step_s * (trials["position"].to_numpy() - 1))


def switching(trials: pd.DataFrame, _: Generator) -> Array:
    """M0, with effects of the size that the paper reports."""
    return trials["effort_s"].to_numpy(float)


def person(effort: Effort, rng: Generator, practice_s: float = 0.2) -> pd.DataFrame:
    """A trial table. The noise is skewed, autocorrelated, and larger on slow trials.

    Everyone gets quicker by about `practice_s` each time that the trials so far grow e-fold.
    """
    trials = visit(int(rng.integers(VISITS)))
    count, runs = len(trials), trials["run"].to_numpy()
    mean_s = rng.normal(3.5, 0.3) + effort(trials, rng) + rng.normal(0, 0.1, runs.max() + 1)[runs]
    mean_s -= rng.normal(practice_s, 0.03) * np.log(np.arange(count) + 1)
    noise = signal.lfilter([0.91**0.5], [1, -0.3], rng.normal(size=count))
    spread = NOISE_S / mean_s.mean()
    rt_s = mean_s * np.exp(spread * noise - spread**2 / 2)
    kept = trials[["run", "trial", "cue", "correct_key"]]
    return kept.assign(response_time=rt_s, correct=rng.random(count) > 0.04)
