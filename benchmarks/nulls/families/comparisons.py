"""A column by condition: `analyze behaviour`, and the analyses of `threat` and `transfer`."""

from collections.abc import Mapping
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import signal, special

from benchmarks.nulls.registry import Family, Scenario
from paradigms.analysis.comparisons import ColumnBy
from paradigms.analysis.findings import Finding
from paradigms.analysis.reading.dataset import open_dataset
from paradigms.analysis.stats.conditions import Design
from paradigms.analysis.stats.contrasts import Contrasts
from paradigms.analysis.stats.one_person import SOURCE_ROW
from paradigms.analysis.supplied import named_paradigm, run_supplied

PEOPLE, REPEATS = 24, 6
_SUPPLIED = {"threat": ("behaviour", "days"), "transfer": ("behaviour", "devaluation")}
_CELLS = pd.DataFrame(
    product(map(str, range(PEOPLE)), "abc", "xy", range(REPEATS)),
    columns=["subject", "cue", "phase", "repeat"],
)
_SHAPE = (PEOPLE, 3, 2, REPEATS)
_FIRST_CUE = np.array([1, 0, 0])[:, None, None]


def _tests(
    rows: pd.DataFrame, groups: Mapping[str, int] | None = None, **levels: str
) -> list[Finding]:
    design = Design({name: list(own) for name, own in levels.items()})
    for name, own in design.levels.items():
        rows = rows[rows[name].isin(own)]
    return Contrasts("value", design, [], counterbalancing=groups or {}).of("", rows)


def within_people(effect: float, rng: Generator) -> list[Finding]:
    """Ratings on seven steps, a tenth missing. People differ most on the first cue."""
    own = rng.normal(size=(*_SHAPE[:3], 1)) * (0.3 + _FIRST_CUE)
    planted = effect * _FIRST_CUE * np.array([2, 0.5])[:, None]
    ratings = (planted + own + rng.normal(size=(PEOPLE, 1, 1, 1)) + rng.normal(size=_SHAPE)).round()
    values = np.where(rng.random(_SHAPE) < 0.1, np.nan, ratings.clip(-3, 3))
    rows = _CELLS.assign(value=values.ravel())
    found = _tests(rows[rows["cue"] == "a"]) + _tests(rows, cue="ab") + _tests(rows, cue="abc")[:1]
    crossed = _tests(rows, cue="ab", phase="xy")
    return found + [one for one in crossed if one.question == "anova"]


def between_people(effect: float, rng: Generator) -> list[Finding]:
    """The smallest group scatters most."""
    group = np.repeat(list("pqr"), (6, 8, 10))
    sd = np.where(group == "p", 2, 1)[:, None, None, None]
    own = effect * (group == "p")[:, None, None, None] * 3 * _FIRST_CUE
    values = own + sd * rng.normal(size=(*_SHAPE[:2], 1, 1)) + rng.normal(size=_SHAPE)
    rows = _CELLS.assign(value=values.ravel(), group=group.repeat(len(_CELLS) // PEOPLE))
    first = _tests(rows[rows["cue"] == "a"], group="pqr")[:2]
    return first + _tests(rows, cue="ab", group="pqr")[:1]


def counterbalanced(effect: float, rng: Generator) -> list[Finding]:
    """One picture draws higher values, and is the first cue for two thirds of the people."""
    groups = (np.arange(PEOPLE) % 3 == 0).astype(int)
    picture = np.where(groups, -1.5, 1.5)[:, None, None, None]
    values = (picture + effect) * _FIRST_CUE + rng.normal(0, 0.5, (*_SHAPE[:2], 1, 1))
    rows = _CELLS.assign(value=(values + rng.normal(size=_SHAPE)).ravel())
    by_subject = {str(number): int(group) for number, group in enumerate(groups)}
    return _tests(rows, by_subject, cue="abc")[:2]


def one_person(effect: float, blocked: bool, rng: Generator) -> list[Finding]:
    """Each trial's noise holds half of the last one's."""
    cues = np.repeat(list("abc"), 32)
    cues = cues if blocked else rng.permutation(cues)
    values = signal.lfilter([1], [1, -0.5], rng.normal(size=len(cues))) + 2 * effect * (cues == "a")
    rows = pd.DataFrame({"subject": "1", "cue": cues, "value": values})
    return _tests(rows, cue="abc")[:2] + _tests(rows[rows["cue"] == "a"])


def one_persons_presses(rng: Generator) -> list[Finding]:
    """Time spent on one key is lost to the other, and the person tends to stay with a key."""
    trials = np.arange(24)
    share = special.expit(signal.lfilter([1], [1, -0.5], rng.normal(size=len(trials))))
    presses = rng.poisson(15 * np.r_[share, 1 - share])
    cells = {"subject": "1", "key": np.repeat(list("ab"), 24), SOURCE_ROW: np.r_[trials, trials]}
    return _tests(pd.DataFrame(cells).assign(value=presses), key="ab")


def printed(folder: Path) -> list[Finding]:
    rng, findings = np.random.default_rng(0), []
    visits = [("threat", *one) for one in product("12", "12")] + [("transfer", "1", "1")]
    for subject, (task, session, run) in product("1234", visits):
        roles = ["csplus", "csminus"] if task == "threat" else ["valued", "devalued"]
        names = ["rating", "same", "different", "baseline_valued", "baseline_devalued"]
        table = pd.DataFrame(rng.integers(1, 9, (12, 5)), columns=names)
        table = table.assign(trial=range(12), role=roles * 6, third=[*"abc"] * 4, arm=subject < "3")
        (beh := folder / f"sub-{subject}/ses-{session}/beh").mkdir(parents=True, exist_ok=True)
        name = f"sub-{subject}_ses-{session}_task-{task}_run-{run}_beh.tsv"
        table.to_csv(beh / name, sep="\t", index=False)
    for task, analyses in _SUPPLIED.items():
        dataset = open_dataset(folder, task=task, across_sessions=True)
        for name in analyses:
            findings += run_supplied(named_paradigm(task), name, dataset).findings
    for subjects, by in (
        ([], ()),
        ([], ("role", "arm")),
        ([], "arm"),
        (["1"], ()),
        (["1"], "third"),
    ):
        findings += ColumnBy("rating", by)(open_dataset(folder, subjects, "transfer")).findings
    return findings


_WITHIN = ["mean", "difference", "anova"]
_BETWEEN = ["difference_between_people", "anova_between_people"]
_ONE = [f"one_person's_{test}" for test in ("mean", "difference", "anova")]
_planted = partial(Scenario, groups=100, quick_groups=2)

FAMILIES = [
    Family(
        "any column",
        [
            "behaviour",
            "own",
            *(f"{task} {name}" for task, own in _SUPPLIED.items() for name in own),
        ],
        printed,
        [
            Scenario("people's effects differ", partial(within_people, 0), _WITHIN),
            Scenario("unequal counterbalancing", partial(counterbalanced, 0), _WITHIN[1:]),
            Scenario("unequal groups and variances", partial(between_people, 0), _BETWEEN),
            Scenario("drift", partial(one_person, 0, False), _ONE),
            Scenario("drift with blocks", partial(one_person, 0, True), _ONE),
            Scenario("keys that compete", one_persons_presses, _ONE[1:2]),
            _planted("within", partial(within_people, 1), (), _WITHIN),
            _planted("counterbalanced", partial(counterbalanced, 0.6), (), _WITHIN[1:]),
            _planted("between", partial(between_people, 1.5), (), _BETWEEN),
            _planted("one person", partial(one_person, 0.6, False), (), _ONE),
        ],
    )
]
