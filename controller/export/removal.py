"""Taking a visit's exported files out of the dataset. Its journals are left alone."""

from contextlib import suppress
from pathlib import Path

from controller.export.dataset import dataset_lock
from controller.export.ownership import Owner
from controller.journal.folders import VisitFolder
from controller.journal.stamp import Stamp
from controller.visit.opening.setup import Visit
from labfiles import layout
from labfiles.errors import Refused


def remove_exports(out: Path, visits: list[VisitFolder]) -> None:
    (out / layout.BOOKKEEPING).mkdir(exist_ok=True)
    with dataset_lock(out):
        for visit in visits:
            (owner := Owner(out, visit.name)).write({}, prune=True)
            if owner.problems:
                raise Refused(" ".join(owner.problems))
            Stamp.forget(out, visit)
            for top in (out, out / layout.DERIVATIVES):
                for folder in (top / visit.data_folder, top / f"sub-{visit.subject}"):
                    with suppress(OSError):  # unless it holds images, or the lab's own files
                        folder.rmdir()


def remove_former_holders_exports(visit: Visit) -> None:
    """Remove the exports of an ID that passes to another person, lest they be taken for theirs."""
    if visit.replaces:
        remove_exports(visit.out, [visit.where])
