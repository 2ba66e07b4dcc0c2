"""`pavctl analyze behaviour` for preconditioning: did value pass from S2 to S1 and new views?"""

from collections.abc import Mapping, Sequence
from math import nan
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from labfiles.aliases import read_aliases
from labfiles.errors import BadInput
from paradigms.analysis.figures import BLUE, GREEN, ORANGE, dots, panels
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.results import Results
from paradigms.analysis.stats.statistics import one_sample
from paradigms.builtin.preconditioning.analysis import effects
from paradigms.builtin.preconditioning.analysis.bias import (
    KINDS,
    bias_by_chance,
    contests,
    permutation_test,
)
from paradigms.builtin.preconditioning.analysis.scores import correlate, read_scores
from paradigms.builtin.preconditioning.analysis.tables import read_tables

METHODS = (
    "Transfer was each person's rate of choosing the + face over its rival, against 50 %, for S1 "
    "and for new views. Everyone who made decisions was included.",
)
DEPARTURES = (
    "Liashenko et al. (2020) divided these rates by the person's S2 rate, which puts a guesser "
    "well above 50 %, and left out non-learners, which does the same for S2. All tests therefore "
    "used everyone's raw rates.",
    "Awareness was tested against re-paired faces and not against 50 %, correlations were "
    "averaged without Fisher's z, and ANOVAs had Greenhouse and Geisser's correction.",
)


def analyze(
    dataset: Dataset, scores: Sequence[Path] = (), score_columns: Sequence[str] = ()
) -> Results:
    tables = read_tables(dataset)
    choices = tables["decision"].dropna(subset="chose_plus")
    if choices.empty:
        raise BadInput(f"Nobody in {dataset.root} has reached the decision phase. Finish a visit.")
    rows = contests(choices)
    people = _people(rows, tables)
    notes = [f"sub-{one} made no decisions." for one in dataset.subjects if one not in people.index]
    everyone, aliases = list(dataset.subjects), read_aliases(dataset.root)
    own_scores = read_scores(scores, score_columns, rows, everyone, aliases, notes)
    learners, findings = rows[rows["learned"]], []
    for published, tested in ((False, rows), (True, learners))[: 1 + dataset.as_published]:
        if not tested.empty:
            tests = effects.run_tests(tested, tables, published)
            correlate(tests, own_scores, tested)
            findings += tests.findings
    results = Results(
        summary={"n": len(people), "score_columns": [one.name for one in own_scores]},
        findings=findings,
        tables={"contests": rows.drop(columns=["swapped", "learned", "bias"])},
        figures={"choices": _draw(people, "rate", "Choices of + (%)")},
        notes=notes,
        methods=METHODS,
        departures=DEPARTURES,
        published=["decision_bias", "participants_bias"],
    )
    papers = ["learned", *people.filter(like="_bias")]
    results.tables["participants"] = people.drop(columns=papers).reset_index()
    results.summary["participants"] = results.tables["participants"].to_dict("records")
    if dataset.as_published:
        _add_published(results, learners, people[papers])
    return results


def _add_published(results: Results, learners: pd.DataFrame, people: pd.DataFrame) -> None:
    """The paper's score, beside what a guesser would get."""
    kept, rows = people[people["learned"]], []
    for kind, label in KINDS.items():
        own, bias = learners[learners["kind"] == kind], kept[f"{kind}_bias"]
        by_chance = p = nan
        if kind != "s2":  # people were kept for their S2 choices, so tossing those proves nothing
            permuted = permutation_test(f"{label} bias, permuted (%)", own, "bias")
            raw = permutation_test(f"{label} raw rate, permuted (%)", own, "rate")
            results.findings += [permuted.published(), raw.published()]
            by_chance, p = bias_by_chance(own), permuted.p
        rows.append(
            {
                "choice": label,
                "raw_rate": own.groupby("subject")["rate"].mean().mean(),
                "bias": bias.mean(),
                "hedges_g": one_sample(label, bias, 50).effect_size,
                "bias_by_chance": by_chance,
                "p_permutation": p,
            }
        )
    overview = pd.DataFrame(rows)
    results.notes += [
        f"sub-{one} learned no S2, and is left out of what is as published."
        for one in people.index[~people["learned"]]
    ]
    results.summary["decision_bias"] = overview.to_dict("records")
    results.tables["decision_bias"] = overview
    results.tables["participants_bias"] = people.astype({"learned": int}).reset_index()
    results.shown = ["decision_bias"]
    figure = results.figures["decision_bias"] = _draw(kept, "bias", "Decision bias (%)")
    places = overview.index.to_numpy()
    chance = overview["bias_by_chance"].to_numpy()
    figure.axes[0].hlines(chance, places - 0.4, places + 0.4, "k", ":", label="By chance")
    figure.axes[0].legend(frameon=False, fontsize=8, loc="lower left")


def _people(rows: pd.DataFrame, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    people = rows.groupby("subject")[["learned"]].first()
    for measure in ("rate", "bias", "rt_s"):
        means = effects.by_person(rows, "kind", measure, list(KINDS))
        people = people.join(means.add_suffix(f"_{measure}"))
    association = tables["association"].groupby("subject")
    return people.assign(
        association_blocks=association["run"].nunique(),
        one_back_accuracy=100 * association["correct"].mean(),
        reward_accuracy=100 * tables["reward"].groupby("subject")["correct"].mean(),
    )


def _draw(people: pd.DataFrame, measure: str, axis: str) -> Figure:
    figure, (panel,) = panels(1, width_in=4.4)
    groups = {label: people[f"{kind}_{measure}"] for kind, label in KINDS.items()}
    dots(panel, groups, 50, (ORANGE, BLUE, GREEN))
    panel.set(ylim=(-3, 103), ylabel=axis)
    return figure
