"""Writing the whole copy, or none of it."""

import os
import shutil
from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from controller.export.by_person import for_each_visit
from controller.export.dataset import visit_headers
from controller.journal.folders import VisitFolder, list_visits
from controller.study.exclude import speaks_of_withdrawal
from controller.study.sharing import toplevel
from controller.study.sharing.draft import Draft
from controller.study.sharing.lab_files import copy_lab_files
from controller.study.sharing.protocols import Protocols
from controller.study.sharing.visits import build_visit, copy_visit
from controller.study.visits import Progress
from labfiles import layout
from labfiles.errors import BadInput
from labfiles.exclusions import Exclusions
from paradigms.analysis.reading.participants import exclusions, meant_subject

_TOP_FOLDERS = (layout.SOURCES, "derivatives", layout.MEDIA)


@dataclass(frozen=True)
class Shared:
    folder: Path
    files: int
    subjects: list[str]
    withdrew: list[str]  # and are not in the copy
    excluded: list[str]  # from the analyses, and still in the copy
    free_text: Mapping[str, list[str]]  # by where it stands
    to_read: list[str]  # files of the copy that are the lab's text throughout
    left_out: list[str]  # the lab's files, columns and fields that are not known to be safe
    defaced: bool = False


def share(root: Path, out: Path, keep: Collection[str] = (), progress: Progress = iter) -> Shared:
    """Changes nothing in `root`. `keep` names further columns of participants.tsv to take."""
    if not (visits := list_visits(root)):
        raise BadInput(
            f"{root} has no visits.", "Give the top of a dataset, with its sourcedata folder."
        )
    _check_target(root, out)
    toplevel.check_columns(root, keep)
    reasons, withdrew = exclusions(root), _withdrawn(root, visits)
    if not (visits := [visit for visit in visits if visit.subject not in withdrew]):
        raise BadInput("Everybody has withdrawn, so there is nothing to share.")
    _check_journals(root, visits, withdrew)
    target = out.resolve()
    # A folder that exists is filled, not replaced: it may be a drive, or the working folder.
    (place := target if target.exists() else target.parent).mkdir(parents=True, exist_ok=True)
    draft = Draft(place / f".{target.name}.{os.getpid()}.part")
    draft.folder.mkdir()
    try:
        _fill(root, draft, visits, withdrew, keep, progress)
        if place == target:
            for path in list(draft.folder.iterdir()):
                path.rename(target / path.name)
        else:
            draft.folder.rename(target)
    finally:
        shutil.rmtree(draft.folder, ignore_errors=True)
    subjects = sorted({*layout.people(target), *layout.people(target, layout.DERIVATIVES)})
    draft.free_text.add("IDs", subjects)
    return Shared(
        out,
        len(draft.names),
        subjects,
        sorted(withdrew),
        [one for one in subjects if one in reasons],
        draft.free_text.by_place,
        draft.to_read,
        sorted(draft.left_out),
    )


def _fill(
    root: Path,
    draft: Draft,
    visits: list[VisitFolder],
    withdrew: Collection[str],
    keep: Collection[str],
    progress: Progress,
) -> None:
    protocols, paths, headers = Protocols(draft), dict[str, str](), {}
    with closing(for_each_visit(partial(build_visit, root), visits)) as results:
        for visit, built in zip(progress(visits), results, strict=True):
            copy_visit(visit, built, draft, paths)
            for protocol in built.protocols:
                protocols.add(visit.name, protocol)
            if built.header:
                headers[visit.name] = built.header
    protocols.write()
    # Images may have stayed under a mistyped ID, and that person may have withdrawn.
    people = {visit.subject for visit in visits}
    others = set(layout.people(root)).difference(people, withdrew)
    draft.left_out.update(f"sub-{one}, which has no visit" for one in others)
    copy_lab_files(root, people, draft)
    toplevel.write_description(root, headers, draft)
    toplevel.write_participants(root, headers, keep, draft)
    ours = {layout.PARTICIPANTS, layout.PARTICIPANTS_SIDECAR, "dataset_description.json"}
    if toplevel.has_our_readme(root):  # the copy has one of its own
        ours.add(toplevel.README)
    names = {path.name for path in root.iterdir()}.difference(ours, _TOP_FOLDERS)
    draft.left_out.update(name for name in names if not name.startswith((".", "sub-")))


def _check_target(root: Path, out: Path) -> None:
    if out.resolve().is_relative_to(root.resolve()):
        raise BadInput(f"{out} is inside the dataset.", "Give a folder outside it.")
    if file := next(filter(Path.is_file, out.parents), None):
        raise BadInput(f"{file} is a file, and cannot hold {out.name}.", "Give another folder.")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise BadInput(
            f"{out} is in use, and is never written over.", "Give a new or empty folder."
        )


def _withdrawn(root: Path, visits: list[VisitFolder]) -> set[str]:
    """Who withdrew, also under a renamed folder's ID and the one that a slip of typing meant."""
    named = {one for one, why in exclusions(root).items() if speaks_of_withdrawal(why)}
    named |= {one for one, decision in Exclusions.read(root).in_force.items() if decision.withdrew}
    known = {*layout.people(root), *(visit.subject for visit in visits)}
    renamed = {
        VisitFolder(path).subject
        for path, header in visit_headers(root).items()
        if header.subject in named - known
    }
    return {meant_subject(one, known) or one for one in named} | renamed


def _check_journals(root: Path, visits: list[VisitFolder], withdrew: Collection[str]) -> None:
    """A visit that is only exported cannot be checked, and leaving it out would change results."""
    for name in sorted(layout.summaries(root).keys() - {visit.name for visit in visits}):
        if name.partition("_")[0].removeprefix("sub-") not in withdrew:
            raise BadInput(
                f"{name} is exported, but its journals are not in {root / layout.SOURCES}.",
                "Restore them. If its folder was renamed, delete the old name's exported files.",
            )
