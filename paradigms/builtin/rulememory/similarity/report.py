"""Runs everyone's regressions, and tests each effect over people in each region."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.imaging.glm import Array
from paradigms.analysis.imaging.images import read_regions
from paradigms.analysis.imaging.scans import ScanModel, check_one_grid, paired_runs
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.results import Finding, Results
from paradigms.analysis.stats import statistics
from paradigms.analysis.workers import open_workers
from paradigms.builtin.rulememory.analysis.trials import read_trials, run_tables, usable
from paradigms.builtin.rulememory.similarity import figures
from paradigms.builtin.rulememory.similarity.effects import (
    EFFECTS,
    PLACED,
    SIGNS,
    content_effects,
    placed_effects,
)
from paradigms.builtin.rulememory.similarity.patterns import (
    FEWEST_VOXELS,
    Run,
    prepare_run,
    similarities,
)
from paradigms.builtin.rulememory.similarity.variables import model_variables
from paradigms.builtin.rulememory.strategy import models
from paradigms.builtin.rulememory.strategy.report import FEWEST_TRIALS
from paradigms.builtin.rulememory.strategy.search import BOUNDS, fit_all

ALPHA = 0.05


@dataclass(frozen=True)
class Person:
    subject: str
    trials: pd.DataFrame
    runs: list[Run]
    rows: list[int]
    """The trials to compare: usable ones at positions 2 to 5, which have an estimate."""


@dataclass(frozen=True)
class Measured:
    parameters: Array
    voxels: dict[str, int]
    effects: Array
    """EFFECTS × region."""
    placed: Array
    """Placement × PLACED × region, with the fitted points first."""


def analyze(
    dataset: Dataset,
    bold: Mapping[str, dict[int, Path]],
    masks: Sequence[Path],
    model: ScanModel,
    fixed: Mapping[str, float],
    placements: int = 5000,
    jobs: int = 1,
    cluster: str | None = None,
) -> Results:
    """`fixed` holds any of M0's alpha, lambda and gamma. The others are fitted for each person."""
    people, notes = _prepare(dataset, bold, model)
    regions = list(read_regions(masks, people[0].runs[0].grid, notes))
    masks = [path.absolute() for path in masks]
    rows, fits = [], []
    placements *= len(people) > 1
    # `_moments`, summed over people as they come, since all of them would fill the memory.
    sums = np.zeros((3, 1 + placements, len(PLACED), len(regions)))
    with open_workers(jobs, cluster) as workers:
        done = workers.results(partial(_measure, one, masks, fixed, placements) for one in people)
        for person in dataset.progress(people, "Comparing patterns"):
            found = next(done)
            fits.append((person.subject, len(person.rows), *found.parameters))
            for place, (region, voxels) in enumerate(found.voxels.items()):
                rows.append((person.subject, region, voxels, *found.effects[:, place]))
                sums[..., regions.index(region)] += _moments(found.placed[..., place])
            notes += _gaps(person.subject, found, regions)
    if not rows:
        raise BadInput(
            f"No region has {FEWEST_VOXELS} voxels with signal.", "Is the mask in the same space?"
        )
    table = pd.DataFrame(rows, columns=["subject", "region", "voxels", *EFFECTS])
    tests, findings = _group_tests(table, regions, sums)
    surviving = {
        str(effect): list(one["region"][one["found"]])
        for effect, one in tests.groupby("effect", sort=False)
    }
    results = Results(
        summary={
            "found": surviving,
            "double_dissociation": [one for one in surviving["rule"] if one in surviving["cue"]],
            "effects": tests.to_dict("records"),
            "subjects": table.to_dict("records"),
            "settings": asdict(model)
            | {
                "tr_s": sorted({run.tr_s for person in people for run in person.runs}),
                "images": [str(run.bold) for person in people for run in person.runs],
                "fixed": dict(fixed),
                "placements": placements,
            },
        },
        findings=findings,
        tables={
            "effects": tests,
            "subjects": table,
            "fits": pd.DataFrame(fits, columns=["subject", "trials", *BOUNDS]),
            "strongest": _strongest(tests),
        },
        shown=["strongest"],
        findings_shown=False,
        notes=list(dict.fromkeys(notes)),
    )
    results.figures["effects"] = figures.overview(tests)
    if len(people) > 1:
        results.figures["strongest"] = figures.strongest(table, results.tables["strongest"])
    else:
        results.notes.append("One person gives estimates, and no test over people.")
    return results


