"""The tests of each similarity effect over people, in each region.

They take a table with a row for each person and region, and a column for each effect.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from paradigms.analysis.findings import Finding, concluded
from paradigms.analysis.imaging.glm import Array
from paradigms.analysis.stats import statistics
from paradigms.builtin.rulememory.similarity.effects import EFFECTS, PLACED, SIGNS

ALPHA = 0.05
PRIMARY = ("rule", "cue", "boundary")
UNTESTED = ("boundary_near", "boundary_far", "separation")
"""A code for the rule or the cue also gives the first two, and a fading response the third."""
_COLUMNS = ("role", "n", "estimate", "ci_low", "ci_high", "effect_size", "t", "p", "p_corrected")


def default_tests(table: pd.DataFrame, regions: Sequence[str]) -> list[Finding]:
    """The group's tests, by effect and within that by region."""
    findings = []
    for effect in EFFECTS:
        for test in _t_tests(table, regions, effect):
            if effect in UNTESTED or test.n < 2:
                findings.append(test.effect())
            else:
                findings.append((test.primary if effect in PRIMARY else test.secondary)(effect))
    return findings


def default_table(findings: Sequence[Finding], regions: Sequence[str]) -> pd.DataFrame:
    """A row for each of `default_tests`, with its corrected p."""
    corrected = {one.name: one for one in concluded(findings)}
    return pd.DataFrame(
        _row(effect, region, corrected[f"{region}: {effect}"])
        for effect in EFFECTS
        for region in regions
    )


def published_tests(
    table: pd.DataFrame, regions: Sequence[str], sums: Array
) -> tuple[pd.DataFrame, list[Finding]]:
    """Each effect corrected alone by FDR, as a table and as findings.

    `sums` holds the people's summed `moments`, with the regions along its last axis.
    """
    rows, findings = [], []
    for effect in EFFECTS:
        tests = statistics.false_discovery(_t_tests(table, regions, effect))
        placed = [Finding("", "", 0)] * len(regions)
        if effect in PLACED and sums.shape[1] > 1:
            own = sums[:, :, PLACED.index(effect)]
            placed = statistics.false_discovery(
                [
                    _against_placements(test, SIGNS[effect], own[..., place])
                    for place, test in enumerate(tests)
                ]
            )
        findings += tests + [one for one in placed if one.name]
        rows += [
            _row(effect, region, test.published())
            | {"p_placements": against.p, "p_placements_corrected": against.p_corrected}
            for region, test, against in zip(regions, tests, placed, strict=True)
        ]
    marked = [replace(one, name=f"{one.name} (correlations)").published() for one in findings]
    return pd.DataFrame(rows), marked


def moments(placed: Array) -> Array:
    """1, x and x², where x is an estimate less its mean over placements; all 0 if unknown."""
    known = np.isfinite(placed) & np.isfinite(placed[0])
    mean = np.where(known, placed, 0).sum(axis=0) / known.sum(axis=0).clip(1)
    excess = np.where(known, placed - mean, 0)
    return np.array([known, excess, excess**2])


def strongest(tests: pd.DataFrame) -> pd.DataFrame:
    """Each effect's best region in the predicted direction, and in how many it was found."""
    score = tests["t"].fillna(tests["estimate"]) * tests["effect"].map(SIGNS)
    best = tests.loc[score.fillna(-np.inf).groupby(tests["effect"], sort=False).idxmax()]
    best = best.sort_values("effect", key=lambda names: ~names.isin(PRIMARY), kind="stable")
    counts = tests.groupby("effect")["found"].sum()
    region = best["region"].where(best["estimate"].notna())
    sizes = ["estimate", "ci_low", "ci_high", "effect_size"]
    columns = ["effect", "role", "found_in", "region", *sizes, "t", "p_corrected"]
    return best.assign(found_in=best["effect"].map(counts), region=region)[columns]


def _t_tests(table: pd.DataFrame, regions: Sequence[str], effect: str) -> list[Finding]:
    values = table[effect].groupby(table["region"])
    return [statistics.one_sample(f"{name}: {effect}", values.get_group(name)) for name in regions]


def _row(effect: str, region: str, test: Finding) -> dict[str, object]:
    found = bool(test.p_corrected < ALPHA and SIGNS[effect] * test.estimate > 0)
    columns = {key: getattr(test, key) for key in _COLUMNS}
    return {"effect": effect, "region": region, **columns, "found": found}


def _against_placements(test: Finding, sign: int, sums: Array) -> Finding:
    """The group's t at the fitted points, against that at random ones.

    A t is compared, rather than the mean, because some points give fewer pairs than others.
    """
    count, total, squares = sums
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = total / count
        score = mean / np.sqrt((squares / count - mean**2) / (count - 1))
    score[count < 2] = np.nan
    others = score[1:][np.isfinite(score[1:])]
    p = (
        statistics.permutation_p(sign * score[0], sign * others)
        if np.isfinite(score[0])
        else np.nan
    )
    name = f"{test.name} against random points"
    return Finding(name, "permutation, one-sided", test.n, test.estimate, p=float(p))
