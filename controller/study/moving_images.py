"""Moving a person's converted images, and the lab's other files about them, to a corrected ID."""

import re
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec.structs import replace

from controller.export.dataset import dataset_lock
from controller.export.images.decisions import read_decisions, save_decisions
from controller.export.toplevel.lab_table import ID, LabTable
from controller.journal.folders import list_visits
from labfiles.errors import BadInput
from labfiles.layout import PARTICIPANTS
from labfiles.manifest import Manifest, digest
from labfiles.saving import save

# These name other files, as a field map's `IntendedFor` does.
_NAMING_FILES = (".json", "_scans.tsv")


def has_images(folder: Path) -> bool:
    return any(folder.rglob("*.nii*"))


def move_lab_files(out: Path, subject: str, to: str, exported: Collection[str]) -> list[str]:
    """Move the lab's own files to the new ID, and return sentences on what was done.

    Nothing is written over, and `exported` files that the lab edited stay.
    """
    old, new = f"sub-{subject}", f"sub-{to}"
    with dataset_lock(out):
        files = sorted(path for path in (out / old).rglob("*") if not path.is_dir())
        targets = {
            path: out / _renamed(name, old, new)
            for path in files
            if (name := path.relative_to(out).as_posix()) not in exported
        }
        moves = {path: target for path, target in targets.items() if _is_free(out, path, target)}
        words, why = [], f"{new} has its own"
        try:
            _move_all(moves, old, new)
        except OSError as error:
            moves, why = {}, f"{error.filename} cannot be moved ({error.strerror})"
        for folder in sorted([out / old, *(out / old).rglob("*/")], reverse=True):
            with suppress(OSError):  # unless something stays in it
                folder.rmdir()
        if moves:
            _follow_in_decisions(out, to, old, new)
            words.append(f"Their images and other files in {old} have moved with them.")
            words += _follow_in_table(out, old, new)
    if staying := [path for path in targets if path not in moves]:
        words.append(
            f"Files such as {staying[0].name} stay in {old}, since {why}. If they are this "
            "person's, move them, or they will be taken for those of whoever gets the old ID."
        )
    made = sorted(path.parent.name for path in out.glob(f"derivatives/*/{old}/"))
    if made and moves:
        words.append(f"In derivatives, {', '.join(made)} still has {old}: make that again.")
    return words


def _renamed(text: str, old: str, new: str) -> str:
    return re.sub(rf"(?<![A-Za-z0-9]){re.escape(old)}(?![A-Za-z0-9])", new, text)


def _is_free(out: Path, path: Path, target: Path) -> bool:
    """Two sets of images of one session are never mixed."""
    person, session = target.relative_to(out).parts[:2]
    if (out / person).exists() and (out / person).samefile(out / path.relative_to(out).parts[0]):
        return True  # only the ID's case changes, on Windows
    folder = out / person / (session if session.startswith("ses-") else "")
    return not (target.exists() or target.is_symlink() or any(folder.glob("*/*.nii*")))


def _move_all(moves: dict[Path, Path], old: str, new: str) -> None:
    """All of them, or none."""
    with ExitStack() as undo:
        for path, target in moves.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)
            undo.callback(target.rename, path)
            if target.name.endswith(_NAMING_FILES) and target.is_file():
                before = target.read_bytes()
                after = _renamed(before.decode("latin-1"), old, new).encode("latin-1")
                if after != before:
                    save(target, after, durable=True)
                    undo.callback(save, target, before, durable=True)
        undo.pop_all()


def _follow_in_decisions(out: Path, to: str, old: str, new: str) -> None:
    """What `pavctl pair` was told about an image holds under its new name."""
    for visit in (visit for visit in list_visits(out) if visit.subject == to):
        before = read_decisions(visit.path)
        after = [replace(one, image=one.image and _renamed(one.image, old, new)) for one in before]
        if after != before:
            save_decisions(visit.path, after)


def _follow_in_table(out: Path, old: str, new: str) -> list[str]:
    """A converter's row, with the age, goes with its images. Export rewrites its own table."""
    path, ours = out / PARTICIPANTS, Manifest.read(out, "dataset").files.get(PARTICIPANTS, ())
    try:
        if not path.is_file() or digest(path.read_bytes()) in ours:
            return []
        if old not in (table := LabTable(path)).participants:
            return []
        if new not in table.participants and not (out / old).exists():
            table.set(old, ID, new)
            table.save()
            return []
    except (BadInput, OSError):
        pass
    return [f"Check the row of {old} in {PARTICIPANTS}."]
