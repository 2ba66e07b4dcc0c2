"""The options that several `pavctl analyze` commands share, and what they stand for."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from controller.cli.analysis.results import progress
from labfiles.cores import MOST_PROCESSES
from labfiles.errors import BadInput, need_extra

if TYPE_CHECKING:
    from paradigms.analysis.reading.dataset import Dataset
    from paradigms.plan.paradigm import Paradigm

IMAGES, MODEL = "Images", "Model"
_LARGE_IMAGES_BYTES = 500_000_000

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The BIDS dataset.")]
Subjects = Annotated[
    list[str] | None,
    Option("--subject", metavar="ID", help="Only this person; repeat for more. Default: everyone."),
]
Task = Annotated[str | None, Option(metavar="NAME", help="The task, if the dataset has several.")]
Session = Annotated[
    str | None, Option(metavar="LABEL", help="The session, if people came several times.")
]
Out = Annotated[
    Path | None,
    Option(metavar="FOLDER", help="For the results. Default: in DIR/derivatives/pavctl-analysis."),
]
AsPublished = Annotated[
    bool, Option("--as-published", help="Add the paper's own tests, marked as such.")
]
Pool = Annotated[bool, Option("--pool", help="Pool visits whose protocols differ.")]
Masks = Annotated[
    list[Path] | None,
    Option(
        "--mask",
        metavar="FILE",
        help="A region, or an atlas of numbered ones; repeat for more. The file names the region "
        "in the results: ofc.nii.gz is ofc.",
    ),
]
Bold = Annotated[
    list[Path] | None,
    Option(
        metavar="FILE",
        help="One person's image of a run; repeat, in order.",
        rich_help_panel=IMAGES,
    ),
]
Derivatives = Annotated[
    Path | None,
    Option(
        metavar="FOLDER",
        help="Where to find them otherwise. Default: DIR/derivatives.",
        rich_help_panel=IMAGES,
    ),
]
Space = Annotated[
    str | None,
    Option(metavar="NAME", help="Their space, if there are several.", rich_help_panel=IMAGES),
]
Only = Annotated[
    list[str] | None,
    Option(
        metavar="PART",
        help="Choose among a run's images by a part of the name, such as rec-norm.",
        rich_help_panel=IMAGES,
    ),
]
Tr = Annotated[
    float | None,
    Option(help="Seconds. Default: from the sidecar or header.", rich_help_panel=IMAGES),
]
DropVolumes = Annotated[
    int, Option(min=0, help="Left out at the start of each run.", rich_help_panel=MODEL)
]
Confounds = Annotated[
    list[str] | None,
    Option(
        metavar="NAME",
        help="Further fMRIPrep columns, such as 'a_comp_cor_0?'; repeat for more.",
        rich_help_panel=MODEL,
    ),
]
MotionAndDrift = Annotated[
    bool, Option(help="Regress out fMRIPrep's motion, and slow drift.", rich_help_panel=MODEL)
]
Jobs = Annotated[int, Option(min=1, max=256, help="Processes to use.")]
ImageJobs = Annotated[
    int | None,
    Option(
        min=1,
        max=256,
        help=f"Processes to use. Default: up to {MOST_PROCESSES} cores, for large images.",
    ),
]
Cluster = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers: tcp://HOST:PORT."),
]
Alpha = Annotated[float | None, Option(help="Fix the learning rate (0 to 1).")]
Weight = Annotated[
    float | None, Option("--lambda", help="Fix the weight of uncertainty (0.01 to 100).")
]
Gamma = Annotated[float | None, Option(help="Fix position 5's first strength (0.2 to 1).")]


def opened_dataset(
    folder: Path,
    subjects: list[str] | None,
    task: str | None,
    analysis: str,
    out: Path | None,
    needs: str = "statsmodels",
    *,
    session: str | None = None,
    across_sessions: bool = False,
    as_published: bool = False,
    pool: bool = False,
    paradigm: "Paradigm[Any] | None" = None,
) -> "Dataset":
    need_extra(needs, "analysis")
    from paradigms.analysis.reading.dataset import open_dataset
    from paradigms.analysis.results import results_folder
    from paradigms.analysis.supplied import paradigm_of

    dataset = open_dataset(folder, subjects or (), task, session, across_sessions=across_sessions)
    results_folder(dataset, analysis, out)  # refused now, rather than after hours of work
    paradigm = paradigm or paradigm_of(dataset)
    declared = (paradigm.factors, paradigm.former_settings) if paradigm else ((), {})
    warnings = (*dataset.warnings, *dataset.protocols.pooled(pool, *declared))
    pooled = [one.setting for one in dataset.protocols.undeclared(*declared)]
    return replace(
        dataset, progress=progress, as_published=as_published, warnings=warnings, pooled=pooled
    )


def chosen_images(
    dataset: "Dataset",
    bold: list[Path] | None,
    derivatives: Path | None,
    space: str | None,
    only: list[str] | None,
) -> dict[str, dict[int, Path]]:
    """Each person's images by run: those named, or else those found."""
    from paradigms.analysis.imaging.fmriprep import find_bold
    from paradigms.analysis.imaging.images import assign_bold

    if not bold:
        return find_bold(dataset, derivatives, space, only or ())
    if derivatives or space or only:
        raise BadInput(
            "--bold names the images itself.", "Leave out --derivatives, --space and --only."
        )
    if len(dataset.subjects) > 1:
        raise BadInput("--bold takes one person's images.", "Name that person with one --subject.")
    (subject,) = dataset.subjects
    return {subject: assign_bold(bold, subject, list(dataset.events(subject)), dataset)}


def usual_jobs(images: dict[str, dict[int, Path]]) -> int:
    """Several processes for large images, which are slow to unpack. Small ones get one."""
    from joblib import cpu_count

    paths = (path for runs in images.values() for path in runs.values() if path.is_file())
    large = sum(path.stat().st_size for path in paths) > _LARGE_IMAGES_BYTES
    return min(int(cpu_count()), MOST_PROCESSES) if large else 1


def fixed_parameters(
    alpha: float | None, weight: float | None, gamma: float | None
) -> dict[str, float]:
    """The strategy model's parameters that were given, by name."""
    from paradigms.builtin.rulememory.strategy.search import BOUNDS

    given = zip(BOUNDS, (alpha, weight, gamma), strict=True)
    fixed = {name: value for name, value in given if value is not None}
    for name, value in fixed.items():
        check_range(f"--{name}", value, *BOUNDS[name])
    return fixed


def check_tr(tr_s: float | None) -> None:
    if tr_s is not None:
        check_range("--tr (seconds)", tr_s, 0.05, 20)


def check_range(option: str, value: float, low: float, high: float) -> None:
    if math.isnan(value) or not low <= value <= high:
        raise BadInput(f"{option} is {value:g}.", f"Give a number from {low:g} to {high:g}.")
