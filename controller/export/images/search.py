"""Where in a dataset a visit's images may be, also under names that export does not take."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from controller.export.images.bold import bold_files, read_images
from controller.export.images.pairing import Image
from controller.export.source import Source
from controller.journal.folders import list_visits
from labfiles import bids
from labfiles.errors import BadInput


def task_of(path: Path) -> str:
    return bids.entities(path).get("task", "")


def folders(out: Path, source: Source) -> list[str]:
    """The folders that may hold this visit's images, and no other visit's of the same task."""
    visit, person = source.visit, source.subject
    sessions = [f"{person}/{path.name}" for path in sorted((out / person).glob("ses-*"))]
    if visit.session:
        sessions = [one for one in sessions if _plain(one) == _plain(visit.data_folder)]
    others = [f for f in (person, *sessions) if f != visit.data_folder and (out / f).is_dir()]
    if any(bold_files(out / folder / "func") for folder in others):
        taken = {
            v.data_folder for v in list_visits(out) if v.matches(visit.subject, task=visit.task)
        }
        return [visit.data_folder, *(folder for folder in others if folder not in taken)]
    return [visit.data_folder]


def may_follow_images(out: Path, source: Source) -> list[str]:
    """The folders to which a visit's files may go, to lie beside its images.

    A visit stays in its session. Only a person's one session may have been converted without any.
    """
    visit = source.visit
    if not visit.session:
        return folders(out, source)
    sessions = {other.session for other in list_visits(out) if other.subject == visit.subject}
    own = [visit.data_folder] + [source.subject] * (sessions == {visit.session})
    return [folder for folder in folders(out, source) if folder in own]


def _plain(label: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", label.lower())


def _by_label(out: Path, source: Source, among: list[str]) -> dict[tuple[str, str], list[Path]]:
    """The files by folder and task label, without the labels of the person's other visits."""
    found = defaultdict(list)
    for folder in among:
        for path in bold_files(out / folder / "func"):
            found[folder, task_of(path)].append(path)
    visit = source.visit
    theirs = [v for v in list_visits(out) if v.subject == visit.subject] if found else []

    def is_free(folder: str, label: str) -> bool:
        there = (other for other in theirs if other.data_folder in (folder, source.subject))
        return label == visit.task or label not in ("", *(other.task for other in there))

    return {key: files for key, files in found.items() if is_free(*key)}


def candidates(out: Path, source: Source) -> list[Image]:
    """All the images that may be paired by hand, under any task label."""
    among = may_follow_images(out, source)
    found = []
    for files in _by_label(out, source, among).values():
        with suppress(BadInput):  # export names that, if they have the visit's label
            found += read_images(out, files)
    return found


def other_labels(out: Path, source: Source, task: str) -> Iterator[str]:
    """A hint for each task label under which images may be this visit's."""
    for folder, label in _by_label(out, source, folders(out, source)):
        if "rest" not in label.lower():
            yield (
                f"No image has task-{task} in its name, so none was paired. There is task-{label} "
                f'in {folder}. If that is this task, put task = "{label}" in the protocol for the '
                "visits to come, and give one of this visit's runs its image with `pavctl pair`."
            )


def duplicates(func: Path, task: str) -> Iterator[str]:
    """A hint for each image that heudiconv set aside, since a later scan had the same name."""
    for path in sorted(func.glob("sub-*_bold__dup*.nii*")):
        if task_of(path) == task:
            sidecar = path.with_name(f"{path.name.partition('.')[0]}.json")
            number = None
            with suppress(BadInput, OSError):
                number = bids.read_json(sidecar).get("SeriesNumber")
            yield (
                f"{path.name}{f' (series {number})' if number else ''} is not paired, since that "
                "is no BIDS name. If it is a run's, rename it and its sidecar with a run number "
                "of their own."
            )
