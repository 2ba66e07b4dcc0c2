"""`analyze decode`, on brains whose later responses differ from the model's in some way.

Every group has the same people's orders of trials, with new patterns and noise. So what one order
lets leak does not average out over groups.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.nulls.registry import Family, Scenario
from paradigms.analysis.findings import Finding
from paradigms.analysis.imaging import maps
from paradigms.analysis.imaging.fmriprep import find_bold
from paradigms.analysis.imaging.images import Grid
from paradigms.analysis.imaging.scans import Scan
from paradigms.analysis.imaging.searchlight import searchlight
from paradigms.analysis.reading.dataset import open_dataset
from paradigms.builtin.sequential.analysis import decode_maps, decode_tests, folds, regions
from paradigms.builtin.sequential.analysis.decode import Person, in_regions
from paradigms.builtin.sequential.analysis.patterns import Model, modelled_run, z_scored
from paradigms.builtin.sequential.analysis.shuffles import shuffled_orders
from testbed import planted_responses as planted
from testbed import planted_study as study
from testbed.planted_responses import Region, late
from testbed.planted_study import Array

PEOPLE, FEW_PEOPLE, VOXELS, COMPONENTS = 20, 10, 32, 16
SMALL = 0.1  # the size of a planted pattern
DECODERS = ["identity", "value", "value_csd"]
WITH_LEARNING = ["accuracy with learning", "regions compared"]
GRID = Grid((12, 3, 3), np.diag([3.0, 3, 3, 1]))
LATENCIES = Region(shapes=tuple(late(by_s) for by_s in (-1.5, -0.7, -0.2, 0.2, 0.7, 1.5)))
LEAKS = {
    "later responses that are early": Region(shapes=(planted.quick,)),
    "late": Region(shapes=(late(1.5),)),
    "sustained": Region(shapes=(planted.sustained,)),
    "latencies that differ": LATENCIES,
    "a deep, late undershoot": Region(shapes=(planted.deep_undershoot,)),
    "a jolt at swallowing": Region(later=0, jolt=2),
}


@cache
def _person(number: int) -> Person:
    runs = []
    for run, events in planted.visit_events(number).items():
        scan = Scan(Path("in memory/bold"), GRID, planted.TR_S, planted.volume_times_s(number, run))
        modelled = events[events["trial_type"].isin(["csd", "csp", "us"])]
        runs.append(modelled_run(run, Path(), modelled, scan, Model()))
    person = Person(str(number), runs, [])
    return replace(person, folds=folds.make_folds(person.samples))


def _patterns(number: int, region: Region, rng: Generator, voxels: int = VOXELS) -> Array:
    pairs = zip(
        _person(number).runs, planted.bold(number, region, voxels, rng).values(), strict=True
    )
    return np.vstack([z_scored(run, run.weights @ data) for run, data in pairs])


def _table(name: str, people: Sequence[Region], rng: Generator) -> pd.DataFrame:
    rows = [
        folds.accuracies(_patterns(number, region, rng), _person(number).folds, COMPONENTS)
        for number, region in enumerate(people)
    ]
    table = pd.DataFrame(folds.by_decoder(np.array(rows)), columns=DECODERS)
    return table.assign(subject=table.index.astype(str), region=name)


def _learners(count: int, related: bool, rng: Generator) -> tuple[list[Region], pd.DataFrame]:
    """People whose predictions differ in size, and their scores, which may follow that size."""
    learned = rng.random(count)
    scores = (learned if related else rng.random(count)) + rng.normal(0, 0.1, (2, count))
    table = pd.DataFrame({"rating_change": scores[0], "test_score": (8 * scores[1]).round()})
    return [Region(2 * SMALL * one, 2 * SMALL) for one in learned], table.rename(index=str)


def in_a_region(region: Region, rng: Generator) -> list[Finding]:
    return decode_tests.against_chance(_table("region", [region] * PEOPLE, rng))


def with_learning(related: bool, rng: Generator) -> list[Finding]:
    people, scores = _learners(PEOPLE, related, rng)
    table = _table("first", people, rng)
    other = _table("second", [Region(SMALL, SMALL)] * PEOPLE, rng)
    table, both = (one.join(scores, on="subject") for one in (table, pd.concat([table, other])))
    return decode_tests.with_learning(table, None) + decode_tests.comparisons(
        both, "first", "second"
    )


def in_a_searchlight(
    people: Sequence[Region], scores: pd.DataFrame | None, rng: Generator
) -> list[Finding]:
    voxels, centres = np.ones(GRID.shape, bool), np.zeros(GRID.shape, bool)
    centres[:, 1, 1] = True
    found = []
    for number, region in enumerate(people):
        score = partial(folds.mean_accuracies, folds=_person(number).folds)
        patterns = _patterns(number, region, rng, voxels.size)
        found.append(searchlight(patterns, voxels, centres, 1.8, score, jobs=1))
    findings, search = [], decode_maps.Search()
    for place, decoder in enumerate(DECODERS):
        each = np.array([maps.smooth(one[..., place], GRID, search.fwhm_mm) for one in found])
        test, anywhere = decode_maps.group_map(each, GRID, decoder, search)
        findings.append(anywhere)
        if scores is not None and test.clusters():
            table = decode_maps.cluster_medians(list(scores.index), decoder, each, test)
            table = table.join(scores, on="subject")
            findings += decode_tests.correlations(table, [decoder], decode_maps.CLUSTER_QUESTION)
    return findings


def learners_in_a_searchlight(related: bool, rng: Generator) -> list[Finding]:
    return in_a_searchlight(*_learners(FEW_PEOPLE, related, rng), rng)


def after_tuning(region: Region, rng: Generator) -> list[Finding]:
    scored = [
        regions.score_settings(str(one), "", _patterns(one, region, rng), _person(one).folds)
        for one in range(FEW_PEOPLE)
    ]
    return regions.tuned_tests(scored, flips=99)


def against_shuffles(region: Region, rng: Generator) -> list[Finding]:
    person = _person(number := int(rng.integers(PEOPLE)))
    orders = shuffled_orders(person.samples, 100, str(rng.random()))
    patterns = _patterns(number, region, rng)
    return regions.permutation_tests(
        [regions.score("", "", patterns, person.folds, orders, COMPONENTS)]
    )[1]


def printed(folder: Path) -> list[Finding]:
    for subject in "123":
        visit = study.walk_visit(subject, trials_per_run=16, iti_min_s=3, iti_max_s=5)
        study.write_visit(folder, subject, visit)
        rng = np.random.default_rng(int(subject))
        study.write_bold(folder, subject, study.bold_runs(visit.events, study.Brain(), rng))
    dataset, masks = open_dataset(folder), list(study.write_masks(folder).values())[:2]
    bold, search = find_bold(dataset, None, None), decode_maps.Search(radius_voxels=1.5)
    mapped = decode_maps.as_searchlight(
        dataset, bold, masks[:1], Model(), search, folder / "maps", 1
    )
    return in_regions(dataset, bold, masks, Model(), COMPONENTS).findings + mapped.findings


def _each(how: str) -> list[str]:
    return [f"{decoder} {how}" for decoder in DECODERS]


_null = partial(Scenario, groups=100, quick_groups=0)
_planted = partial(Scenario, groups=20, quick_groups=0)
_PREDICTS = Region(SMALL, SMALL)
_CLUSTER = [decode_maps.CLUSTER_QUESTION]

FAMILIES = [
    Family(
        "decode",
        ["decode"],
        printed,
        [
            *(
                _null(
                    name,
                    partial(in_a_region, region),
                    DECODERS,
                    quick_groups=3 * (planted.deep_undershoot in region.shapes),
                )
                for name, region in LEAKS.items()
            ),
            _planted("a prediction", partial(in_a_region, _PREDICTS), (), DECODERS, quick_groups=1),
            _null("people differ", partial(with_learning, False), WITH_LEARNING),
            _planted("learners predict", partial(with_learning, True), (), WITH_LEARNING),
            _null(
                "latencies that differ",
                partial(in_a_searchlight, [LATENCIES] * FEW_PEOPLE, None),
                _each("in a searchlight"),
            ),
            _null(
                "people differ",
                partial(learners_in_a_searchlight, False),
                _CLUSTER,
                _each("in a searchlight"),
            ),
            _planted("learners predict", partial(learners_in_a_searchlight, True), (), _CLUSTER),
            _null("latencies that differ", partial(after_tuning, LATENCIES), _each("after tuning")),
            _planted("a prediction", partial(after_tuning, _PREDICTS), (), _each("after tuning")),
            _null(
                "latencies that differ",
                partial(against_shuffles, LATENCIES),
                _each("against shuffles"),
            ),
            _planted(
                "a prediction",
                partial(against_shuffles, Region(0.2, 0.2)),
                (),
                _each("against shuffles"),
            ),
        ],
    )
]
