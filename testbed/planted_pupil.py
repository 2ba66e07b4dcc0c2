"""Pupil recordings of a conditioning task with known responses, made with no code of the analyses.

Sizes are per cent of the diameter at a response's peak. They are assumptions, not measurements.
"""

import json
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import signal

from paradigms.plan.orders import balanced

Array = NDArray[np.float64]
Shape = Callable[[Array], Array]
Order = Callable[[Sequence[str], int, random.Random], list[str]]
RATE_HZ, CUE_S, TRIALS_PER_CUE = 25, 6.0, 8
_ORDERS = 500  # of trials, which runs share: drawing one costs more than the rest of a run
_LAGS_S = np.arange(30 * RATE_HZ) / RATE_HZ


def bump(peak_s: float, sharpness: float) -> Shape:
    return lambda lags_s: (lags_s / peak_s * np.exp(1 - lags_s / peak_s)) ** sharpness


SHAPES: dict[str, Shape] = {
    "brief": bump(1.5, 3),
    "slow": bump(3.7, 5),
    "ramp": lambda lags_s: np.interp(lags_s, (0.5, CUE_S, CUE_S + 2), (0, 1, 0)),
    "step": lambda lags_s: np.interp(lags_s, (0.3, 1.5, CUE_S, CUE_S + 2), (0, 1, 1, 0)),
}
# The poles of the pupil's own wandering, as time constants in seconds.
NOISES = {"rough": (4.0,), "smooth": (5.0, 0.35)}


@dataclass(frozen=True)
class Study:
    """The first cue is the CS+, which a US follows in 5 trials of 8."""

    cues: Sequence[str] = ("csplus", "csminus")
    effect: float = 0.0
    effect_sd: float = 0.3  # between people
    shape: str = "slow"
    noise: str = "rough"
    us: tuple[float, float] = (2.5, 1.5)  # its response, as the arguments of `bump`
    pause_s: tuple[float, float] = (10, 14)
    order: Order = balanced
    half_blinks_per_min: float = 3
    gaze_shift: float = 0.0  # how far the CS+ lies from the others' places, in radians of a ring


@dataclass(frozen=True)
class Run:
    events: dict[str, list[float | str]]
    samples: Array
    """From the run's start: sample × (pupil, gaze x, gaze y). NaN in a blink."""


def person(study: Study, rng: Generator, runs: int = 2) -> list[Run]:
    """Each person has an effect, a latency and a speed of their own."""
    lags_s = np.maximum(_LAGS_S - rng.normal(0, 0.1), 0) / rng.lognormal(0, 0.12)
    own, effect = SHAPES[study.shape](lags_s), rng.normal(study.effect, study.effect_sd)
    return [_run(study, own, effect, rng) for _ in range(runs)]


@cache
def _order(order: Order, cues: tuple[str, ...], seed: int) -> list[str]:
    return order(cues, TRIALS_PER_CUE, random.Random(seed))


def _run(study: Study, own: Array, effect: float, rng: Generator) -> Run:
    cues = _order(study.order, tuple(study.cues), int(rng.random() * _ORDERS))
    onsets_s = np.cumsum(CUE_S + rng.uniform(*study.pause_s, len(cues))).round(2)
    plus = np.array(cues) == study.cues[0]
    reinforced = np.sort(rng.choice(np.flatnonzero(plus), 5, replace=False))
    count = int((onsets_s[-1] + 31 + CUE_S) * RATE_HZ)
    percent = rng.normal(size=count)
    for constant_s in NOISES[study.noise]:
        percent = signal.lfilter([1], [1, -np.exp(-1 / (RATE_HZ * constant_s))], percent)
    percent = 3 * percent / percent.std() + rng.normal(0, 0.05, count)
    gaze, light, us = np.zeros((count, 2)), -3 * bump(1, 5)(_LAGS_S), 6 * bump(*study.us)(_LAGS_S)
    for trial, start in enumerate((onsets_s * RATE_HZ).round().astype(int)):
        percent[start : start + len(own)] += light + rng.normal(effect * plus[trial], 0.7) * own
        end = start + int(CUE_S * RATE_HZ)
        percent[end : end + len(us)] += us * (trial in reinforced)
        if study.gaze_shift:
            angle = rng.uniform(-1.5, 1.5) + study.gaze_shift * plus[trial]
            gaze[start + 6 : end + 6] = 300 * np.cos(angle), 300 * np.sin(angle)
    turned = np.hypot(gaze[:, 0] - 150, gaze[:, 1] - 500) / 2000  # from the camera's axis
    samples = np.c_[4000 * (1 + percent / 100) * np.sqrt(np.cos(turned)), gaze + 500]
    minutes = count / RATE_HZ / 60
    for start in rng.integers(0, count - 9, rng.poisson(study.half_blinks_per_min * minutes)):
        samples[start : start + 8, 0] *= 1 - rng.uniform(0.15, 0.4) * np.hanning(8)
    for start in rng.integers(0, count, rng.poisson(10 * minutes)):
        samples[start : start + 5] = np.nan
    events: dict[str, list[float | str]] = {
        "onset": [*onsets_s, *(onsets_s[reinforced] + CUE_S)],
        "trial_type": [*cues, *["us"] * len(reinforced)],
        "trial": [*range(len(cues)), *reinforced],
    }
    return Run(events, samples)


def write(root: Path, subject: str, task: str, events: pd.DataFrame, samples: Array) -> None:
    (folder := root / f"sub-{subject}" / "func").mkdir(parents=True, exist_ok=True)
    stem = folder / f"sub-{subject}_task-{task}"
    events.sort_values("onset").to_csv(f"{stem}_events.tsv", sep="\t", index=False, na_rep="n/a")
    table = pd.DataFrame(samples.round(1), columns=["pupil_size", "x_coordinate", "y_coordinate"])
    name = f"{stem}_recording-eye1_physio"
    table.to_csv(f"{name}.tsv.gz", sep="\t", index=False, header=False, na_rep="n/a")
    sidecar = {"Columns": list(table), "StartTime": 0, "SamplingFrequency": RATE_HZ}
    Path(f"{name}.json").write_text(json.dumps(sidecar))
