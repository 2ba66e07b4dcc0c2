"""`pavctl analyze`: statistics and figures, from a BIDS dataset."""

from enum import StrEnum
from typing import Annotated

import typer
from typer import Option

from controller.cli.analysis.learning import learning
from controller.cli.analysis.options import (
    MODEL,
    AsPublished,
    Bold,
    Cluster,
    Confounds,
    Derivatives,
    DropVolumes,
    Folder,
    ImageJobs,
    Masks,
    MotionAndDrift,
    Only,
    Out,
    Pool,
    Session,
    Space,
    Subjects,
    Task,
    Tr,
    check_range,
    check_tr,
    chosen_images,
    opened_dataset,
    usual_jobs,
)
from controller.cli.analysis.results import publish
from controller.cli.analysis.similarity import similarity
from controller.cli.analysis.strategy import strategy
from controller.cli.analysis.tables import behaviour, own, pupil
from controller.cli.output import JsonFlag
from labfiles.errors import BadInput, need_extra

_REGIONS, _SEARCHLIGHT = "Regions", "Searchlight"


class Response(StrEnum):
    ONSETS = "onsets"
    BOXCARS = "boxcars"
    GUARDED = "guarded"


class Correction(StrEnum):
    FDR = "fdr"
    TFCE = "tfce"


def register(app: typer.Typer) -> None:
    analyze = typer.Typer(no_args_is_help=True, help="Statistics and figures, from a BIDS dataset.")
    for command in (behaviour, pupil, learning, own, decode, strategy, similarity):
        analyze.command()(command)
    analyze.command("behavior", hidden=True)(behaviour)
    app.add_typer(analyze, name="analyze")


def decode(
    folder: Folder,
    subjects: Subjects = None,
    mask: Masks = None,
    out: Out = None,
    bold: Bold = None,
    derivatives: Derivatives = None,
    space: Space = None,
    only: Only = None,
    tr: Tr = None,
    drop_volumes: DropVolumes = 3,
    model: Annotated[
        Response,
        Option(
            case_sensitive=False,
            help="Of the response. 'onsets' is the paper's. Only 'guarded' keeps the CSp and the "
            "liquid from leaking into the CSd.",
            rich_help_panel=MODEL,
        ),
    ] = Response.GUARDED,
    confound: Confounds = None,
    motion_and_drift: MotionAndDrift = True,
    components: Annotated[
        int | None,
        Option(min=0, help="Of the PCA; 0 for no PCA. Default: 16.", rich_help_panel=_REGIONS),
    ] = None,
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
    jobs: ImageJobs = None,
    as_json: JsonFlag = False,
    cluster: Cluster = None,
    shuffles: Annotated[
        int,
        Option(min=0, max=100_000, help="Test each person against this many shuffles of trials."),
    ] = 0,
    tune: Annotated[
        bool,
        Option(
            "--tune",
            help="Choose C and the components on other people.",
            rich_help_panel=_REGIONS,
        ),
    ] = False,
    compare: Annotated[
        tuple[str, str] | None,
        Option(
            metavar="REGION REGION",
            help="Compare their correlations with behaviour.",
            rich_help_panel=_REGIONS,
        ),
    ] = None,
    task: Task = None,
    session: Session = None,
    as_published: AsPublished = False,
    pool: Pool = False,
) -> None:
    """Decode the coming cue's identity and value from preprocessed BOLD."""
    if not (mask or searchlight):
        raise BadInput(
            "It is not said where to decode.", "Give --mask FILE, --searchlight, or both."
        )
    if searchlight and (tune or compare):
        raise BadInput("--tune and --compare are for regions.", "Leave them out, or --searchlight.")
    if tune and components is not None:
        raise BadInput("--tune chooses the components itself.", "Leave out --components or --tune.")
    check_tr(tr)
    check_range("--radius", radius, 1, 10)
    check_range("--fwhm", fwhm, 0, 50)
    analysis = "searchlight" if searchlight else "decode"
    dataset = opened_dataset(
        folder, subjects, task or "sequential", analysis, out, "nilearn", session=session,
        as_published=as_published or model is Response.ONSETS, pool=pool,
    )  # fmt: skip
    need_extra("numba", "analysis")
    from paradigms.analysis.results import Results, analysis_folder
    from paradigms.builtin.sequential.analysis.decode import in_regions
    from paradigms.builtin.sequential.analysis.decode_maps import Search, as_searchlight
    from paradigms.builtin.sequential.analysis.decode_methods import with_published
    from paradigms.builtin.sequential.analysis.patterns import Model

    images = chosen_images(dataset, bold, derivatives, space, only)
    processes = jobs or usual_jobs(images)
    chosen = Model(tr, drop_volumes, tuple(confound or ()), motion_and_drift, model.value)

    def decoded(glm: Model) -> Results:
        if searchlight:
            search = Search(radius, fwhm, correction.value, permutations, shuffles)
            kept = (out or analysis_folder(dataset, analysis)) / "maps"
            kept = kept if glm == chosen else kept / "published"
            return as_searchlight(
                dataset, images, mask or [], glm, search, kept, processes, cluster
            )
        return in_regions(
            dataset,
            images,
            mask or [],
            glm,
            16 if components is None else components,
            tune=tune,
            shuffles=shuffles,
            compare=compare,
            jobs=processes,
            cluster=cluster,
        )

    results = with_published(decoded, chosen, as_published)
    publish(results, dataset, analysis, out, as_json)
