"""Cross-decoding of identity and value in regions, and its link with behaviour."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.imaging.glm import Array
from paradigms.analysis.imaging.images import Grid, Mask, read_regions
from paradigms.analysis.imaging.scans import check_one_grid, paired_runs
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.results import Results
from paradigms.analysis.workers import Workers, open_workers
from paradigms.builtin.sequential.analysis import decode_figures, decode_tests, regions, tuning
from paradigms.builtin.sequential.analysis.decode_methods import describe
from paradigms.builtin.sequential.analysis.folds import (
    DECODERS,
    Fold,
    make_folds,
    training_runs,
)
from paradigms.builtin.sequential.analysis.patterns import Model, Run, patterns_of, prepare_run
from paradigms.builtin.sequential.analysis.scores import MEASURES, learning_scores
from paradigms.builtin.sequential.analysis.shuffles import shuffled_orders
from paradigms.builtin.sequential.analysis.trials import unfinished_note

Images = dict[str, dict[int, Path]]
_RUNS_AHEAD = 32  # a run's patterns take about 60 MB for a whole brain


@dataclass(frozen=True)
class Person:
    subject: str
    runs: list[Run]
    folds: list[Fold]

    @property
    def grid(self) -> Grid:
        return self.runs[0].grid

    @property
    def samples(self) -> pd.DataFrame:
        return pd.concat([run.samples for run in self.runs], ignore_index=True)

    def patterns(self, dataset: Dataset, voxels: Mask) -> tuple[Array, Mask]:
        """Sample × voxel for the voxels that have signal in every run, and which those are."""
        return next(fitted(dataset, [(self, voxels)], Workers()))


def fitted(
    dataset: Dataset, wanted: Sequence[tuple[Person, Mask]], workers: Workers
) -> Iterator[tuple[Array, Mask]]:
    """Each person's `patterns` in their voxels. The workers go ahead with the next people."""
    tasks = (
        partial(patterns_of, replace(run, bold=run.bold.absolute()), voxels)
        for person, voxels in wanted
        for run in person.runs
    )
    done = workers.results(tasks, _RUNS_AHEAD)
    for person, voxels in wanted:
        doing = f"Fitting the runs of sub-{person.subject}"
        yield _joined([next(done) for _ in dataset.progress(person.runs, doing)], voxels)


def _joined(runs: list[Array], voxels: Mask) -> tuple[Array, Mask]:
    with_signal = np.all([np.isfinite(run).all(axis=0) for run in runs], axis=0)
    kept = voxels.copy()
    kept[voxels] = with_signal
    for place, run in enumerate(runs):  # one at a time, to hold no third copy
        runs[place] = run[:, with_signal]
    return np.vstack(runs), kept


def prepare(dataset: Dataset, bold: Images, model: Model, notes: list[str]) -> list[Person]:
    """Everyone who can be decoded. All input is checked here, before the long work begins."""
    people = []
    for subject in dataset.each_subject("Checking images and events"):
        notes += unfinished_note(dataset, subject)
        runs = list(_usable_runs(dataset, subject, bold[subject], model, notes))
        if further := sorted({liquid for run in runs for liquid in run.further_liquids}):
            notes.append(f"sub-{subject}: the trials with {', '.join(further)} are not decoded.")
        check_one_grid({run.bold: run.grid for run in runs})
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
    for number, table, image in paired_runs(dataset, subject, bold, notes):
        if (run := prepare_run(dataset, number, table, image, model)).is_usable:
            yield run
        else:
            notes.append(f"sub-{subject}: run {number} has too few trials of X or Y.")


