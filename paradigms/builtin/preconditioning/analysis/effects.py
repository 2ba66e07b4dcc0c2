"""What the bias might depend on: view, exposure, awareness and likeability."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import stats

from paradigms.analysis.results import Finding
from paradigms.analysis.stats.statistics import one_sample, two_samples
from paradigms.builtin.preconditioning.analysis.bias import KINDS, hedges_g

_LARGEST_Z = 4
_OUTLIER_MADS = 3.5


@dataclass
class Tests:
    """The findings so far, and Hedges' g of those that are t tests."""

    findings: list[Finding] = field(default_factory=list)
    g: dict[str, float] = field(default_factory=dict)

    def against(self, name: str, values: "pd.Series[float]", null: float = 0) -> None:
        self.findings.append(one_sample(name, values, null))
        self.g[name] = hedges_g(values - null)

    def within_people(self, name: str, rows: pd.DataFrame, first: str, second: str) -> None:
        """Each person's correlation, averaged as Fisher's z. One that is undefined counts as 0."""
        groups = rows.dropna(subset=[first, second]).groupby("subject")
        self.against(
            name, pd.Series([_z(own[first], own[second]) for _, own in groups], dtype=float)
        )
        found = self.findings.pop()
        r, low, high = np.tanh([found.estimate, found.ci_low, found.ci_high]).tolist()
        method = "t test of Fisher's z"
        self.findings.append(replace(found, method=method, estimate=r, ci_low=low, ci_high=high))


def _z(first: "pd.Series[float]", second: "pd.Series[float]") -> float:
    if min(np.ptp(first), np.ptp(second)) < 1e-9:
        return 0.0
    return float(np.arctanh(np.clip(first.corr(second), *np.tanh([-_LARGEST_Z, _LARGEST_Z]))))


def by_person(rows: pd.DataFrame, column: str, value: str, levels: list[object]) -> pd.DataFrame:
    return rows.groupby(["subject", column])[value].mean().unstack().reindex(columns=levels)


def view(tests: Tests, rows: pd.DataFrame) -> None:
    for kind in ("s1", "new_view"):
        means = by_person(rows[rows["kind"] == kind], "view", "bias", [0, 30, 330])
        tests.findings.append(_anova(f"{KINDS[kind]}: effect of view (partial η²)", means))
    new = rows[rows["kind"] == "new_view"]
    mirrored = new.assign(mirrored=new["view"] + new["s1_view"] == 360)
    means = by_person(mirrored, "mirrored", "bias", [True, False])
    tests.against("New views: mirrored minus others", means.iloc[:, 0] - means.iloc[:, 1])


def _anova(name: str, means: pd.DataFrame) -> Finding:
    """Repeated measures, on people × levels."""
    cells = means.dropna().to_numpy(float)
    people, levels = cells.shape
    if people < 2:
        return Finding(name, "repeated-measures ANOVA", people)
    cells = cells - cells.mean(axis=1, keepdims=True)
    effect = people * float((cells.mean(axis=0) ** 2).sum())
    error = float((cells**2).sum()) - effect
    if error < 1e-9:
        return Finding(name, "repeated-measures ANOVA", people)
    df, f = (levels - 1, (levels - 1) * (people - 1)), effect * (people - 1) / error
    method = f"F({df[0]}, {df[1]}) = {f:.2f}"
    return Finding(name, method, people, effect / (effect + error), p=float(stats.f.sf(f, *df)))


def exposure(tests: Tests, people: pd.DataFrame) -> None:
    """Each amount of association training against the least."""
    least, *others = [group for _, group in people.groupby("association_blocks")] or [people]
    for group in others:
        blocks = [f"{one['association_blocks'].iloc[0]:g}" for one in (group, least)]
        for kind, label in KINDS.items():
            name, column = f"{label} bias: {' minus '.join(blocks)} blocks", f"{kind}_bias"
            tests.findings.append(two_samples(name, group[column], least[column]))
            tests.g[name] = hedges_g(group[column], least[column])


def awareness(tests: Tests, rows: pd.DataFrame, memory: pd.DataFrame) -> None:
    said = 100 * by_person(memory, "kind", "said_pair", ["intact", "new_view", "repaired"])
    for kind, label in zip(said, ("intact", "new view", "re-paired"), strict=True):
        tests.against(f"Called a pair: {label} (%)", said[kind], 50)
    tests.against("Called a pair: intact minus re-paired", said["intact"] - said["repaired"])
    recognised = memory[memory["kind"] == "intact"].groupby(["subject", "pair"])["said_pair"].mean()
    s1 = rows[rows["kind"] == "s1"].join(recognised, on=["subject", "pair"])
    tests.within_people("S1 bias with the pair's recognition (r)", s1, "said_pair", "bias")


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
        rows.assign(face=rows["minus_face"], sign="minus", bias=rows["swapped"]),
    ]
    faces = pd.concat(sides, ignore_index=True).join(liking, on=["subject", "face"])
    for kind, when in (("s1", "before"), ("s1", "after"), ("new_view", "after")):
        name = f"{KINDS[kind]} bias with likeability {when} (r)"
        tests.within_people(name, faces[faces["kind"] == kind], when, "bias")
    faces["change"] = np.arcsinh(faces["after"]) - np.arcsinh(faces["before"])
    for kind in ("s1", "s2"):
        change = by_person(faces[faces["kind"] == kind], "sign", "change", ["plus", "minus"])
        name = f"{KINDS[kind]} change in likeability: + minus −"
        tests.against(name, change["plus"] - change["minus"])
