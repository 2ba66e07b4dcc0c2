"""`pavctl analyze`: the papers' statistics, from a BIDS dataset."""

import importlib
import math
from dataclasses import replace
from enum import StrEnum
from inspect import signature
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from controller.cli.output import JsonFlag
from controller.cli.results import progress, publish
from controller.cli.strategy import strategy
from labfiles.errors import BadInput, need_extra

if TYPE_CHECKING:
    from paradigms.analysis.dataset import Dataset

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The BIDS dataset.")]
Subjects = Annotated[
    list[str] | None,
    Option("--subject", metavar="ID", help="Only this person; repeat for more. Default: everyone."),
]
Task = Annotated[str | None, Option(metavar="NAME", help="The task, if the dataset has several.")]
Out = Annotated[
    Path | None,
    Option(metavar="FOLDER", help="For the results. Default: in DIR/derivatives/pavctl-analysis."),
]
_IMAGES, _MODEL, _SEARCHLIGHT = "Images", "Model", "Searchlight"


class Response(StrEnum):
    ONSETS = "onsets"
    BOXCARS = "boxcars"
    GUARDED = "guarded"


class Correction(StrEnum):
    FDR = "fdr"
    TFCE = "tfce"


def register(app: typer.Typer) -> None:
    analyze = typer.Typer(no_args_is_help=True, help="The papers' statistics, from a BIDS dataset.")
    for command in (behaviour, pupil, decode, strategy):
        analyze.command()(command)
    analyze.command("behavior", hidden=True)(behaviour)
    app.add_typer(analyze, name="analyze")


