"""`analyze strategy`, on people who never leave the rule."""

from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchmarks.nulls.registry import Family, Scenario
from paradigms.analysis.findings import Finding
from paradigms.builtin.rulememory.strategy.group_tests import MEMORY, memory_test
from paradigms.builtin.rulememory.strategy.held_out import memory_r
from paradigms.builtin.rulememory.strategy.report import analyze
from testbed import planted_counting as planted

PEOPLE = 30


def group(effort: planted.Effort, rng: Generator) -> list[Finding]:
    return [memory_test([memory_r(planted.person(effort, rng), {}) for _ in range(PEOPLE)])]


def printed(_: Path) -> list[Finding]:
    rng = np.random.default_rng(0)
    tables = {name: planted.person(planted.switching, rng) for name in "abc"}
    return analyze(tables, {"alpha": 0.1, "lambda": 3, "gamma": 0.5}).findings


_scenario = partial(Scenario, groups=100, quick_groups=0)

FAMILIES = [
    Family(
        "strategy",
        ["strategy"],
        printed,
        [
            _scenario("steady counting", partial(group, planted.steady_counting), [MEMORY]),
            _scenario(
                "counting that speeds up",
                partial(group, planted.quickening_counting),
                [MEMORY],
                quick_groups=2,
            ),
            _scenario("M0", partial(group, planted.switching), (), [MEMORY], groups=40),
        ],
        borrows=["rulememory"],
    )
]
