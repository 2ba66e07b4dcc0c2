"""The group's tests of decoding in regions: against chance, and against the scores of learning.

They take a table with a row for each person and region, and a column for each decoder and score.
"""

from collections.abc import Sequence
from itertools import product

import pandas as pd

from paradigms.analysis.findings import Finding
from paradigms.analysis.stats import statistics
from paradigms.builtin.sequential.analysis.folds import CHANCE, DECODERS, PRIMARY
from paradigms.builtin.sequential.analysis.scores import MEASURES


def ranked(found: Finding, decoder: str, how: str = "") -> Finding:
    """Mark a decoder's test against chance. `how` tells a test apart from the usual t test."""
    question = f"{decoder} {how}".strip()
    return found.primary(question) if decoder in PRIMARY else found.secondary(question)


def against_chance(table: pd.DataFrame, as_published: bool = False) -> list[Finding]:
    findings = []
    for decoder in DECODERS:
        tests = [
            ranked(statistics.one_sample(f"{region}: {decoder}", rows[decoder], CHANCE), decoder)
            for region, rows in table.groupby("region", sort=False)
        ]
        findings += statistics.bonferroni(tests) if as_published else tests
    return findings


def correlations(
    table: pd.DataFrame, decoders: Sequence[str], question: str, as_published: bool = False
) -> list[Finding]:
    """Each decoder against each measure of learning. The paper corrects over the regions alone."""
    findings = []
    for decoder, measure in product(decoders, MEASURES):
        if table[measure].notna().any():
            tests = [
                statistics.correlation(
                    f"{region}: {decoder} with {measure}", rows[decoder], rows[measure]
                ).secondary(question)
                for region, rows in table.groupby("region", sort=False)
            ]
            findings += statistics.bonferroni(tests) if as_published else tests
    return findings


def comparisons(table: pd.DataFrame, first: str, second: str) -> list[Finding]:
    """Whether accuracy rises more steeply with each measure of learning in the first region."""
    one, other = (
        table[table["region"] == name].set_index("subject").reindex(table["subject"].unique())
        for name in (first, second)
    )
    return [
        statistics.slope_difference(
            f"{first} against {second}: {decoder} with {measure}",
            one[measure],
            one[decoder],
            other[decoder],
        ).secondary("regions compared")
        for decoder, measure in product(DECODERS, MEASURES)
        if table[measure].notna().any()
    ]


def with_learning(
    table: pd.DataFrame, pair: Sequence[str] | None, as_published: bool = False
) -> list[Finding]:
    """The regions' correlations with learning, and their difference between a `pair` of regions."""
    findings = correlations(table, list(DECODERS), "accuracy with learning", as_published)
    return findings + (comparisons(table, *pair) if pair else [])
