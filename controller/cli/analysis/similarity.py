"""`pavctl analyze similarity`: the pattern analyses of the rule-to-memory paradigm."""

from typing import Annotated

from typer import Option

from controller.cli.analysis.options import (
    Alpha,
    AsPublished,
    Bold,
    Cluster,
    Confounds,
    Derivatives,
    DropVolumes,
    Folder,
    Gamma,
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
    Weight,
    check_tr,
    chosen_images,
    fixed_parameters,
    opened_dataset,
    usual_jobs,
)
from controller.cli.analysis.results import publish
from controller.cli.output import JsonFlag
from labfiles.errors import BadInput


def similarity(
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
    confound: Confounds = None,
    motion_and_drift: MotionAndDrift = True,
    alpha: Alpha = None,
    weight: Weight = None,
    gamma: Gamma = None,
    placements: Annotated[
        int | None,
        Option(
            min=0,
            max=20_000,
            help="Random transition points to test against, as published. Default: 5000.",
        ),
    ] = None,
    jobs: ImageJobs = None,
    cluster: Cluster = None,
    as_json: JsonFlag = False,
    task: Task = None,
    session: Session = None,
    as_published: AsPublished = False,
    pool: Pool = False,
) -> None:
    """Find the regions whose patterns follow the rule, the cue, or the change of strategy."""
    if not mask:
        raise BadInput("No regions are given.", "Name an atlas, or each region, with --mask FILE.")
    check_tr(tr)
    dataset = opened_dataset(
        folder, subjects, task or "rulememory", "similarity", out, "nilearn", session=session,
        as_published=as_published or bool(placements), pool=pool,
    )  # fmt: skip
    from paradigms.analysis.imaging.scans import ScanModel
    from paradigms.builtin.rulememory.similarity.report import PLACEMENTS, analyze

    fixed = fixed_parameters(alpha, weight, gamma)
    images = chosen_images(dataset, bold, derivatives, space, only)
    jobs = jobs or usual_jobs(images)
    model = ScanModel(tr, drop_volumes, tuple(confound or ()), motion_and_drift)
    placements = PLACEMENTS if placements is None else placements
    results = analyze(dataset, images, mask, model, fixed, placements, jobs, cluster)
    publish(results, dataset, "similarity", out, as_json)
