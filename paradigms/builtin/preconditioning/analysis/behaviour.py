"""`pavctl analyze behaviour` for preconditioning: did value pass from S2 to S1 and new views?"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from labfiles.errors import BadInput
from paradigms.analysis.figures import BLUE, GREEN, ORANGE, dots, panels
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.results import Results
from paradigms.builtin.preconditioning.analysis import effects
from paradigms.builtin.preconditioning.analysis.bias import KINDS, contests, permutation_test
from paradigms.builtin.preconditioning.analysis.scores import correlate
from paradigms.builtin.preconditioning.analysis.tables import read_tables

_BIASED = (
    "The paper's bias for S1 and new views is above 50 % even for a guesser, so its t test "
    "against 50 % overstates transfer. Rely on the permutation tests."
)


def analyze(dataset: Dataset, scores: Sequence[Path] = ()) -> Results:
    tables = read_tables(dataset)
    choices = tables["decision"].dropna(subset="chose_plus")
    if choices.empty:
        raise BadInput(f"Nobody in {dataset.root} has reached the decision phase. Finish a visit.")
    everyone = contests(choices)
    people = _people(everyone, tables)
    notes = [_BIASED]
    notes += [
        f"sub-{one} made no decisions." for one in dataset.subjects if one not in people.index
    ]
    notes += [
        f"sub-{one} learned no S2, and is left out." for one in people.index[~people["learned"]]
    ]
    rows, kept = everyone[everyone["learned"]], people[people["learned"]]

    tests, overview = effects.Tests(), []
    for kind, label in KINDS.items():
        overview.append(_transfer(tests, kind, label, rows[rows["kind"] == kind], kept))
    if len(kept):
        tests.against("Bias: S1 minus new views", kept["s1_bias"] - kept["new_view_bias"])
        effects.view(tests, rows)
        effects.exposure(tests, kept)
        memory = tables["memory"]
        effects.awareness(tests, rows, memory[memory["subject"].isin(kept.index)])
        effects.likeability(tests, rows, tables["likeability"].rename(columns={"item": "face"}))
        for path in scores:
            tests.findings += correlate(path, rows, list(dataset.subjects), notes)

    participants = people.reset_index().astype({"learned": int})
    return Results(
        summary={
            "n": len(kept),
            "excluded": list(people.index[~people["learned"]]),
            "decision_bias": overview,
            "hedges_g": tests.g,
            "participants": participants.to_dict("records"),
        },
        findings=tests.findings,
        tables={
            "decision_bias": pd.DataFrame(overview),
            "participants": participants,
            "contests": everyone.drop(columns=["swapped", "learned"]),
            "effect_sizes": pd.DataFrame(list(tests.g.items()), columns=["name", "hedges_g"]),
        },
        shown=["decision_bias"],
        figures={"decision_bias": _draw(kept, overview)},
        notes=notes,
    )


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


def _transfer(
    tests: effects.Tests, kind: str, label: str, rows: pd.DataFrame, people: pd.DataFrame
) -> dict[str, Any]:
    """The paper's score beside the raw rate."""
    name = f"{label} bias, as in the paper (%)"
    tests.against(name, people[f"{kind}_bias"], 50)
    guesser, p = 50.0, float("nan")
    if kind != "s2":  # people are kept for their S2 choices, so tossing those labels proves nothing
        tests.against(f"{label} raw rate (%)", people[f"{kind}_rate"], 50)
        bias = permutation_test(f"{label} bias, permuted (%)", rows, "bias")
        raw = permutation_test(f"{label} raw rate, permuted (%)", rows, "rate")
        tests.findings += [bias, raw]
        guesser, p = bias.null if len(rows) else float("nan"), bias.p
    return {
        "choice": label,
        "raw_rate": people[f"{kind}_rate"].mean(),
        "bias": people[f"{kind}_bias"].mean(),
        "hedges_g": tests.g[name],
        "bias_by_chance": guesser,
        "p_permutation": p,
    }


def _draw(people: pd.DataFrame, overview: Sequence[Mapping[str, Any]]) -> Figure:
    figure, (raw, bias) = panels(2)
    for panel, measure in ((raw, "rate"), (bias, "bias")):
        groups = {label: people[f"{kind}_{measure}"] for kind, label in KINDS.items()}
        dots(panel, groups, 50, (ORANGE, BLUE, GREEN))
        panel.set_ylim(-3, 103)
    for place, row in enumerate(overview[1:], 1):
        label = "With labels permuted" if place == 1 else ""
        bias.hlines(row["bias_by_chance"], place - 0.4, place + 0.4, "k", ":", label=label)
    raw.set_ylabel("Choices of + (%)")
    bias.set_ylabel("Decision bias, as in the paper (%)")
    bias.legend(frameon=False, fontsize=8, loc="lower left")
    return figure
