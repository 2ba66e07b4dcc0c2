"""`pavctl analyze strategy`: the rule-to-memory models, from a dataset or from trial tables."""

from collections import Counter
from os.path import commonpath
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from controller.cli.analysis.options import (
    Alpha,
    AsPublished,
    Gamma,
    Jobs,
    Pool,
    Session,
    Task,
    Weight,
    fixed_parameters,
    opened_dataset,
)
from controller.cli.analysis.results import progress, publish, show
from controller.cli.output import JsonFlag, print_json
from labfiles.errors import BadInput, need_extra

_TASK = "rulememory"


def strategy(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="DIR | TABLE...", help="A dataset, or a trial table per person."),
    ],
    alpha: Alpha = None,
    weight: Weight = None,
    gamma: Gamma = None,
    subjects: Annotated[
        list[str] | None,
        Option("--subject", metavar="ID", help="Only this person of a dataset; repeat for more."),
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="FOLDER",
            help="For the results. Default: in DIR/derivatives; for tables, only printed.",
        ),
    ] = None,
    as_json: JsonFlag = False,
    task: Task = None,
    session: Session = None,
    as_published: AsPublished = False,
    pool: Pool = False,
    jobs: Jobs = 1,
) -> None:
    """Fit the models of rule and memory, and find where each cue changes strategy."""
    need_extra("scipy", "analysis")
    from paradigms.analysis.reading.dataset import Dataset
    from paradigms.analysis.results import index_of, over_trials, results_folder
    from paradigms.builtin.rulememory.analysis.trials import read_trials, run_tables
    from paradigms.builtin.rulememory.strategy.report import analyze

    fixed = fixed_parameters(alpha, weight, gamma)
    whole = any(source.is_dir() for source in sources)
    if whole and len(sources) > 1:
        raise BadInput(
            "A folder is given with something else.",
            "Give one dataset folder, or only trial tables.",
        )
    if subjects and not whole:
        raise BadInput("--subject picks people from a dataset.", "With tables, name only theirs.")
    if (task or session is not None) and not whole:
        raise BadInput("--task and --session pick from a dataset.", "With tables, leave them out.")
    if whole:
        dataset = opened_dataset(
            sources[0], subjects, task or _TASK, "strategy", out, "scipy", session=session,
            as_published=as_published, pool=pool,
        )  # fmt: skip
        files, notes = run_tables(dataset)
    else:
        files, notes = _named(sources), []
        dataset = Dataset(sources[0], _TASK, tuple(files), as_published=as_published)
        results_folder(dataset, "strategy", out)

    tables = {name: read_trials(paths) for name, paths in files.items()}
    results = analyze(tables, fixed, progress, as_published, jobs)
    results.notes += notes
    if whole or out:
        publish(results, dataset, "strategy", out, as_json)
    elif as_json:
        print_json(index_of(results, dataset, "strategy"))
    else:
        show(results, as_published, over_trials(results, dataset))


def _named(tables: list[Path]) -> dict[str, list[Path]]:
    """People go by their file's name, or if names are alike by the end of its path."""
    for path, count in Counter(path.resolve() for path in tables).items():
        if count > 1:
            raise BadInput(f"{path} is given twice.", "Give each person's table once.")
    alike = len({path.stem for path in tables}) < len(tables)
    if not alike:
        return {path.stem: [path] for path in tables}
    ends = [Path(*path.resolve().parts[1:]) for path in tables]  # without the drive
    top = commonpath(ends)
    if len(set(ends)) < len(ends):
        raise BadInput("Two tables differ only in their drive.", "Rename one.")
    return {end.relative_to(top).as_posix(): [path] for end, path in zip(ends, tables, strict=True)}
