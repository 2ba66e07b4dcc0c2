"""The tests of transfer, and of what it may depend on: view, exposure, awareness, likeability.

They run on everyone's raw rates. As published, they run on the learners' decision bias.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from paradigms.analysis.findings import Finding
from paradigms.analysis.stats import anova
from paradigms.analysis.stats.statistics import one_sample, two_samples
from paradigms.builtin.preconditioning.analysis.bias import KINDS

_LARGEST_Z = 4
_OUTLIER_MADS = 3.5


@dataclass
class Tests:
    """The findings so far."""

    as_published: bool = False
    findings: list[Finding] = field(default_factory=list)

    @property
    def measure(self) -> str:
        return "bias" if self.as_published else "rate"

    def add(self, found: Finding, question: str, *, primary: bool = False) -> None:
        if self.as_published:
            self.findings.append(found.published())
        else:
            self.findings.append((found.primary if primary else found.secondary)(question))

    def within_people(self, name: str, rows: pd.DataFrame, column: str, question: str) -> None:
        """Each person's correlation with the measure. One that is undefined counts as 0."""
        pairs = rows[["subject", column, self.measure]].dropna().set_index("subject").astype(float)
        x, y = (pairs - pairs.groupby("subject").transform("mean")).to_numpy().T
        xy, xx, yy = (
            pd.DataFrame(np.c_[x * y, x * x, y * y]).groupby(pairs.index).sum().to_numpy().T
        )
        r = np.where(np.minimum(xx, yy) > 1e-12, xy, 0) / np.sqrt(np.maximum(xx * yy, 1e-24))
        if not self.as_published:  # of a few skewed points, r has a mean of 0 by chance, and z not
            self.add(one_sample(name, r), question)
            return
        found = one_sample(name, np.arctanh(np.clip(r, *np.tanh([-_LARGEST_Z, _LARGEST_Z]))))
        mean, low, high = np.tanh([found.estimate, found.ci_low, found.ci_high]).tolist()
        method = "t test of Fisher's z"
        self.add(replace(found, method=method, estimate=mean, ci_low=low, ci_high=high), question)


def run_tests(
    rows: pd.DataFrame, tables: Mapping[str, pd.DataFrame], as_published: bool = False
) -> Tests:
    """`rows` are the contests of the people to test, and `tables` the other phases' rows."""
    tests, memory = Tests(as_published), tables["memory"]
    people = by_person(rows, "kind", tests.measure, list(KINDS))
    transfer(tests, people)
    view(tests, rows)
    exposure(tests, people, tables["association"].groupby("subject")["run"].nunique())
    awareness(tests, rows, memory[memory["subject"].isin(people.index)])
    likeability(tests, rows, tables["likeability"].rename(columns={"item": "face"}))
    if len(people) == 1:  # three pairs of faces are too few to test one person on
        tests.findings = [one.effect() for one in tests.findings[: 3 * (not as_published)]]
    return tests


def by_person(rows: pd.DataFrame, column: str, value: str, levels: list[object]) -> pd.DataFrame:
    return rows.groupby(["subject", column])[value].mean().unstack().reindex(columns=levels)


def transfer(tests: Tests, people: pd.DataFrame) -> None:
    measure = "bias, as in the paper" if tests.as_published else "raw rate"
    for kind in ("s1", "new_view", "s2"):
        found = one_sample(f"{KINDS[kind]} {measure} (%)", people[kind], 50)
        tests.add(found, "s2_learning" if kind == "s2" else "transfer", primary=kind != "s2")
    name = f"{tests.measure.capitalize()}: S1 minus new views"
    tests.add(one_sample(name, people["s1"] - people["new_view"]), "s1_against_new_views")