def _prepare(
    dataset: Dataset, bold: Mapping[str, dict[int, Path]], model: ScanModel
) -> tuple[list[Person], list[str]]:
    """Everyone who can be analysed. All input is checked here, before the long work begins."""
    files, notes = run_tables(dataset)
    people = []
    for subject in dataset.each_subject("Checking images and events"):
        if not (paths := files.get(f"sub-{subject}")):
            continue
        trials = read_trials(paths)
        runs = [
            prepare_run(dataset, trials[trials["run"] == number], table, image, model)
            for number, table, image in paired_runs(dataset, subject, bold[subject], notes)
        ]
        check_one_grid({run.bold: run.grid for run in runs})
        estimated = trials.index.isin([row for run in runs for row in run.rows])
        kept = trials[estimated & usable(trials) & (trials["cue"].str[1] != "1")]
        if len(kept) >= FEWEST_TRIALS and kept["run"].nunique() > 1:
            people.append(Person(subject, trials, runs, list(kept.index)))
        else:
            notes.append(
                f"sub-{subject} is left out: it takes {FEWEST_TRIALS} correct trials in two runs "
                f"with images (they have {len(kept)} in {kept['run'].nunique()})."
            )
    if not people:
        raise BadInput("Nobody can be analysed.\n  " + "\n  ".join(notes))
    return people, notes


def _measure(
    person: Person, masks: Sequence[Path], fixed: Mapping[str, float], placements: int
) -> Measured:
    parameters = fit_all(models.Person(person.trials), fixed)["M0"].parameters
    trials = model_variables(person.trials, parameters).loc[person.rows]
    voxels, similarity = similarities(person.runs, masks, person.rows, [])
    rng = np.random.default_rng(zlib.crc32(person.subject.encode()))
    placed = placed_effects(trials, similarity, placements, rng)
    effects = np.vstack([content_effects(trials, similarity), placed[0]])
    return Measured(parameters, voxels, effects, placed)


def _moments(placed: Array) -> Array:
    """1, x and x², where x is an estimate less its mean over placements; all 0 if unknown."""
    known = np.isfinite(placed) & np.isfinite(placed[0])
    mean = np.where(known, placed, 0).sum(axis=0) / known.sum(axis=0).clip(1)
    excess = np.where(known, placed - mean, 0)
    return np.array([known, excess, excess**2])


def _gaps(subject: str, found: Measured, regions: Sequence[str]) -> Iterable[str]:
    if small := [region for region in regions if region not in found.voxels]:
        yield (
            f"sub-{subject} has under {FEWEST_VOXELS} voxels with signal in "
            f"{', '.join(small):.200}."
        )
    untold = [name for name, row in zip(EFFECTS, found.effects, strict=True) if np.isnan(row).any()]
    if untold:
        yield f"sub-{subject} has too few pairs of trials for: {', '.join(untold)}."


def _group_tests(
    table: pd.DataFrame, regions: Sequence[str], sums: Array
) -> tuple[pd.DataFrame, list[Finding]]:
    """A row per effect and region, corrected over the regions, and the same tests as findings."""
    by_region = {str(name): rows for name, rows in table.groupby("region", sort=False)}
    names = [name for name in regions if name in by_region]
    rows, findings = [], []
    for effect in EFFECTS:
        tests = statistics.false_discovery(
            [statistics.one_sample(f"{name}: {effect}", by_region[name][effect]) for name in names]
        )
        placed = [Finding("", "", 0)] * len(names)
        if effect in PLACED and sums.shape[1] > 1:
            own = sums[:, :, PLACED.index(effect)]
            placed = statistics.false_discovery(
                [
                    _against_placements(test, SIGNS[effect], own[..., regions.index(name)])
                    for name, test in zip(names, tests, strict=True)
                ]
            )
        findings += tests + [one for one in placed if one.name]
        rows += [
            {
                "effect": effect,
                "region": name,
                **{key: getattr(test, key) for key in ("n", "estimate", "t", "p", "p_corrected")},
                "found": bool(test.p_corrected < ALPHA and SIGNS[effect] * test.estimate > 0),
                "p_placements": against.p,
                "p_placements_corrected": against.p_corrected,
            }
            for name, test, against in zip(names, tests, placed, strict=True)
        ]
    return pd.DataFrame(rows), findings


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


def _strongest(tests: pd.DataFrame) -> pd.DataFrame:
    """Each effect's best region in the predicted direction, and in how many it was found."""
    score = tests["t"].fillna(tests["estimate"]) * tests["effect"].map(SIGNS)
    best = tests.loc[score.fillna(-np.inf).groupby(tests["effect"], sort=False).idxmax()]
    counts = tests.groupby("effect")["found"].sum()
    region = best["region"].where(best["estimate"].notna())
    columns = ["effect", "found_in", "region", "estimate", "t", "p_corrected"]
    return best.assign(found_in=best["effect"].map(counts), region=region)[columns]
