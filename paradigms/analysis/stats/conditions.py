"""Sorting rows into conditions by some of their columns, and testing a value across them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.results import Finding
from paradigms.analysis.stats import anova, statistics

MOST_LEVELS, MOST_CONDITIONS = 40, 200
MOST_IN_PAIRS = 8
CONDITION = "condition"


@dataclass(frozen=True)
class Design:
    """By column, the levels that are compared, in order. The first is the one of interest."""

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
        """Of the condition that has these levels of the columns; by default, of all columns."""
        return ", ".join(map(self.label, columns or self.columns, cell)) or "all"

    def names(self) -> list[str]:
        return [self.name(cell) for cell in product(*self.levels.values())]

    def condition_of(self, rows: pd.DataFrame) -> "pd.Series[str]":
        return pd.Series([self.name(cell) for cell in rows[self.columns].to_numpy()], rows.index)


def _natural(level: str) -> tuple[float, list[str]]:
    size = float(level) if re.fullmatch(r"-?\d+(\.\d+)?", level) else np.inf
    return size, [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", level)]


def difference(
    name: str, rows: pd.DataFrame, value: str, column: str, levels: Sequence[str]
) -> list[Finding]:
    """The first of two levels minus the second. The last finding is the most cautious one."""
    rows = rows[rows[column].isin(levels)].dropna(subset=value)
    first = rows[column] == levels[0]
    if rows["subject"].nunique() < 2 or _between_people(rows, column):
        return [statistics.two_samples(name, *_samples(rows, value, column, levels))]
    data = pd.DataFrame({"subject": rows["subject"], "value": rows[value], "first": first})
    model = statistics.mixed_model(data, "value", ["first"], {"first": name})
    # That model takes the effect to be the same in everyone; this test does not.
    return [*model, _by_person(f"{name}, by person", rows, value, column, levels)]


def compare(
    what: str, rows: pd.DataFrame, value: str, design: Design, notes: list[str]
) -> list[Finding]:
    """Test the first column's levels, within each combination of the other columns' levels."""
    rows = rows.dropna(subset=value)
    if not design.columns:
        alone = rows["subject"].nunique() == 1
        values = rows[value] if alone else rows.groupby("subject")[value].mean()
        return [statistics.one_sample(what, values)]
    first, *others = design.columns
    findings = _factorial(what, rows, value, design, notes) if others else []
    for cell in product(*(design.levels[name] for name in others)):
        part = rows[(rows[others] == list(cell)).all(axis=1)]
        within = f"{what}, {design.name(cell, others)}" if others else what
        if not part.empty:
            findings += _one_column(within, part, value, design, notes)
    if len(design.levels[first]) > MOST_IN_PAIRS:
        notes.append(f"{first} has over {MOST_IN_PAIRS} levels, so no pairs of them are tested.")
    return findings


def _one_column(
    what: str, rows: pd.DataFrame, value: str, design: Design, notes: list[str]
) -> list[Finding]:
    column = design.columns[0]
    levels = [level for level in design.levels[column] if rows[column].eq(level).any()]

    def named(pair: Sequence[str]) -> str:
        return f"{what}, " + " minus ".join(design.label(column, level) for level in pair)

    if len(levels) == 1:
        return compare(named(levels), rows, value, Design({}), [])
    if len(levels) == 2:
        return difference(named(levels), rows, value, column, levels)
    pairs = list(combinations(levels, 2)) if len(design.levels[column]) <= MOST_IN_PAIRS else []
    name = f"{what}, effect of {column}"
    if rows["subject"].nunique() == 1 or _between_people(rows, column):
        overall = anova.independent(name, _samples(rows, value, column, levels))
        tests = [difference(named(pair), rows, value, column, pair)[0] for pair in pairs]
    else:
        means = _complete(_means(rows, value, {column: levels}), notes)
        overall = anova.repeated(name, means.to_numpy(), [0])
        tests = [_by_person(named(pair), rows, value, column, pair) for pair in pairs]
    return [overall, *statistics.bonferroni(tests)]


def _factorial(
    what: str, rows: pd.DataFrame, value: str, design: Design, notes: list[str]
) -> list[Finding]:
    """Main effects and interactions, over the people who have every condition."""
    levels = {name: own for name, own in design.levels.items() if len(own) > 1}
    if len(levels) < 2 or rows["subject"].nunique() == 1:
        return []
    between = [name for name in levels if _between_people(rows, name)]
    within = [name for name in levels if name not in between]
    if len(between) == len(within) == 1 and len(levels[within[0]]) == 2:
        return [_group_interaction(what, rows, value, levels, within[0], between[0])]
    means = _means(rows, value, levels)
    if len(means.dropna()) < 2:
        notes.append("Fewer than two people have every condition, so no interaction is tested.")
        return []
    whole = _complete(means, notes)
    cells, names = whole.to_numpy().reshape(len(whole), *map(len, levels.values())), list(levels)
    return [
        anova.repeated(f"{what}, effect of {' × '.join(names[at] for at in axes)}", cells, axes)
        for order in range(1, len(names) + 1)
        for axes in combinations(range(len(names)), order)
    ]


def _complete(means: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The people who have every condition. A note names the others, once."""
    lacking = ", ".join(f"sub-{subject}" for subject in means.index[means.isna().any(axis=1)])
    note = f"Left out of an ANOVA, for lack of a condition: {lacking}."
    if lacking and note not in notes:
        notes.append(note)
    return means.dropna()


def _group_interaction(
    what: str,
    rows: pd.DataFrame,
    value: str,
    levels: Mapping[str, Sequence[str]],
    within: str,
    between: str,
) -> Finding:
    """Whether the difference of two conditions is the same in every group of people."""
    differences = [
        _differences(rows[rows[between] == group], value, within, levels[within])
        for group in levels[between]
    ]
    return anova.independent(f"{what}, effect of {within} × {between}", differences)


def _between_people(rows: pd.DataFrame, column: str) -> bool:
    return bool(rows.groupby("subject")[column].nunique().max() == 1)


def _samples(
    rows: pd.DataFrame, value: str, column: str, levels: Sequence[str]
) -> "list[pd.Series[float]]":
    """For each level, one person's rows, or else its people's means."""
    parts = [rows[rows[column] == level] for level in levels]
    alone = rows["subject"].nunique() == 1
    return [part[value] if alone else part.groupby("subject")[value].mean() for part in parts]


def _means(rows: pd.DataFrame, value: str, levels: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Person × condition, with the last column's levels changing fastest."""
    means = rows.groupby(["subject", *levels])[value].mean()
    people = sorted(set(rows["subject"]))
    every = means.reindex(pd.MultiIndex.from_product([people, *levels.values()]))
    return pd.DataFrame(every.to_numpy().reshape(len(people), -1), people)


def _differences(
    rows: pd.DataFrame, value: str, column: str, pair: Sequence[str]
) -> "pd.Series[float]":
    means = _means(rows, value, {column: pair})
    return means[0] - means[1]


def _by_person(
    name: str, rows: pd.DataFrame, value: str, column: str, pair: Sequence[str]
) -> Finding:
    return statistics.one_sample(name, _differences(rows, value, column, pair))
