"""What model M0 says of each trial, and of each pair of trials."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from paradigms.analysis.imaging.glm import Array
from paradigms.builtin.rulememory.recall import Practice

NEAR = 6
"""Showings of a cue, on each side of its transition point, that count as near it."""


def model_variables(trials: pd.DataFrame, parameters: Array) -> pd.DataFrame:
    """The trials, with the columns that the effects use, under M0's (α, λ, γ).

    `recalled` has a bit for each task that the rule passes through, the answer included. On a
    memory trial these are the tasks that the rule would have recalled. `point` counts the cue's
    showings before its first memory trial, and is NaN for a cue that does not change strategy.
    """
    practice = Practice(list(trials["cue"]))
    steps, _, doubt, advantage = (row[0] for row in practice.rivals(parameters[None]))
    # A task is known by its key, which is the same in both sequences.
    task = dict(zip(trials["cue"], pd.factorize(trials["correct_key"])[0], strict=True))
    recalled = [
        sum(
            {
                1 << int(task[step])
                for back in range(int(count) + 1)
                if (step := f"{cue[0]}{int(cue[1]) - back}") in task
            }
        )
        for cue, count in zip(trials["cue"], steps, strict=True)
    ]
    table = trials.assign(
        order=np.arange(len(trials)),
        position=practice.position,
        memory=advantage > 0,
        recalled=recalled,
        strength=-doubt,
        decision=abs(advantage),
        showing=trials.groupby("cue").cumcount(),
        showings=trials.groupby("cue")["cue"].transform("size"),
    )
    point = table["showing"].where(table["memory"]).groupby(table["cue"]).transform("min")
    return table.assign(point=point.where(point > 0))


def distance(since: Array) -> Array:
    """The distance from a transition point, in showings: 1 for the trial on each side of it."""
    return np.where(since >= 0, since + 1, -since)


@dataclass(frozen=True)
class Pairs:
    """Trial × trial matrices of a table's columns."""

    trials: pd.DataFrame

    def same(self, column: str) -> Array:
        codes = pd.factorize(self.trials[column])[0]
        return np.equal.outer(codes, codes).astype(float)

    def apart(self, column: str) -> Array:
        values = self.trials[column].to_numpy(float)
        return np.asarray(abs(np.subtract.outer(values, values)))

    def closeness(self, column: str) -> Array:
        """Minus their distance, in SDs of the column."""
        return -self.apart(column) / max(float(self.trials[column].std()), 1e-9)

    def shared_tasks(self) -> Array:
        bits = self.trials["recalled"].to_numpy()
        return np.asarray(np.bitwise_count(np.bitwise_and.outer(bits, bits)), float)

    def variables(self) -> dict[str, Array]:
        return {name: self.closeness(name) for name in ("position", "strength", "decision")}

    def nuisance(self) -> list[Array]:
        """The same answer and button, a like response time, and nearness in time."""
        return [
            self.same("correct_key"),
            self.apart("response_time"),
            np.log1p(self.apart("order")),
        ]

    def sizes(self) -> list[Array]:
        """What any pattern adds whose size follows the response time, or the time in the visit."""
        order = self.trials["order"].to_numpy(float)
        columns = np.array([self.trials["response_time"], order, np.log1p(order)])
        centred = columns - columns.mean(axis=1, keepdims=True)
        return [
            np.outer(one, other) + np.outer(other, one)
            for one, other in combinations_with_replacement(centred, 2)
        ]
