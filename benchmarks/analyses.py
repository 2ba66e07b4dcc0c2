"""How often the analyses find what was planted, and what was not.

python -m benchmarks.analyses learning|decoding|leak [REPEATS]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import planted_study as study
from benchmarks.planted_study import Brain
from paradigms.analysis.dataset import open_dataset
from paradigms.analysis.images import find_bold
from paradigms.analysis.pupil import PupilMethod
from paradigms.sequential.analysis import behaviour, pupil
from paradigms.sequential.analysis.decode import in_regions
from paradigms.sequential.analysis.folds import DECODERS
from paradigms.sequential.analysis.patterns import Model

PEOPLE = 25
MODELS = {
    model.response: model
    for model in (Model(), Model(response="boxcars"), Model(response="guarded"))
}
EFFECTS = [behaviour.RATING_EFFECT, behaviour.KNOWLEDGE_EFFECT, pupil.PUPIL_EFFECT]


def learning(groups: int) -> pd.DataFrame:
    """The share of groups with p < 0.05: of learners, and of ten times as many non-learners."""
    rows = []
    for who, rate, count in (("learners", None, groups), ("non-learners", 0, 10 * groups)):
        for group in range(count):
            with TemporaryDirectory() as folder:
                root, rng = Path(folder), np.random.default_rng([group, rate is None])
                for person in range(PEOPLE):
                    subject = f"{who[0]}{group}p{person}"
                    visit = study.walk_visit(subject, rate)
                    study.write_visit(root, subject, visit)
                    for run, events in visit.events.items():
                        study.write_eye(root, subject, run, study.eye_samples(events, rng))
                dataset = open_dataset(root)
                found = behaviour.analyze(dataset).findings
                found += pupil.analyze(dataset, PupilMethod()).findings
            rows += [
                (who, one.name, one.estimate, one.t, one.p) for one in found if one.name in EFFECTS
            ]
            print(f"{who}: {group + 1} of {count}", file=sys.stderr)
    table = pd.DataFrame(rows, columns=["who", "effect", "estimate", "t", "p"])
    table = table.assign(found=(table["p"] < 0.05) & (table["t"] > 0), either_way=table["p"] < 0.05)
    return table.drop(columns="p").groupby(["who", "effect"]).mean()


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


if __name__ == "__main__":
    check, usual = {
        "learning": (learning, 4),
        "decoding": (decoding, PEOPLE),
        "leak": (leak, PEOPLE),
    }[sys.argv[1]]
    print(check(int(sys.argv[2]) if sys.argv[2:] else usual).round(3).to_string())
