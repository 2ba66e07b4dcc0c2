"""How often the analyses find what was planted, and what was not.

python -m benchmarks.analyses decoding|leak|inference [REPEATS]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from paradigms.analysis.imaging.images import find_bold
from paradigms.analysis.reading.dataset import open_dataset
from paradigms.analysis.stats import statistics
from paradigms.builtin.sequential.analysis import tuning
from paradigms.builtin.sequential.analysis.decode import in_regions, prepare
from paradigms.builtin.sequential.analysis.folds import (
    CHANCE,
    DECODERS,
    by_decoder,
    shuffled_accuracies,
)
from paradigms.builtin.sequential.analysis.patterns import Model
from paradigms.builtin.sequential.analysis.shuffles import shuffled_orders
from testbed import planted_study as study
from testbed.planted_study import Brain

PEOPLE = 25
MODELS = {
    model.response: model
    for model in (Model(), Model(response="boxcars"), Model(response="guarded"))
}


def _decode(people: int, brain: Brain) -> pd.DataFrame:
    tables = []
    for person in range(people):
        with TemporaryDirectory() as folder:
            root, subject = Path(folder), str(person)
            visit = study.walk_visit(subject, ratings=False, knowledge_test=False)
            study.write_visit(root, subject, visit)
            study.write_bold(
                root, subject, study.bold_runs(visit.events, brain, np.random.default_rng(person))
            )
            dataset, masks = open_dataset(root), list(study.write_masks(root).values())
            for name, model in MODELS.items():
                results = in_regions(dataset, find_bold(dataset, None, None), masks, model, 16)
                tables.append(results.tables["accuracies"].assign(model=name))
    return pd.concat(tables).groupby(["model", "region"])[list(DECODERS)].agg(["mean", "sem"])


def decoding(people: int) -> pd.DataFrame:
    """Identity in one region and value in another, at both cues."""
    return _decode(people, Brain(csd=0.1, csp=0.1))


def leak(people: int) -> pd.DataFrame:
    """Signal at the CSp alone, so whatever the CSd gives has leaked."""
    tables = {}
    for size in (0.1, 1.0):
        brains = {
            "brief": Brain(0, size),
            "brief, 1 s early": Brain(0, size, late_s=-1),
            "brief, 1 s late": Brain(0, size, late_s=1),
            "sustained": Brain(0, size, boxcars=True),
        }
        for name, brain in brains.items():
            found = _decode(people, brain)
            planted = {one: found.xs(one, level="region")[one] for one in ("identity", "value")}
            tables[size, name] = pd.concat(planted, axis=1)
    return pd.concat(tables)


def inference(people: int) -> pd.DataFrame:
    """How often the permutation test, and the group's t test after tuning, reach 0.05 on noise.

    Each person has 10 regions of 64 voxels. Groups of 25 are drawn from all of these, after each
    setting's accuracies are centred on chance.
    """
    p, grids = [], []
    for number in range(people):
        with TemporaryDirectory() as folder:
            root, subject, rng = Path(folder), str(number), np.random.default_rng(number)
            visit = study.walk_visit(subject, ratings=False, knowledge_test=False)
            study.write_visit(root, subject, visit)
            bold = study.bold_runs(visit.events, Brain(0, 0), rng, (40, 4, 4))
            study.write_bold(root, subject, bold)
            dataset = open_dataset(root)
            (person,) = prepare(dataset, find_bold(dataset, None, None), Model(), [])
            patterns, _ = person.patterns(dataset, np.ones((40, 4, 4), bool))
        orders = shuffled_orders(person.samples, 19, subject)
        for region in np.hsplit(patterns, 10):
            scores = by_decoder(shuffled_accuracies(region, person.folds, orders, 16))
            p += list(statistics.permutation_p(scores[0], scores[1:]))
            grids += list(by_decoder(tuning.grid_accuracies(region, person.folds)).T)
    pool, rng, tests = (
        np.array(grids) - np.mean(grids, axis=0) + CHANCE,
        np.random.default_rng(0),
        [],
    )
    flipped = []
    for _ in range(300):
        group = rng.choice(pool, PEOPLE)
        tuned = (tuning.chosen_shares(group) * group).sum(axis=1)
        tests.append(statistics.one_sample("", tuned, CHANCE))
        flipped.append(tuning.flip_test(group, 39)[1])
    return pd.Series(
        {
            "permutation tests": len(p),
            "with p <= 0.05": np.mean(np.array(p) <= 0.05),
            "tuned accuracy": np.mean([test.estimate for test in tests]),
            "tuned groups above chance at p < 0.05": np.mean(
                [t.p < 0.05 and t.t > 0 for t in tests]
            ),
            "by sign flips": np.mean(np.array(flipped) <= 0.05),
            "t test below chance": np.mean([t.p < 0.05 and t.t < 0 for t in tests]),
        }
    ).to_frame("")


if __name__ == "__main__":
    check, usual = {
        "decoding": (decoding, PEOPLE),
        "leak": (leak, PEOPLE),
        "inference": (inference, 10),
    }[sys.argv[1]]
    print(check(int(sys.argv[2]) if sys.argv[2:] else usual).round(3).to_string())
