"""The rate of + choices, and the paper's decision bias.

The paper divides each stimulus's rate of + choices by the person's mean S2 rate. Since that is
below 1, chance is no longer 50 %: a t test against 50 % finds transfer where there is none.
"""

import pandas as pd

KINDS = {"s2": "S2", "s1": "S1", "new_view": "New views"}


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
