"""The model-free tests of `rulememory`: speed and errors by position and run."""

from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import signal

from benchmarks.nulls.registry import Family, Scenario
from paradigms.analysis.findings import Finding
from paradigms.analysis.reading.dataset import open_dataset
from paradigms.builtin.rulememory.analysis.behaviour import analyze, tests

RUNS, PER_RUN = 6, 40


@cache
def _frame(people: int) -> pd.DataFrame:
    cells = product(range(people), range(1, RUNS + 1), range(1, PER_RUN + 1))
    return pd.DataFrame(cells, columns=["participant", "run", "trial"])


def _trials(people: int, effect: float, rng: Generator) -> pd.DataFrame:
    """Skewed, drifting times of unequal scatter, and rare errors. People's slopes differ."""
    position = rng.permuted(np.tile(np.arange(PER_RUN) % 5 + 1, (people, RUNS, 1)), axis=2)
    late, run = (position - 2.5) / 1.5, (3.5 - np.arange(1, RUNS + 1)[:, None]) / 2.5
    weights = effect + rng.uniform(-1, 1, (2, 3, people, 1, 1)) * (people > 1)
    slowing, erring = (one * late + two * run + three * late * run for one, two, three in weights)
    drift = signal.lfilter([0.2], [1, -0.7], rng.normal(size=position.shape))
    scatter = (rng.exponential(size=position.shape) - 1) * (0.5 + 0.3 * (late * run > 0))
    rt_s = 2.5 + 0.3 * slowing + drift + scatter
    error = rng.random(position.shape) < 0.07 + 0.02 * erring * (1 + effect) + 0.05 * effect
    return _frame(people).assign(
        position=position.ravel(),
        error=error.ravel().astype(int),
        usable_rt_s=np.where(error, np.nan, rt_s).ravel(),
    )


def group(people: int, effect: float, rng: Generator) -> list[Finding]:
    return tests(_trials(people, effect, rng))


def printed(folder: Path) -> list[Finding]:
    for (subject, run), own in _trials(3, 1, np.random.default_rng(0)).groupby(
        ["participant", "run"]
    ):
        (beh := folder / f"sub-{subject}" / "beh").mkdir(parents=True, exist_ok=True)
        table = own.assign(
            cue="A" + own["position"].astype(str),
            response_time=own["usable_rt_s"].abs(),
            correct=1 - own["error"],
            correct_key=own["position"],
        )
        name = f"sub-{subject}_task-rulememory_acq-run_run-{run}_beh.tsv"
        table.to_csv(beh / name, sep="\t", index=False, na_rep="n/a")
    return [one for who in ([], ["1"]) for one in analyze(open_dataset(folder, who)).findings]


_ALL = [
    f"{measure}_by_{term}"
    for measure in ("rt", "errors")
    for term in ("position", "run", "position_and_run")
]
_ONE = [question for question in _ALL if not question.endswith("by_run")]

FAMILIES = [
    Family(
        "rulememory",
        ["rulememory behaviour"],
        printed,
        [
            Scenario("people's slopes differ", partial(group, 25, 0), _ALL),
            Scenario("one person who drifts", partial(group, 1, 0), _ONE),
            Scenario("practice", partial(group, 25, 1), (), _ALL, groups=100),
        ],
    )
]
