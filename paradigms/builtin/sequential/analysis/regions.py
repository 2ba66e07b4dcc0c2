"""Tables of each person's accuracies in each region: plain, tuned, or against shuffles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from paradigms.analysis.imaging.svm import Array, Indices
from paradigms.analysis.results import Finding
from paradigms.analysis.stats.statistics import permutation_p
from paradigms.builtin.sequential.analysis import tuning
from paradigms.builtin.sequential.analysis.decode_tests import ranked
from paradigms.builtin.sequential.analysis.folds import (
    CHANCE,
    DECODERS,
    Fold,
    by_decoder,
    shuffled_accuracies,
)


@dataclass(frozen=True)
class Scored:
    subject: str
    region: str
    voxels: int
    folds: list[Fold]
    accuracies: Array
    """A column per fold. The rows are the true order and then the shuffles, or the settings."""


def score(
    subject: str, region: str, patterns: Array, folds: list[Fold], orders: Indices, components: int
) -> Scored:
    accuracies = shuffled_accuracies(patterns, folds, orders, components)
    return Scored(subject, region, patterns.shape[1], folds, accuracies)


def score_settings(subject: str, region: str, patterns: Array, folds: list[Fold]) -> Scored:
    accuracies = tuning.grid_accuracies(patterns, folds)
    return Scored(subject, region, patterns.shape[1], folds, accuracies)


def fold_table(scored: Sequence[Scored]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "subject": one.subject,
            "region": one.region,
            "voxels": one.voxels,
            "decoder": fold.decoder,
            "train_runs": "+".join(map(str, fold.train_runs)),
            "test_trials": len(fold.test),
            "accuracy": accuracy,
        }
        for one in scored
        for fold, accuracy in zip(one.folds, one.accuracies[0], strict=True)
    )


def tuned(scored: Sequence[Scored], notes: list[str]) -> tuple[list[Scored], pd.DataFrame]:
    """Everyone's accuracies under the settings that others chose, and the commonest choices."""
    held_out, modes = [], []
    for region, people in _grouped(scored, "region").items():
        if len(people) < tuning.FEWEST_PEOPLE:
            notes.append(f"{region} is left out: too few people have signal there to tune on.")
            continue
        grid = np.array([by_decoder(one.accuracies) for one in people])
        # Person × setting × decoder, like the grid.
        shares = np.stack([tuning.chosen_shares(one) for one in np.moveaxis(grid, 2, 0)], axis=2)
        for one, own in zip(people, shares, strict=True):
            per_fold = own.repeat(len(one.folds) // len(DECODERS), axis=1)
            held_out.append(replace(one, accuracies=(per_fold * one.accuracies).sum(axis=0)[None]))
        for decoder, share in zip(DECODERS, shares.mean(axis=0).T, strict=True):
            modes.append((region, decoder, *tuning.SETTINGS[share.argmax()], share.max()))
    return held_out, pd.DataFrame(modes, columns=["region", "decoder", "components", "C", "share"])


def tuned_tests(scored: Sequence[Scored], flips: int = tuning.FLIPS) -> list[Finding]:
    """The tuned accuracies against chance, from the accuracies under every setting."""
    grids = {
        region: np.array([by_decoder(one.accuracies) for one in people])
        for region, people in _grouped(scored, "region").items()
        if len(people) >= tuning.FEWEST_PEOPLE
    }
    findings = []
    for (place, decoder), (region, grid) in product(enumerate(DECODERS), grids.items()):
        accuracy, p = tuning.flip_test(grid[..., place], flips)
        low, high = tuning.flip_interval(grid[..., place], flips)
        name, method = f"{region}: {decoder} against sign flips", "permutation, one-sided"
        found = Finding(name, method, len(grid), accuracy, CHANCE, low, high, p=p)
        findings.append(ranked(found, decoder, "after tuning"))
    return findings


def permutation_tests(scored: Sequence[Scored]) -> tuple[pd.DataFrame, list[Finding]]:
    """Each person's test, and that of the mean over people, which for one person is the same."""
    rows = [
        (subject, *test)
        for subject, own in _grouped(scored, "subject").items()
        for test in _tests({one.region: by_decoder(one.accuracies) for one in own})
    ]
    columns = ["subject", "region", "decoder", "accuracy", "shuffled", "p", "p_corrected"]
    regions = _grouped(scored, "region")
    means = {
        region: np.mean([by_decoder(one.accuracies) for one in people], axis=0)
        for region, people in regions.items()
    }
    findings, alone = [], len(_grouped(scored, "subject")) == 1
    for region, decoder, accuracy, shuffled, p, corrected in _tests(means):
        name, method = f"{region}: {decoder} against shuffles", "permutation, one-sided"
        found = Finding(name, method, len(regions[region]), accuracy, round(shuffled, 3), p=p)
        # A group's primary test is that over people, which alone speaks of others like them.
        findings.append(
            ranked(replace(found, p_corrected=corrected), decoder, "against shuffles")
            if alone
            else found.secondary(f"{decoder} against shuffles")
        )
    return pd.DataFrame(rows, columns=columns), findings


def _tests(regions: dict[str, Array]) -> list[tuple[str, str, float, float, float, float]]:
    """Test each region's order × decoder scores. Correction is by each shuffle's best of all."""
    best = np.max(list(regions.values()), axis=(0, 2))[1:, None]
    return [
        (region, decoder, float(true), float(shuffled), float(p), float(corrected))
        for region, scores in regions.items()
        for decoder, true, shuffled, p, corrected in zip(
            DECODERS,
            scores[0],
            scores[1:].mean(axis=0),
            permutation_p(scores[0], scores[1:]),
            permutation_p(scores[0], best),
            strict=True,
        )
    ]


def _grouped(scored: Sequence[Scored], field: str) -> dict[str, list[Scored]]:
    groups: dict[str, list[Scored]] = {}
    for one in scored:
        groups.setdefault(getattr(one, field), []).append(one)
    return groups
