"""The rate of + choices, the paper's decision bias, and a permutation test of either.

The paper divides each stimulus's rate of + choices by the person's mean S2 rate. Since that is
below 1, chance is no longer 50 %: a t test against 50 % finds transfer where there is none.
"""

import numpy as np
import pandas as pd

from paradigms.analysis.findings import Finding

KINDS = {"s2": "S2", "s1": "S1", "new_view": "New views"}
SHUFFLES = 10_000


def contests(choices: pd.DataFrame) -> pd.DataFrame:
    """One row per person and pair of rival pictures, with percentages of + choices.

    `swapped` is the bias that the same choices would give if the two had traded labels.
    """
    keys = ["subject", "kind", "pair", "s1_view", "view", "plus_face", "minus_face"]
    rows = choices.groupby(keys, as_index=False).agg(
        rate=("chose_plus", "mean"), rt_s=("response_time", "mean")
    )
    s2 = rows["rate"].where(rows["kind"] == "s2").groupby(rows["subject"])
    divisor = s2.transform("mean").where(rows["kind"] != "s2", 1)
    return rows.assign(
        rate=100 * rows["rate"],
        bias=100 * (rows["rate"] / divisor).clip(upper=1),
        swapped=100 * ((1 - rows["rate"]) / divisor).clip(upper=1),
        learned=s2.transform("max") > 0.5,
    )


def bias_by_chance(rows: pd.DataFrame) -> float:
    """The group's mean bias if a coin had decided which of each two rivals was rewarded."""
    return float(((rows["bias"] + rows["swapped"]) / 2).groupby(rows["subject"]).mean().mean())


def permutation_test(name: str, rows: pd.DataFrame, measure: str) -> Finding:
    """One-sided, on the group mean of `rate` or `bias`.

    Which of two rival identities was rewarded was a coin toss. So the labels are tossed again
    for each such pair, with all its trials and views together: a steady liking for one face
    then counts once, however often it was chosen.
    """
    method = "label permutation, one-sided"
    people = rows["subject"].nunique()
    if not people:
        return Finding(name, method, 0)
    swapped = rows["swapped"] if measure == "bias" else 100 - rows["rate"]
    weight = 1 / (people * rows.groupby("subject")["rate"].transform("size"))
    observed = float((weight * rows[measure]).sum())
    change = (weight * (swapped - rows[measure])).groupby([rows["subject"], rows["pair"]]).sum()
    if exact := 2 ** len(change) <= SHUFFLES:
        tosses = np.arange(2 ** len(change))[:, None] >> np.arange(len(change)) & 1
    else:
        tosses = np.random.default_rng(0).integers(2, size=(SHUFFLES, len(change)), dtype=np.int8)
    as_high = int((tosses @ change.to_numpy() > -1e-9).sum())
    p = as_high / len(tosses) if exact else (as_high + 1) / (len(tosses) + 1)
    return Finding(name, method, people, observed, round(observed + change.sum() / 2, 1), p=p)