def behaviour(
    folder: Folder,
    subjects: Subjects = None,
    task: Task = None,
    out: Out = None,
    scores: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A lab's scores per person or image, to correlate with."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Ratings, choices and tests, for one person or a group."""
    dataset = _open(folder, subjects, task, "behaviour", out)
    analyze = _analysis(dataset, "behaviour").analyze
    if scores and "scores" not in signature(analyze).parameters:
        raise BadInput(f"The analysis of '{dataset.task}' uses no --scores. Leave that out.")
    results = analyze(dataset, scores=scores) if scores else analyze(dataset)
    publish(results, dataset, "behaviour", out, as_json)


def pupil(
    folder: Folder,
    subjects: Subjects = None,
    task: Task = None,
    out: Out = None,
    window: Annotated[
        tuple[float, float] | None,
        Option(metavar="FROM TO", help="Seconds after the cue to average. Default: 0.5 4."),
    ] = None,
    baseline: Annotated[float, Option(help="Seconds before the cue to compare with.")] = 0.5,
    blink_pad: Annotated[float, Option(help="Seconds to cut on each side of a blink.")] = 0.15,
    longest_gap: Annotated[float, Option(help="Seconds of lost pupil to interpolate.")] = 1.0,
    gaze_correction: Annotated[bool, Option(help="Remove what gaze position explains.")] = True,
    as_json: JsonFlag = False,
) -> None:
    """The pupil's response to cues that predict juice, against those that do not."""
    _within("--baseline", baseline, 0.02, 10)
    _within("--blink-pad", blink_pad, 0, 2)
    _within("--longest-gap", longest_gap, 0, 10)
    if window:
        _within("--window FROM", window[0], 0, 60)
        _within("--window TO", window[1], window[0], 60)
    dataset = _open(folder, subjects, task, "pupil", out)
    from paradigms.analysis.pupil import PupilMethod

    method = PupilMethod(blink_pad, longest_gap, baseline, window, gaze_correction)
    publish(_analysis(dataset, "pupil").analyze(dataset, method), dataset, "pupil", out, as_json)


def decode(
    folder: Folder,
    subjects: Subjects = None,
    mask: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A region, or an atlas of numbered ones; repeat for more."),
    ] = None,
    out: Out = None,
    bold: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="One person's image of a run; repeat, in order.",
            rich_help_panel=_IMAGES,
        ),
    ] = None,
    derivatives: Annotated[
        Path | None,
        Option(
            metavar="FOLDER",
            help="Where to find them otherwise. Default: DIR/derivatives.",
            rich_help_panel=_IMAGES,
        ),
    ] = None,
    space: Annotated[
        str | None,
        Option(metavar="NAME", help="Their space, if there are several.", rich_help_panel=_IMAGES),
    ] = None,
    tr: Annotated[
        float | None,
        Option(help="Seconds. Default: from the sidecar or header.", rich_help_panel=_IMAGES),
    ] = None,
    drop_volumes: Annotated[
        int, Option(min=0, help="Left out at the start of each run.", rich_help_panel=_MODEL)
    ] = 3,
    model: Annotated[
        Response,
        Option(
            case_sensitive=False,
            help="Of the response. 'guarded' keeps the CSp from leaking into the CSd.",
            rich_help_panel=_MODEL,
        ),
    ] = Response.ONSETS,
    confound: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="fMRIPrep columns, such as 'cosine*'; repeat for more.",
            rich_help_panel=_MODEL,
        ),
    ] = None,
    components: Annotated[
        int, Option(min=0, help="Of the PCA in a region; 0 for no PCA.", rich_help_panel=_MODEL)
    ] = 16,
    searchlight: Annotated[
        bool,
        Option(
            "--searchlight",
            help="Map every voxel, or those of the masks.",
            rich_help_panel=_SEARCHLIGHT,
        ),
    ] = False,
    radius: Annotated[float, Option(help="In voxels.", rich_help_panel=_SEARCHLIGHT)] = 3,
    fwhm: Annotated[
        float, Option(help="Smoothing of the maps, in mm.", rich_help_panel=_SEARCHLIGHT)
    ] = 5.4,
    correction: Annotated[
        Correction,
        Option(case_sensitive=False, help="Of the group test.", rich_help_panel=_SEARCHLIGHT),
    ] = Correction.FDR,
    permutations: Annotated[
        int, Option(min=20, max=1_000_000, help="For TFCE.", rich_help_panel=_SEARCHLIGHT)
    ] = 5000,
    jobs: Annotated[
        int, Option(min=1, max=256, help="Processes to use.", rich_help_panel=_SEARCHLIGHT)
    ] = 1,
    as_json: JsonFlag = False,
) -> None:
    """Decode the coming cue's identity and value from preprocessed BOLD."""
    if not (mask or searchlight):
        raise BadInput("Say where to decode: give --mask FILE, --searchlight, or both.")
    if bold and (derivatives or space):
        raise BadInput("--bold names the images itself. Leave out --derivatives and --space.")
    if tr is not None:
        _within("--tr (seconds)", tr, 0.05, 20)
    _within("--radius", radius, 1, 10)
    _within("--fwhm", fwhm, 0, 50)
    analysis = "searchlight" if searchlight else "decode"
    dataset = _open(folder, subjects, "sequential", analysis, out, "nilearn")
    from paradigms.analysis.images import assign_bold, find_bold
    from paradigms.analysis.results import analysis_folder
    from paradigms.sequential.analysis.decode import in_regions
    from paradigms.sequential.analysis.decode_maps import Search, as_searchlight
    from paradigms.sequential.analysis.patterns import Model

    if bold and len(dataset.subjects) > 1:
        raise BadInput("--bold takes one person's images. Name that person with one --subject.")
    if bold:
        (subject,) = dataset.subjects
        images = {subject: assign_bold(bold, subject, list(dataset.events(subject)))}
    else:
        images = find_bold(dataset, derivatives, space)
    glm = Model(tr, drop_volumes, model.value, tuple(confound or ()))
    if searchlight:
        search = Search(radius, fwhm, correction.value, permutations)
        kept = (out or analysis_folder(dataset, analysis)) / "maps"
        results = as_searchlight(dataset, images, mask or [], glm, search, kept, jobs)
    else:
        results = in_regions(dataset, images, mask or [], glm, components)
    if model is not Response.GUARDED:
        results.notes.append("The CSp can leak into the CSd. Check an effect with --model guarded.")
    publish(results, dataset, analysis, out, as_json)


def _open(
    folder: Path,
    subjects: list[str] | None,
    task: str | None,
    analysis: str,
    out: Path | None,
    needs: str = "statsmodels",
) -> "Dataset":
    need_extra(needs, "analysis")
    from paradigms.analysis.dataset import open_dataset
    from paradigms.analysis.results import results_folder

    dataset = replace(open_dataset(folder, subjects or (), task), progress=progress)
    results_folder(dataset, analysis, out)  # refused now, rather than after hours of work
    return dataset


def _analysis(dataset: "Dataset", name: str) -> ModuleType:
    """A paradigm offers an analysis by having the module `paradigms.<task>.analysis.<name>`."""
    module = f"paradigms.{dataset.task}.analysis.{name}"
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if not module.startswith(str(error.name)):
            raise
        raise BadInput(
            f"There is no {name} analysis for the task '{dataset.task}'. "
            "See docs/analysis.md for those there are."
        ) from None


def _within(option: str, value: float, low: float, high: float) -> None:
    if math.isnan(value) or not low <= value <= high:
        raise BadInput(f"{option} is {value:g}. Give a number from {low:g} to {high:g}.")
