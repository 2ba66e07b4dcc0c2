"""Testing a value across conditions. In a group, the unit of every default test is the person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paradigms.analysis.findings import Finding
from paradigms.analysis.stats import anova, one_person, statistics
from paradigms.analysis.stats.conditions import Design

MOST_IN_PAIRS = 8
Levels = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Contrasts:
    """The tests of the column `value`, in rows that have a `subject` and the design's columns."""

    value: str
    design: Design
    notes: list[str]
    as_published: bool = False
    counterbalancing: Mapping[str, int] = field(default_factory=dict)
    """Each subject's group, if the tests are to take it in."""

    def of(self, what: str, rows: pd.DataFrame) -> list[Finding]:
        """The first column's effects are primary: in an ANOVA, or failing that in each cell."""
        rows = rows.dropna(subset=self.value)
        if not self.design.columns:
            return [self._mean(what, rows)]
        first, *others = self.design.columns
        overall, simple = self._factorial(what, rows) if others else [], []
        for cell in product(*(self.design.levels[name] for name in others)):
            part = rows[(rows[others] == list(cell)).all(axis=1)] if others else rows
            within = f"{what}, {self.design.name(cell, others)}" if others else what
            simple += [] if part.empty else self._one_column(within, part)
        if len(self.design.levels[first]) > MOST_IN_PAIRS:
            self._note(f"{first} has over {MOST_IN_PAIRS} levels, so no pairs of them are tested.")
        if any(one.role == "primary" for one in overall):
            simple = [one.secondary(one.question) if one.question else one for one in simple]
        return overall + simple

    def difference(self, name: str, rows: pd.DataFrame) -> list[Finding]:
        """The first column's first level minus its second. The paper's mixed model may follow."""
        column, levels = next(iter(self.design.levels.items()))
        rows = rows[rows[column].isin(levels[:2])].dropna(subset=self.value)
        found = self._pair(name, rows, levels[:2])
        if not self.as_published or found.question != "difference":
            return [found]
        first = rows[column] == levels[0]
        data = pd.DataFrame({"subject": rows["subject"], "value": rows[self.value], "first": first})
        (model,) = statistics.mixed_model(
            data, "value", ["first"], {"first": f"{name}, mixed model"}
        )
        return [found, model.published()]

    def _mean(self, what: str, rows: pd.DataFrame) -> Finding:
        if _alone(rows):
            return one_person.mean(what, rows[self.value]).primary("one_person's_mean")
        return self._over_people(what, rows.groupby("subject")[self.value].mean()).primary("mean")

    def _one_column(self, what: str, rows: pd.DataFrame) -> list[Finding]:
        column, every = next(iter(self.design.levels.items()))
        levels = [level for level in every if level in set(rows[column].unique())]

        def named(pair: Sequence[str]) -> str:
            return f"{what}, " + " minus ".join(self.design.label(column, one) for one in pair)

        if len(levels) == 1:
            return [self._mean(named(levels), rows)]
        if len(levels) == 2:
            return replace(self, design=Design({column: levels})).difference(named(levels), rows)
        name = f"{what}, effect of {column}"
        if _alone(rows):
            overall = one_person.compare(name, rows, self.value, column, levels)
            overall = overall.primary("one_person's_anova")
        elif _between_people(rows, column):
            samples = self._means(rows, {column: levels}).to_numpy().T
            overall = anova.independent(name, list(samples)).primary("anova_between_people")
        else:
            means = self._complete(self._means(rows, {column: levels}), "an ANOVA")
            overall = anova.repeated(name, means.to_numpy(), [0], self._groups(means.index))
            overall = overall.primary("anova")
        pairs = combinations(levels, 2) if len(every) <= MOST_IN_PAIRS else ()
        tests = (self._pair(named(two), rows[rows[column].isin(two)], two) for two in pairs)
        return [overall, *(one.secondary(one.question) for one in tests)]

    def _pair(self, name: str, rows: pd.DataFrame, pair: Sequence[str]) -> Finding:
        column = self.design.columns[0]
        if _alone(rows):
            found = one_person.compare(name, rows, self.value, column, pair)
            return found.primary("one_person's_difference")
        means = self._means(rows, {column: pair})
        if means.dropna().empty:
            found = statistics.two_samples(name, means[0], means[1])
            return found.primary("difference_between_people")
        if len(self.design.levels[column]) == 2:  # or else the ANOVA has named them
            means = self._complete(means, "a test")
        return self._over_people(name, means[0] - means[1]).primary("difference")

    def _factorial(self, what: str, rows: pd.DataFrame) -> list[Finding]:
        """Main effects and interactions, over the people who have every condition."""
        levels = {name: own for name, own in self.design.levels.items() if len(own) > 1}
        if len(levels) < 2 or _alone(rows):
            return []
        between = [name for name in levels if _between_people(rows, name)]
        within = [name for name in levels if name not in between]
        if len(between) == len(within) == 1 and len(levels[within[0]]) == 2:
            return [self._group_interaction(what, rows, within[0], between[0])]
        means = self._means(rows, levels)
        if len(means.dropna()) < 2:
            self._note("Fewer than two people have every condition, so no interaction is tested.")
            return []
        whole, names = self._complete(means, "an ANOVA"), list(levels)
        findings: list[Finding] = []
        cells = whole.to_numpy().reshape(len(whole), *map(len, levels.values()))
        for order in range(1, len(names) + 1):
            for axes in combinations(range(len(names)), order):
                name = f"{what}, effect of {' × '.join(names[at] for at in axes)}"
                found = anova.repeated(name, cells, axes, self._groups(whole.index))
                findings.append(found.primary("anova") if 0 in axes else found.secondary("anova"))
        return findings

    def _group_interaction(
        self, what: str, rows: pd.DataFrame, within: str, between: str
    ) -> Finding:
        """Whether the difference of two conditions is the same in every group of people."""
        levels = {name: self.design.levels[name] for name in (between, within)}
        means = self._means(rows, levels).to_numpy()
        differences = list((means[:, ::2] - means[:, 1::2]).T)
        found = anova.independent(f"{what}, effect of {within} × {between}", differences)
        return found.primary("anova_between_people")

    def _over_people(self, name: str, values: "pd.Series[float]") -> Finding:
        groups = self._groups((known := values.dropna()).index)
        if groups is None:
            return statistics.one_sample(name, known)
        return statistics.over_groups(name, known, groups)

    def _groups(self, people: "pd.Index[str]") -> NDArray[np.intp] | None:
        """People's groups. None if one is empty: equal weights would not cancel what differs."""
        every = set(self.counterbalancing.values())
        groups = np.array([self.counterbalancing.get(one, -1) for one in people], np.intp)
        return groups if 1 < len(every) <= len(people) / 2 and set(groups) == every else None

    def _means(self, rows: pd.DataFrame, levels: Levels) -> pd.DataFrame:
        """Person × condition, with the last column's levels changing fastest."""
        person, people = pd.factorize(rows["subject"], sort=True)
        places = [pd.Index(own).get_indexer(pd.Index(rows[name])) for name, own in levels.items()]
        shape = (len(people), *map(len, levels.values()))
        cell, size = np.ravel_multi_index([person, *places], shape), int(np.prod(shape))
        counts = np.bincount(cell, minlength=size)
        sums = np.bincount(cell, rows[self.value].to_numpy(float), size)
        return pd.DataFrame(
            (sums / np.where(counts, counts, np.nan)).reshape(len(people), -1), people
        )

    def _complete(self, means: pd.DataFrame, test: str) -> pd.DataFrame:
        """The people who have every condition. A note names the others."""
        if lacking := ", ".join(f"sub-{one}" for one in means.index[means.isna().any(axis=1)]):
            self._note(f"Left out of {test}, for lack of a condition: {lacking}.")
        return means.dropna()

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


def methods_of(rows: pd.DataFrame, findings: Sequence[Finding]) -> list[str]:
    """Sentences on these tests, for the methods text."""
    if _alone(rows):
        return []
    sentences = ["Values were averaged for each person and condition, and tested over people."]
    if any(one.question == "anova" for one in findings):
        sentences.append("Repeated-measures ANOVAs had Greenhouse and Geisser's correction.")
    return sentences


def _alone(rows: pd.DataFrame) -> bool:
    return rows["subject"].nunique() < 2


def _between_people(rows: pd.DataFrame, column: str) -> bool:
    return bool(rows.groupby("subject")[column].nunique().max() == 1)