def view(tests: Tests, rows: pd.DataFrame) -> None:
    for kind in ("s1", "new_view"):
        means = by_person(rows[rows["kind"] == kind], "view", tests.measure, [0, 30, 330]).dropna()
        name = f"{KINDS[kind]} {tests.measure}: effect of view"
        found = anova.repeated(name, means.to_numpy(float), [0])
        tests.add(anova.uncorrected(found, 3) if tests.as_published else found, "view")
    new = rows[rows["kind"] == "new_view"]
    mirrored = new.assign(mirrored=new["view"] + new["s1_view"] == 360)
    means = by_person(mirrored, "mirrored", tests.measure, [True, False])
    name = f"New views {tests.measure}: mirrored minus others"
    tests.add(one_sample(name, means.iloc[:, 0] - means.iloc[:, 1]), "mirrored_views")


def exposure(tests: Tests, people: pd.DataFrame, blocks: "pd.Series[int]") -> None:
    """Each amount of association training against the least."""
    groups = list(people.groupby(blocks.reindex(people.index)))
    for count, group in groups[1:]:
        fewest, least = groups[0]
        for kind, label in KINDS.items():
            name = f"{label} {tests.measure}: {count:g} minus {fewest:g} blocks"
            tests.add(two_samples(name, group[kind], least[kind]), "exposure")


def awareness(tests: Tests, rows: pd.DataFrame, memory: pd.DataFrame) -> None:
    """Someone who likes to say yes passes a test against 50 %, so new pairings are the baseline."""
    said = 100 * by_person(memory, "kind", "said_pair", ["intact", "new_view", "repaired"])
    labels = {"intact": "intact", "new_view": "new view", "repaired": "re-paired"}
    for kind, label in labels.items():
        if tests.as_published:
            tests.add(one_sample(f"Called a pair: {label} (%)", said[kind], 50), "")
        elif kind != "repaired":
            name = f"Called a pair: {label} minus re-paired"
            tests.add(one_sample(name, said[kind] - said["repaired"]), "awareness")
    recognised = memory[memory["kind"] == "intact"].groupby(["subject", "pair"])["said_pair"].mean()
    s1 = rows[rows["kind"] == "s1"].join(recognised, on=["subject", "pair"])
    name = f"S1 {tests.measure} with the pair's recognition (r)"
    tests.within_people(name, s1, "said_pair", "choice_with_recognition")


def standard_ratings(ratings: pd.DataFrame) -> pd.DataFrame:
    """Each picture's mean in SDs of that person's ratings at that time, without outliers."""
    sd = ratings.groupby(["subject", "run"])["rating"].transform("std")
    scaled = ratings.assign(liking=ratings["rating"] / sd.where(sd > 0, 1))
    means = scaled.groupby(["subject", "run", "face"], as_index=False).agg(
        liking=("liking", "mean")
    )
    sitting = [means["subject"], means["run"]]
    distance = (means["liking"] - means["liking"].groupby(sitting).transform("median")).abs()
    mad = 1.4826 * distance.groupby(sitting).transform("median")
    return means[(distance <= _OUTLIER_MADS * mad) | (mad == 0)]


def likeability(tests: Tests, rows: pd.DataFrame, ratings: pd.DataFrame) -> None:
    liking = standard_ratings(ratings).pivot(
        index=["subject", "face"], columns="run", values="liking"
    )
    liking = liking.reindex(columns=[1, 2]).set_axis(["before", "after"], axis=1)
    sides = [
        rows.assign(face=rows["plus_face"], sign="plus"),
        rows.assign(
            face=rows["minus_face"], sign="minus", bias=rows["swapped"], rate=100 - rows["rate"]
        ),
    ]
    faces = pd.concat(sides, ignore_index=True).join(liking, on=["subject", "face"])
    for kind, when in (("s1", "before"), ("s1", "after"), ("new_view", "after")):
        name = f"{KINDS[kind]} {tests.measure} with likeability {when} (r)"
        tests.within_people(name, faces[faces["kind"] == kind], when, "choice_with_likeability")
    faces["change"] = np.arcsinh(faces["after"]) - np.arcsinh(faces["before"])
    for kind in ("s1", "s2"):
        change = by_person(faces[faces["kind"] == kind], "sign", "change", ["plus", "minus"])
        name = f"{KINDS[kind]} change in likeability: + minus −"
        name += ", in learners" * tests.as_published
        tests.add(one_sample(name, change["plus"] - change["minus"]), "change_in_likeability")
