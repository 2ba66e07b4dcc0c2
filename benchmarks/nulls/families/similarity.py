"""`analyze similarity`, on regions in which only the size of a pattern changes.

Every group has the same people's response times, and so the same fitted transition points, with
new patterns and noise. So what one fit gets wrong does not average out over groups.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

from benchmarks.nulls.registry import Family, Scenario
from paradigms.analysis.findings import Finding
from paradigms.analysis.imaging.fmriprep import find_bold
from paradigms.analysis.imaging.images import Grid
from paradigms.analysis.imaging.scans import Scan, ScanModel
from paradigms.analysis.reading.dataset import open_dataset
from paradigms.builtin.rulememory.analysis.trials import COLUMNS, usable
from paradigms.builtin.rulememory.similarity import group_tests, measures, report
from paradigms.builtin.rulememory.similarity.effects import EFFECTS, default_effects
from paradigms.builtin.rulememory.similarity.patterns import modelled_run
from paradigms.builtin.rulememory.similarity.variables import model_variables
from paradigms.builtin.rulememory.strategy import models
from paradigms.builtin.rulememory.strategy.search import fit_all
from testbed import planted_similarity as planted
from testbed.planted_strategies import drawn_values, simulated_trials
from testbed.planted_study import AFFINE, Array

PEOPLE, FEW_PEOPLE, VOXELS, NOISE_S = 25, 5, 48, 0.5
TESTED = [effect for effect in EFFECTS if effect not in group_tests.UNTESTED]
Size = Callable[[pd.DataFrame], "pd.Series[float]"]


@dataclass(frozen=True)
class Region:
    size: Size = lambda trials: 1 + 0 * trials["run"]
    """Of the pattern that every trial evokes."""
    second: Size = lambda trials: 0 * trials["run"]
    """The size of another such pattern."""
    lasting: bool = False
    codes: Sequence[str] = ()


@dataclass(frozen=True)
class _Person:
    trials: pd.DataFrame
    codes: dict[str, Array]
    runs: list[tuple["pd.Index[int]", dict[bool, Array], Array]]
    """Each one's rows, its brief and lasting responses, and the analysis's weights."""
    kept: NDArray[np.bool_]
    effects: Callable[[Array, Array], Array]


@cache
def _person(number: int, fitted: bool) -> _Person:
    values = drawn_values("M0", rng := np.random.default_rng(number))
    trials, runs = simulated_trials(str(number), "M0", values, NOISE_S, rng), []
    for _, rows in trials.groupby("run"):
        shapes = {lasting: planted.responses(rows, lasting) for lasting in (False, True)}
        times_s = np.arange(shapes[False].shape[1], dtype=float)
        scan = Scan(Path("in memory/bold"), Grid((VOXELS, 1, 1), AFFINE), 1.0, times_s)
        cues = pd.DataFrame({"onset": planted.cue_onsets_s(rows), "row": rows.index})
        runs.append(
            (rows.index, shapes, modelled_run(scan, cues, np.empty(0), ScanModel()).weights)
        )
    table = trials[list(COLUMNS)]
    parameters = fit_all(models.Person(table), {} if fitted else values)["M0"].parameters
    kept = usable(table) & (trials["position"] > 1).to_numpy()
    effects = default_effects(model_variables(table, parameters)[kept])
    return _Person(trials, planted.codes(trials), runs, kept, effects)


def _effects(person: _Person, region: Region, rng: Generator) -> Array:
    patterns = np.outer(region.size(person.trials), rng.normal(1, 1, VOXELS))
    patterns += np.outer(region.second(person.trials), rng.normal(0, 0.5, VOXELS))
    for code in (person.codes[name] for name in region.codes):
        patterns += 0.4 * code @ rng.normal(size=(code.shape[1], VOXELS))
    estimates = np.vstack(
        [
            weights @ planted.bold(shapes[region.lasting], patterns[rows], rng).T
            for rows, shapes, weights in person.runs
        ]
    )[person.kept]
    products = measures.products(estimates, person.trials["run"].to_numpy()[person.kept])
    return person.effects(products[..., None], measures.correlations(estimates)[..., None])[:, 0]


def group(region: Region, rng: Generator, fitted: bool = True) -> list[Finding]:
    """Unless they are `fitted`, which is slow, there are few people, with known parameters."""
    people = (_person(number, fitted) for number in range(PEOPLE if fitted else FEW_PEOPLE))
    table = pd.DataFrame([_effects(one, region, rng) for one in people], columns=EFFECTS)
    return group_tests.default_tests(table.assign(region="region"), ["region"])


def printed(folder: Path) -> list[Finding]:
    values = drawn_values("M0", rng := np.random.default_rng(0))
    for subject in "12":
        planted.write_person(folder, subject, values, 0.3, 0, rng)
    dataset, atlas = open_dataset(folder), planted.write_atlas(folder, 0)
    bold = find_bold(dataset, None, None)
    return report.analyze(dataset, bold, [atlas], ScanModel(), values).findings


def _by_rt(trials: pd.DataFrame) -> "pd.Series[float]":
    return trials["response_time"] / 3


def _by_position(trials: pd.DataFrame) -> "pd.Series[float]":
    return trials["position"].map({1: 0.4, 2: 0.6, 3: 1.0, 4: 1.6, 5: 1.3})


def _fading(trials: pd.DataFrame) -> "pd.Series[float]":
    return pd.Series(0.5 + np.exp(-np.arange(len(trials)) / 80))


_null = partial(Scenario, groups=100, quick_groups=0)
_planted = partial(Scenario, groups=20, quick_groups=0)
_ANY_CUE = ["cue_on_rule", "cue_on_memory"]

FAMILIES = [
    Family(
        "similarity",
        ["similarity"],
        printed,
        [
            _null(
                "a response that lasts until the answer",
                partial(group, Region(lasting=True)),
                TESTED,
            ),
            _null("whose size follows the position", partial(group, Region(_by_position)), TESTED),
            _null(
                "that fades, beside one that follows the response time",
                partial(group, Region(_fading, _by_rt)),
                TESTED,
            ),
            _null(
                "five people",
                partial(group, Region(_by_rt), fitted=False),
                TESTED,
                quick_groups=10,
            ),
            _null(
                "a code for the cue under both strategies",
                partial(group, Region(codes=["any cue"])),
                group_tests.PRIMARY,
                _ANY_CUE,
            ),
            _planted(
                "a code for the tasks",
                partial(group, Region(codes=["tasks"])),
                (),
                ["rule_on_rule", "rule_on_memory"],
            ),
            *(
                _planted(f"a code for {name}", partial(group, Region(codes=[name])), (), [name])
                for name in planted.PLANTED
                if name in TESTED
            ),
        ],
    )
]
