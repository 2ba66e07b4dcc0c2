"""`preconditioning`, with people who have steady likings for faces and differ in every effect."""

from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import special

from benchmarks.nulls.registry import Family, Scenario
from paradigms.analysis.findings import Finding
from paradigms.analysis.reading.dataset import open_dataset
from paradigms.builtin.preconditioning.analysis import effects, scores
from paradigms.builtin.preconditioning.analysis.behaviour import analyze
from paradigms.builtin.preconditioning.analysis.bias import contests

PEOPLE, FACES, VIEWS = 30, 24, (0, 30, 330)
# Each of three pairs of rivals is first seen in one view. A row is one choice.
_CHOICES = pd.DataFrame(
    [
        (kind, pair + 1, seen, view)
        for pair, seen in enumerate(VIEWS)
        for kind, views, times in (("s1", [seen], 8), ("s2", [0], 4), ("new_view", VIEWS, 4))
        for view in views
        if kind != "new_view" or view != seen
        for _ in range(times)
    ],
    columns=["kind", "pair", "s1_view", "view"],
)
_NAMES = np.array([[f"face{face}_{view}" for view in VIEWS] for face in range(FACES)])


def _study(
    people: int, effect: float, s2_learning: float, rng: Generator
) -> tuple[dict[str, pd.DataFrame], list[scores.Score]]:
    """The tables of each phase, and a score for each person and picture that `effect` ties in."""
    subjects, each = np.arange(people).astype(str), np.arange(people)[:, None]
    kind, pair = _CHOICES["kind"].to_numpy(str), _CHOICES["pair"].to_numpy() - 1
    view = np.searchsorted(VIEWS, _CHOICES["view"])
    faces = rng.permuted(np.tile(np.arange(FACES), (people, 1)), axis=1)[:, :12]
    plus, minus = (faces[:, 6 * (kind == "s2") + 2 * pair + side] for side in (0, 1))
    appeal = rng.normal(0, 0.6, FACES)
    liking = appeal + rng.normal(0, 0.6, (people, FACES))
    ability, recall = rng.normal(size=(people, 1)), rng.normal(size=(people, 3))
    longer = each % 2
    mirrored = (_CHOICES["view"] + _CHOICES["s1_view"] == 360).to_numpy()
    of_views = 1.3 * mirrored + (kind == "s1") * (2.2 - 2 * (view == 0))
    planted = of_views + 2 * longer + 0.8 * ability + recall[:, pair] - 0.7
    learned = np.where(
        kind == "s2", s2_learning * (1 + 0.5 * ability), rng.normal(size=(people, 1)) * (1 - effect)
    )
    odds = effect * planted + learned + liking[each, plus] - liking[each, minus]
    decision = _CHOICES.iloc[np.tile(_CHOICES.index, people)].assign(
        subject=subjects.repeat(len(kind)),
        plus_face=_NAMES[plus, view].ravel(),
        minus_face=_NAMES[minus, view].ravel(),
        chose_plus=(rng.random(odds.shape) < special.expit(odds)).ravel().astype(int),
        response_time=1.0,
    )

    kinds = ["intact"] * 4 + ["new_view"] * 2 + ["repaired"] * 2
    memory = pd.DataFrame(product(subjects, (1, 2, 3), kinds), columns=["subject", "pair", "kind"])
    yes = rng.normal(0.8 - 1.6 * effect, 1, (people, 1, 1))
    odds = yes + effect * (1.5 + 2 * recall[..., None]) * (np.array(kinds) != "repaired")
    memory["said_pair"] = (rng.random(odds.shape) < special.expit(odds)).ravel().astype(int)

    # Without an effect, what people say they like has nothing to do with what they choose.
    said = liking if effect else rng.normal(0, 0.8, liking.shape)
    gain = effect * 0.3 * np.tile([1, -1], 6) * np.arange(2)[:, None]
    rating = said[each, faces][:, None] + gain
    rating = np.tanh(0.5 * (rating[..., None] + rng.normal(0, 0.4, (people, 2, 12, 3))))
    likeability = pd.DataFrame(
        {
            "subject": subjects.repeat(72),
            "run": np.tile(np.repeat([1, 2], 36), people),
            "item": _NAMES[faces][:, None].repeat(2, axis=1).ravel(),
            "rating": rating.ravel(),
        }
    )
    blocks = [
        (one, run)
        for one, more in zip(subjects, longer[:, 0], strict=True)
        for run in (1, 1 + more)
    ]
    association = pd.DataFrame(blocks, columns=["subject", "run"]).assign(correct=1)
    tables = {"decision": decision, "memory": memory, "likeability": likeability}
    # A person's score follows their S2 learning, and a face's views have nearly one score.
    of_faces = (appeal if effect else rng.normal(size=FACES))[:, None] + rng.normal(
        0, 0.1, _NAMES.shape
    )
    return tables | {"association": association}, [
        scores.Score("person", True, pd.Series(ability[:, 0], subjects)),
        scores.Score("picture", False, pd.Series(of_faces.ravel(), _NAMES.ravel())),
    ]


def group(effect: float, s2_learning: float, rng: Generator) -> list[Finding]:
    tables, own_scores = _study(PEOPLE, effect, s2_learning, rng)
    tests = effects.run_tests(rows := contests(tables["decision"]), tables)
    scores.correlate(tests, own_scores, rows)
    # Where people learn S2, their score truly goes with those choices.
    real = "S2 rate with person" if s2_learning and not effect else "nothing"
    return [one for one in tests.findings if not one.name.startswith(real)]


def printed(folder: Path) -> list[Finding]:
    tables, (own, _) = _study(6, 1, 1, np.random.default_rng(0))
    for phase, table in tables.items():
        numbered = table if "run" in table else table.assign(run=1)
        for (subject, run), rows in numbered.groupby(["subject", "run"]):
            (beh := folder / f"sub-{subject}" / "beh").mkdir(parents=True, exist_ok=True)
            name = f"sub-{subject}_task-preconditioning_acq-{phase}_run-{run}_beh.tsv"
            rows.to_csv(beh / name, sep="\t", index=False)
    own.values.rename("score").to_csv(path := folder / "scores.csv", index_label="subject")
    return [
        one for who in ([], ["1"]) for one in analyze(open_dataset(folder, who), [path]).findings
    ]


_OTHERS = [
    "transfer",
    "s1_against_new_views",
    "view",
    "mirrored_views",
    "exposure",
    "awareness",
    "choice_with_recognition",
    "choice_with_likeability",
    "change_in_likeability",
    "choice_with_a_score",
]
_ALL = [*_OTHERS, "s2_learning"]

FAMILIES = [
    Family(
        "preconditioning",
        ["preconditioning behaviour"],
        printed,
        [
            Scenario("nobody learns", partial(group, 0, 0), _ALL, quick_groups=2),
            Scenario("no transfer", partial(group, 0, 1.5), _OTHERS, quick_groups=2),
            Scenario("transfer", partial(group, 1, 1), (), _ALL, groups=50, quick_groups=1),
        ],
    )
]
