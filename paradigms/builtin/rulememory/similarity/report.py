"""Runs everyone's regressions, and tests each effect over people in each region."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.imaging.confounds import motion_note
from paradigms.analysis.imaging.glm import Array
from paradigms.analysis.imaging.images import read_regions
from paradigms.analysis.imaging.scans import ScanModel, check_one_grid, paired_runs
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.results import Results
from paradigms.analysis.workers import open_workers
from paradigms.builtin.rulememory.analysis.trials import read_trials, run_tables, usable
from paradigms.builtin.rulememory.similarity import figures, group_tests
from paradigms.builtin.rulememory.similarity.effects import (
    EFFECTS,
    PLACED,
    content,
    default_effects,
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

PLACEMENTS = 5000
_MOST_PRINTED = 4  # regions whose every test is printed
_METHODS = (
    "Model M0 was fitted to each person's response times, and told rule trials from memory trials.",
    "Every cue had its own regressor in a least-squares GLM, and feedback had one: an impulse, "
    "convolved with SPM's haemodynamic response.",
    "The similarity of two trials in a region was the mean product of their patterns, after "
    "scaling each voxel by its SD, less the part due to the region's mean pattern, whose size on "
    "each trial was estimated from the other runs. Separation was estimated from correlations.",
    "Each person's similarities were regressed on the effects' predictors, with covariates for "
    "the answer, the response times, the times in the visit, and the products of those times.",
)
_DEPARTURES = (
    "Yang and Jiang (2025) correlated whole patterns, by which a single pattern whose size "
    "follows the response time or the position passes for several codes.",
    "Separation is not tested, since a response that fades with practice gives it too.",
    "The boundary was tested as near less far trials, since a code for the rule or the cue gives "
    "each of those alone.",
)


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
    published: Array
    """The same from correlations, if asked for."""
    placed: Array
    """Placement × PLACED × region from correlations, with the fitted points first."""


def analyze(
    dataset: Dataset,
    bold: Mapping[str, dict[int, Path]],
    masks: Sequence[Path],
    model: ScanModel,
    fixed: Mapping[str, float],
    placements: int = PLACEMENTS,
    jobs: int = 1,
    cluster: str | None = None,
) -> Results:
    """`fixed` holds any of M0's alpha, lambda and gamma. The others are fitted for each person.

    The random `placements` of the transition points are among the tests as published.
    """
    people, notes = _prepare(dataset, bold, model)
    regions = list(read_regions(masks, people[0].runs[0].grid, notes))
    masks = [path.absolute() for path in masks]
    rows, papers_rows, fits, papers = [], [], [], dataset.as_published
    placements *= papers and len(people) > 1
    # The moments are summed over people as they come, since all of them would fill the memory.
    sums = np.zeros((3, 1 + placements, len(PLACED), len(regions)))
    with open_workers(jobs, cluster) as workers:
        tasks = (partial(_measure, one, masks, fixed, papers, placements) for one in people)
        done = workers.results(tasks)
        for person in dataset.progress(people, "Comparing patterns"):
            found = next(done)
            fits.append((person.subject, len(person.rows), *found.parameters))
            for place, (region, voxels) in enumerate(found.voxels.items()):
                rows.append((person.subject, region, voxels, *found.effects[:, place]))
                if papers:
                    papers_rows.append((person.subject, region, voxels, *found.published[:, place]))
                    sums[..., regions.index(region)] += group_tests.moments(
                        found.placed[..., place]
                    )
            notes += _gaps(person.subject, found, regions)
    if not rows:
        raise BadInput(
            f"No region has {FEWEST_VOXELS} voxels with signal.", "Is the mask in the same space?"
        )
    table = pd.DataFrame(rows, columns=["subject", "region", "voxels", *EFFECTS])
    measured = np.isin(regions, table["region"].unique())
    regions = list(compress(regions, measured))
    lacking = [one.subject for one in people if any(run.lacks_motion for run in one.runs)]
    results = Results(
        findings=group_tests.default_tests(table, regions),
        tables={"fits": pd.DataFrame(fits, columns=["subject", "trials", *BOUNDS])},
        findings_shown=len(regions) <= _MOST_PRINTED,
        notes=list(dict.fromkeys(notes + motion_note(lacking))),
        methods=[*_METHODS[:2], model.nuisance_sentence(lacking), *_METHODS[2:]],
        departures=_DEPARTURES,
    )
    results.summary = _add(results, "", table, group_tests.default_table(results.findings, regions))
    results.summary["settings"] = asdict(model) | {
        "tr_s": sorted({run.tr_s for person in people for run in person.runs}),
        "images": [str(run.bold) for person in people for run in person.runs],
        "fixed": dict(fixed),
        "placements": placements,
    }
    if papers:
        table = pd.DataFrame(papers_rows, columns=table.columns)
        tests, findings = group_tests.published_tests(table, regions, sums[..., measured])
        results.findings += findings
        results.summary["published"] = _add(results, "published_", table, tests)
        names = [*results.tables, *results.figures]
        results.published = [name for name in names if name.startswith("published_")]
    if len(people) == 1:
        results.notes.append("One person gives estimates, and no test over people.")
    return results


def _add(results: Results, prefix: str, table: pd.DataFrame, tests: pd.DataFrame) -> dict[str, Any]:
    """Add the tables and figures of people's estimates and their tests. Returns their summary."""
    best = group_tests.strongest(tests)
    for name, rows in {"effects": tests, "subjects": table, "strongest": best}.items():
        results.tables[prefix + name] = rows
    if not results.findings_shown:
        results.shown = [*results.shown, f"{prefix}strongest"]
    results.figures[f"{prefix}effects"] = figures.overview(tests)
    if table["subject"].nunique() > 1:
        results.figures[f"{prefix}strongest"] = figures.strongest(table, best)
    surviving = {
        str(effect): list(one["region"][one["found"]])
        for effect, one in tests.groupby("effect", sort=False)
    }
    return {
        "found": surviving,
        "double_dissociation": [one for one in surviving["rule"] if one in surviving["cue"]],
        "effects": tests.to_dict("records"),
        "subjects": table.to_dict("records"),
    }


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
    person: Person,
    masks: Sequence[Path],
    fixed: Mapping[str, float],
    as_published: bool,
    placements: int,
) -> Measured:
    parameters = fit_all(models.Person(person.trials), fixed)["M0"].parameters
    trials = model_variables(person.trials, parameters).loc[person.rows]
    voxels, products, correlations = similarities(person.runs, masks, trials)
    published = placed = np.empty(0)
    if as_published:
        rng = np.random.default_rng(zlib.crc32(person.subject.encode()))
        placed = placed_effects(trials, correlations, placements, rng)
        published = np.vstack([content(trials)(correlations), placed[0]])
    effects = default_effects(trials)(products, correlations)
    return Measured(parameters, voxels, effects, published, placed)


def _gaps(subject: str, found: Measured, regions: Sequence[str]) -> Iterable[str]:
    if small := [region for region in regions if region not in found.voxels]:
        yield (
            f"sub-{subject} has under {FEWEST_VOXELS} voxels with signal in "
            f"{', '.join(small):.200}."
        )
    untold = [name for name, row in zip(EFFECTS, found.effects, strict=True) if np.isnan(row).any()]
    if untold:
        yield f"sub-{subject} has too few pairs of trials for: {', '.join(untold)}."
