"""The test of `analyze learning`. `benchmarks.learning` measures its choice among the models."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.learning_groups import noise, responses, trial_orders
from benchmarks.nulls.registry import Family, Scenario
from paradigms.analysis.findings import Finding
from paradigms.analysis.learning.readout import read_out
from paradigms.analysis.learning.report import analyze
from paradigms.analysis.learning.task import Learning
from paradigms.analysis.reading.dataset import open_dataset


def non_learners(design: str, people: int, liking: float, rng: Generator) -> list[Finding]:
    orders = trial_orders(design, people)
    return [read_out(orders, [noise(one, rng, liking) for one in orders]).learning_test()]


def learners(design: str, people: int, r: float, rng: Generator) -> list[Finding]:
    orders = trial_orders(design, people)
    return [read_out(orders, responses("rescorla_wagner", orders, rng, r)[0]).learning_test()]


def printed(folder: Path) -> list[Finding]:
    orders = trial_orders("threat", 3)
    made, _ = responses("rescorla_wagner", orders, np.random.default_rng(0))
    for subject, (own, rating) in enumerate(zip(orders, made, strict=True)):
        path = folder / f"sub-{subject}" / "beh" / f"sub-{subject}_task-fear_beh.tsv"
        path.parent.mkdir(parents=True)
        table = pd.DataFrame({"cue": own.cues, "shock": own.outcomes, "rating": rating})
        table.to_csv(path, sep="\t", index=False, na_rep="n/a")
    task = Learning("cue", "shock", "rating")
    return [one for who in ([], ["1"]) for one in analyze(open_dataset(folder, who), task).findings]


_GROUP, _ONE = ["learning"], ["one_person's_learning"]

FAMILIES = [
    Family(
        "learning",
        ["learning"],
        printed,
        [
            Scenario(
                "habituation and liked cues, in threat",
                partial(non_learners, "threat", 25, 0.5),
                _GROUP,
                groups=400,
            ),
            Scenario(
                "the same in sequential",
                partial(non_learners, "sequential", 25, 0.5),
                _GROUP,
                quick_groups=0,
            ),
            Scenario(
                "one who habituates and likes a cue", partial(non_learners, "threat", 1, 1), _ONE
            ),
            Scenario("pupils", partial(learners, "threat", 25, 0.2), (), _GROUP, groups=100),
            Scenario("one's ratings", partial(learners, "threat", 1, 0.8), (), _ONE, groups=100),
        ],
    )
]