def in_regions(
    dataset: Dataset,
    bold: Images,
    masks: Sequence[Path],
    model: Model,
    components: int,
    *,
    tune: bool = False,
    shuffles: int = 0,
    compare: tuple[str, str] | None = None,
    jobs: int = 1,
    cluster: str | None = None,
) -> Results:
    """Decode in each region of the masks, and test the group.

    `tune` chooses C and the components on other people. `shuffles` adds each person's permutation
    test. `compare` names two regions whose correlations with behaviour are compared, which is
    done unasked if there are only two.
    """
    if tune and shuffles:
        raise BadInput(
            "--shuffles tests each person alone, but --tune makes them depend on the others.",
            "Run the two one after the other, each with its own --out.",
        )
    notes: list[str] = []
    people = prepare(dataset, bold, model, notes)
    if tune and len(people) < tuning.FEWEST_PEOPLE:
        raise BadInput(
            f"--tune needs {tuning.FEWEST_PEOPLE} people, and {len(people)} can be decoded.",
            "Add people, or leave it out.",
        )
    names = list(read_regions(masks, people[0].grid, notes))
    if compare and (compare[0] == compare[1] or not set(compare) <= set(names)):
        raise BadInput(
            f"--compare names {compare[0]} and {compare[1]}.",
            f"Give two different ones of: {', '.join(names):.300}.",
        )
    with open_workers(jobs, cluster) as workers:
        tasks = _tasks(dataset, people, masks, components, tune, shuffles, workers, notes)
        scored = list(workers.results(tasks))
    extra, papers = {}, model.response == "onsets"
    own_tests = regions.tuned_tests(scored) if tune else []
    if tune:
        scored, extra["tuning"] = regions.tuned(scored, notes)
    if not scored:
        raise BadInput("The images have no signal inside the mask.", "Is it in the same space?")
    folds = regions.fold_table(scored)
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
            "settings": settings_of(people, model)
            | {"components": None if tune else components, "tune": tune, "shuffles": shuffles},
        },
        tables={"accuracies": table, "folds": folds, "regions": means.reset_index()},
        figures={"accuracies": decode_figures.accuracies(table, folds)},
        notes=list(dict.fromkeys(notes)),
    )
    results.findings += own_tests
    if len(people) > 1:
        if papers or not tune:  # tuning makes people's accuracies depend on each other
            results.findings += decode_tests.against_chance(table, papers)
        pair = compare or (names if len(names) == 2 else None)
        results.findings += decode_tests.with_learning(table, pair, papers)
    if shuffles:
        extra["within_person"], against_shuffles = regions.permutation_tests(scored)
        results.findings += against_shuffles
    for name, rows in extra.items():
        results.tables[name], results.summary[name] = rows, rows.to_dict("records")
    results.shown = ["regions", "tuning"] if tune else ["regions"]
    if len(people) > 2 and table[list(MEASURES)].notna().any(axis=None):
        results.figures["correlations"] = decode_figures.correlations(table)
    describe(results, model, lacking_motion(people), _in_words(components, tune))
    return results


def _in_words(components: int, tune: bool) -> str:
    if tune:
        return (
            "In each region, each person's C and number of principal components were chosen on "
            "other people, and that choice was repeated for every random sign flip of the test."
        )
    reduced = f"the training trials' first {components} principal components"
    given = reduced if components else "all voxels"
    return f"In each region, the machines (C = 1) were given {given}."


def _tasks(
    dataset: Dataset,
    people: Sequence[Person],
    masks: Sequence[Path],
    components: int,
    tune: bool,
    shuffles: int,
    workers: Workers,
    notes: list[str],
) -> Iterator[Callable[[], regions.Scored]]:
    """A task for each person and region."""
    wanted = [
        (person, np.any(list(read_regions(masks, person.grid, notes).values()), axis=0))
        for person in people
    ]
    each = dataset.progress(people, "Decoding people")
    for person, (patterns, voxels) in zip(each, fitted(dataset, wanted, workers), strict=True):
        orders = shuffled_orders(person.samples, shuffles, person.subject)
        named = list(read_regions(masks, person.grid, notes).items())
        for name, region in dataset.progress(named, f"Decoding sub-{person.subject}"):
            inside = patterns[:, region[voxels]]
            about = person.subject, name, inside, person.folds
            if not inside.size:
                notes.append(f"sub-{person.subject} has no signal in {name}.")
            elif tune:
                yield partial(regions.score_settings, *about)
            else:
                yield partial(regions.score, *about, orders, components)


def lacking_motion(people: Sequence[Person]) -> list[str]:
    return [one.subject for one in people if any(run.lacks_motion for run in one.runs)]


def settings_of(people: Sequence[Person], model: Model) -> dict[str, object]:
    return {
        **vars(model),
        "tr_s": sorted({run.tr_s for person in people for run in person.runs}),
        "images": [str(run.bold) for person in people for run in person.runs],
    }
