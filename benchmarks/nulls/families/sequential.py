"""The ratings and the knowledge test of `sequential`."""

from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.nulls.registry import Family, Scenario
from paradigms.analysis.findings import Finding
from paradigms.analysis.reading.dataset import open_dataset
from paradigms.builtin.sequential.analysis.behaviour import analyze
from paradigms.builtin.sequential.analysis.behaviour_tests import tests
from testbed import planted_study

_LIQUIDS = ("juice", "neutral")
_QUESTIONS = ["CSd-US"] * 8 + ["CSd-CSp"] * 8 + ["CSp-US"] * 4


def group(people: int, learning: float, rng: Generator) -> list[Finding]:
    """People differ in what they prefer, how their liking moves, and which answer they favour."""
    subjects, learned = list(map(str, range(people))), learning * rng.uniform(0.3, 1.7, (people, 1))
    learned = learned if people > 1 else np.full((1, 1), 1.8 * learning)
    sign = np.tile([0.5, -0.5], 4)
    own = rng.normal(size=(people, 1)) * (people > 1) * (1 - learning / 2) + 1.5 * learned
    changes = pd.DataFrame(product(subjects, _LIQUIDS * 4), columns=["subject", "outcome"])
    changes["change"] = (own * sign + rng.normal(size=(people, 8))).round().ravel()

    favoured = rng.random((people, 20)) < rng.beta(2, 2, (people, 1))
    knows = rng.random((people, 20)) < 0.5 * learned
    answered = pd.DataFrame(product(subjects, _QUESTIONS), columns=["subject", "question"])
    answered["correct"] = (knows | (favoured == (np.arange(20) % 2))).astype(float).ravel()

    start, slope = rng.normal(2 * learning, 1, (people, 2, 1)), rng.normal(0, 0.4, (people, 2, 1))
    liking = start + (slope - 0.4 * learning) * np.arange(4) + rng.normal(0, 0.6, (people, 2, 4))
    appetite = pd.DataFrame(
        product(subjects, _LIQUIDS, range(1, 5)), columns=["subject", "item", "run"]
    )
    appetite["rating"] = liking.round().clip(-3, 3).ravel()
    return tests(changes, answered, appetite, [])


def printed(folder: Path) -> list[Finding]:
    for subject in "1234":
        visit = planted_study.walk_visit(subject, runs=2, trials_per_run=10, fractals=8)
        planted_study.write_visit(folder, subject, visit)
    return [one for who in ([], ["1"]) for one in analyze(open_dataset(folder, who)).findings]


_GROUP = [
    "rating_change",
    "knowledge",
    "rating_change_with_knowledge",
    "liking_of_a_liquid",
    "change_in_that_liking",
]
_ONE = ["one_person's_rating_change", "one_person's_knowledge"]

FAMILIES = [
    Family(
        "sequential",
        ["sequential behaviour"],
        printed,
        [
            Scenario("people differ", partial(group, 25, 0), _GROUP),
            Scenario("a guesser who favours one answer", partial(group, 1, 0), _ONE),
            Scenario("learners", partial(group, 25, 1), (), _GROUP, groups=100),
            Scenario("a learner", partial(group, 1, 1), (), _ONE, groups=100),
        ],
    )
]
