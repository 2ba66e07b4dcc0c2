"""Finding what fMRIPrep wrote, under the names that its versions from 1.2 on give it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from labfiles import bids
from labfiles.errors import BadInput
from paradigms.analysis.reading.dataset import Dataset

_SPATIAL = ("space", "cohort", "res")
# Some versions leave these in the name of one of a scan's files, and not in the others'.
_STRAY = ("echo", "part")


def find_bold(
    dataset: Dataset, derivatives: Path | None, space: str | None, only: Sequence[str] = ()
) -> dict[str, dict[int, Path]]:
    """Each subject's preprocessed runs, all from one space.

    `only` holds parts of names, such as rec-norm. It rules out images with another such value.
    """
    top = derivatives or dataset.root / "derivatives"
    spaces: dict[str, list[Path]] = defaultdict(list)
    for subject in dataset.subjects:
        for path in _preprocessed(dataset, top, subject):
            spaces[_space_of(path)].append(path)
    if not spaces:
        raise BadInput(
            f"{top} holds no sub-*_task-{dataset.task}_*desc-preproc_bold.nii.gz.",
            "Run fMRIPrep and name its folder with --derivatives, or give --subject and one "
            "--bold per run.",
        )
    every = [path for paths in spaces.values() for path in paths]
    for part in only:
        if not any(part in _parts(path) for path in every if "-" in part):
            raise BadInput(
                f"No image in {top} has '{part}' in its name.", "Give --only as in rec-norm."
            )
        every = [path for path in every if _allows(part, path, every)]
    left = dict.fromkeys(map(_space_of, every))
    fitting = [name for name in left if not space or {*space.split("_")} <= {*name.split("_")}]
    if len(fitting) != 1 and space not in left:
        raise BadInput(f"{top} has images in {', '.join(left)}.", "Choose one with --space.")
    paths = [path for path in every if _space_of(path) == (space if space in left else fitting[0])]
    found = {}
    for subject in dataset.subjects:
        own = [path for path in paths if bids.entities(path)["sub"] == subject]
        runs = dataset.runs_of_images(subject, own)
        versions = defaultdict(list)
        for path, run in runs.items():
            if run is not None:
                versions[run].append(path)
        found[subject] = {run: _the_one(run, versions[run]) for run in sorted(versions)}
    return found


def brain_mask(bold: Path) -> Path | None:
    """The brain mask that goes with this image."""
    return _beside(bold, ["desc-brain_mask.nii.gz", "desc-brain_mask.nii"], _STRAY)


def confounds_table(bold: Path) -> Path | None:
    """The table of this image's confounds, which had the second name before version 20.2."""
    endings = ["desc-confounds_timeseries.tsv", "desc-confounds_regressors.tsv"]
    return _beside(bold, endings, _SPATIAL + _STRAY)


def _preprocessed(dataset: Dataset, top: Path, subject: str) -> list[Path]:
    paths = [
        path
        for depth in range(3)
        for path in sorted(top.glob(f"{'*/' * depth}sub-{subject}/**/sub-{subject}_*_bold.nii*"))
        if dataset.holds(path)
        and not bids.is_unfinished(path)
        and bids.entities(path).get("desc", "preproc") == "preproc"
        and bids.entities(path).get("part", "mag") == "mag"
    ]
    # A single echo is left out beside the echoes' combination, which may itself be called echo-1.
    combined = {_scan_of(path) for path in paths if "echo" not in bids.entities(path)}
    return [
        path
        for path in paths
        if "echo" not in bids.entities(path) or _scan_of(path) not in combined
    ]


def _parts(path: Path, without: Iterable[str] = ()) -> list[str]:
    """The name's parts before its suffix, but for those with these keys."""
    starts = tuple(f"{key}-" for key in without)
    return [part for part in path.name.split("_")[:-1] if not part.startswith(starts)]


def _scan_of(path: Path) -> tuple[str, ...]:
    return tuple(_parts(path, ("desc", *_SPATIAL, *_STRAY)))


def _space_of(path: Path) -> str:
    keys = bids.entities(path)
    details = [f"{key}-{keys[key]}" for key in _SPATIAL[1:] if key in keys]
    return "_".join([keys.get("space", "native"), *details])


def _allows(part: str, path: Path, every: Sequence[Path]) -> bool:
    """Whether the image has this part, or lacks its key and has no twin that has the part."""
    key, _, value = part.partition("-")
    if key in (keys := bids.entities(path)):
        return keys[key] == value
    return not any(
        part in other.name and {*_parts(other)} == {*_parts(path), part} for other in every
    )


def _the_one(run: int, paths: Sequence[Path]) -> Path:
    if len(paths) == 1:
        return paths[0]
    names = [{*_parts(path)} for path in paths]
    choices = sorted(set.union(*names) - set.intersection(*names))
    raise BadInput(
        f"{paths[0]} and {paths[1]} both hold run {run}.",
        f"Choose with {' or '.join(f'--only {part}' for part in choices)}, or give --bold."
        if choices
        else "Name one pipeline's folder with --derivatives, or give --bold.",
    )


def _beside(bold: Path, endings: Sequence[str], ignored: Sequence[str]) -> Path | None:
    """The file with the first of these endings that is named for the same scan."""
    keys = ("desc", *ignored)
    for ending in endings:
        found = [
            path
            for path in sorted(bold.parent.glob(f"*{ending}"))
            if _parts(path, keys) == _parts(bold, keys)
        ]
        if found:
            return max(found, key=lambda path: len({*_parts(path)} & {*_parts(bold)}))
    return None
