"""Sorting rows into conditions by some of their columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from labfiles.errors import BadInput

MOST_LEVELS, MOST_CONDITIONS = 40, 200
CONDITION = "condition"


@dataclass(frozen=True)
class Design:
    """The levels that are compared in each column, in order. The first is the one of interest."""

    levels: Mapping[str, Sequence[str]]

    @classmethod
    def of(
        cls, rows: pd.DataFrame, by: Sequence[str], orders: Mapping[str, Sequence[str]]
    ) -> "Design":
        """Levels that `orders` does not put in order are sorted, with numbers by their size."""
        levels = {}
        for name in by:
            present = set(rows[name])
            ordered = orders.get(name) or sorted(present, key=_natural)
            levels[name] = [level for level in dict.fromkeys(ordered) if level in present]
        counts = [len(own) for own in levels.values()]
        if max(counts, default=0) > MOST_LEVELS or np.prod(counts) > MOST_CONDITIONS:
            sizes = " and ".join(f"{name} has {len(own)}" for name, own in levels.items())
            raise BadInput(
                f"There are too many conditions: {sizes} values.",
                "Choose a column that names conditions, or keep fewer rows with --where.",
            )
        return cls(levels)

    @property
    def columns(self) -> list[str]:
        return list(self.levels)

    def label(self, column: str, level: str) -> str:
        """A number alone would say little, so it gets its column's name."""
        return f"{column} {level}" if re.fullmatch(r"-?[\d.]+", level) else level

    def name(self, cell: Sequence[str], columns: Sequence[str] | None = None) -> str:
        """The name of the condition with these levels of the columns, by default of them all."""
        return ", ".join(map(self.label, columns or self.columns, cell)) or "all"

    def names(self) -> list[str]:
        return [self.name(cell) for cell in product(*self.levels.values())]

    def condition_of(self, rows: pd.DataFrame) -> "pd.Series[str]":
        return pd.Series([self.name(cell) for cell in rows[self.columns].to_numpy()], rows.index)


def _natural(level: str) -> tuple[float, list[str]]:
    size = float(level) if re.fullmatch(r"-?\d+(\.\d+)?", level) else np.inf
    return size, [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", level)]
