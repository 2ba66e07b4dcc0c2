"""Cross-decoding of identity and value in regions, and its link with behaviour."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis import statistics
from paradigms.analysis.dataset import Dataset
from paradigms.analysis.glm import Array
from paradigms.analysis.images import Grid, Mask, read_regions
from paradigms.analysis.results import Results
from paradigms.analysis.statistics import Finding
from paradigms.sequential.analysis import decode_figures
from paradigms.sequential.analysis.folds import (
    CHANCE,
    DECODERS,
    Fold,
    accuracies,
    make_folds,
    training_runs,
)
from paradigms.sequential.analysis.patterns import Model, Run, patterns_of, prepare_run
from paradigms.sequential.analysis.scores import MEASURES, learning_scores
from paradigms.sequential.analysis.trials import unfinished_note

Images = dict[str, dict[int, Path]]


@dataclass(frozen=True)
class Person:
    subject: str
    runs: list[Run]
    folds: list[Fold]

    @property
    def grid(self) -> Grid:
        return self.runs[0].grid

    def patterns(self, dataset: Dataset, voxels: Mask) -> tuple[Array, Mask]:
        """Sample × voxel for the voxels that have signal in every run, and which those are."""
        doing = f"Fitting the runs of sub-{self.subject}"
        patterns = np.vstack(
            [patterns_of(run, voxels) for run in dataset.progress(self.runs, doing)]
        )
        with_signal = np.isfinite(patterns).all(axis=0)
        kept = voxels.copy()
        kept[voxels] = with_signal
        return patterns[:, with_signal], kept


def prepare(dataset: Dataset, bold: Images, model: Model, notes: list[str]) -> list[Person]:
    """Everyone who can be decoded. All input is checked here, before the long work begins."""
    people = []
    for subject in dataset.each_subject("Checking images and events"):
        notes += unfinished_note(dataset, subject)
        runs = list(_usable_runs(dataset, subject, bold[subject], model, notes))
        for run in runs:
            if not run.grid.matches(runs[0].grid):
                raise BadInput(
                    f"{run.bold} and {runs[0].bold} are on different grids. "
                    "Give images that were resampled to one space."
                )
        samples = pd.concat([run.samples for run in runs], ignore_index=True) if runs else None
        if samples is not None and training_runs(samples):
            people.append(Person(subject, runs, make_folds(samples)))
        else:
            notes.append(
                f"sub-{subject} is left out: decoding needs two runs in which X gave juice and "
                f"two in which Y did (usable runs: {len(runs)})."
            )
    if not people:
        raise BadInput("Nobody can be decoded.\n  " + "\n  ".join(notes))
    return people


def _usable_runs(
    dataset: Dataset, subject: str, bold: dict[int, Path], model: Model, notes: list[str]
) -> Iterator[Run]:
    tables = dataset.events(subject)
    for number in sorted(tables | bold) if bold else ():
        if number not in tables or number not in bold:
            lacking = "image" if number in tables else "events"
            notes.append(f"sub-{subject}: run {number} has no {lacking}.")
        elif (run := prepare_run(dataset, number, tables[number], bold[number], model)).is_usable:
            yield run
        else:
            notes.append(f"sub-{subject}: run {number} has too few trials of X or Y.")


def in_regions(
    dataset: Dataset, bold: Images, masks: Sequence[Path], model: Model, components: int
) -> Results:
    notes: list[str] = []
    people = prepare(dataset, bold, model, notes)
    folds = pd.DataFrame(
        row for person in people for row in _decode(dataset, person, masks, components, notes)
    )
    if folds.empty:
        raise BadInput("The images have no signal inside the mask. Is it in the same space?")
    by_person = folds.groupby(["subject", "region", "voxels", "decoder"], sort=False)["accuracy"]
    table = by_person.mean().unstack(sort=False).rename_axis(columns=None).reset_index()
    table = table.join(learning_scores(dataset), on="subject")
    means = table.groupby("region", sort=False)[list(DECODERS)].mean()
    only = means.iloc[0].to_dict() if len(means) == 1 else dict.fromkeys(DECODERS)
    results = Results(
        summary={
            **{str(name): value for name, value in only.items()},
            "regions": means.to_dict("index"),
            "subjects": table.to_dict("records"),
            "settings": settings_of(people, model) | {"components": components},
        },
        tables={"accuracies": table, "folds": folds, "regions": means.reset_index()},
        shown=["regions"],
        figures={"accuracies": decode_figures.accuracies(table, folds)},
        notes=list(dict.fromkeys(notes)),
    )
    if len(people) > 1:
        for decoder in DECODERS:
            results.findings += statistics.bonferroni(
                [
                    statistics.one_sample(f"{region}: {decoder}", rows[decoder], CHANCE)
                    for region, rows in table.groupby("region", sort=False)
                ]
            )
        results.findings += correlations(table, list(DECODERS))
    if len(people) > 2 and table[list(MEASURES)].notna().any(axis=None):
        results.figures["correlations"] = decode_figures.correlations(table)
    return results


def _decode(
    dataset: Dataset, person: Person, masks: Sequence[Path], components: int, notes: list[str]
) -> Iterator[dict[str, object]]:
    regions = read_regions(masks, person.grid, notes)
    patterns, voxels = person.patterns(dataset, np.any(list(regions.values()), axis=0))
    for name, region in regions.items():
        inside = patterns[:, region[voxels]]
        if not inside.size:
            notes.append(f"sub-{person.subject} has no signal in {name}.")
            continue
        scores = accuracies(inside, person.folds, components)
        for fold, score in zip(person.folds, scores, strict=True):
            yield {
                "subject": person.subject,
                "region": name,
                "voxels": inside.shape[1],
                "decoder": fold.decoder,
                "train_runs": "+".join(map(str, fold.train_runs)),
                "test_trials": len(fold.test),
                "accuracy": score,
            }


def correlations(table: pd.DataFrame, decoders: Sequence[str]) -> list[Finding]:
    """Each decoder against each measure of learning, corrected over the regions."""
    findings = []
    for decoder, measure in product(decoders, MEASURES):
        if table[measure].notna().any():
            findings += statistics.bonferroni(
                [
                    statistics.correlation(
                        f"{region}: {decoder} with {measure}", rows[decoder], rows[measure]
                    )
                    for region, rows in table.groupby("region", sort=False)
                ]
            )
    return findings


def settings_of(people: Sequence[Person], model: Model) -> dict[str, object]:
    return {
        **vars(model),
        "tr_s": sorted({run.tr_s for person in people for run in person.runs}),
        "images": [str(run.bold) for person in people for run in person.runs],
    }
