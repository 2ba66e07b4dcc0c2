"""What a visit's last export was made from, to tell cheaply whether it still stands."""

import zlib
from pathlib import Path

import msgspec

from controller.journal.files import essentials_of
from controller.journal.folders import VisitFolder
from labfiles import layout
from labfiles.errors import BadInput
from labfiles.saving import save

FORMAT = 1
EXPORT = 2  # raised whenever the same journals export to other values
_SOURCES = (".jsonl", ".samples", ".edf")


class FileMark(msgspec.Struct, array_like=True):
    size: int
    modified_ns: int
    crc32: int | None  # of a journal. A copy of a dataset has other times, and the same content


class Stamp(msgspec.Struct):
    sources: dict[str, FileMark]
    damage: list[str] = []  # what that export found, each with its remedy
    report: str | None = None  # its path in the dataset
    format: int = FORMAT
    images: dict[str, int] = {}  # the size of each image and sidecar that it may be paired with
    export: int = 1

    @classmethod
    def take(cls, out: Path, visit: VisitFolder) -> "Stamp":
        """Take it before the journals are read: one that grows meanwhile then counts as changed."""
        marks = {}
        for name, path in _sources(visit).items():
            found = path.stat()
            checksum = zlib.crc32(path.read_bytes()) if name.startswith("journal-") else None
            marks[name] = FileMark(found.st_size, found.st_mtime_ns, checksum)
        return cls(marks, images=_images(out, visit), export=EXPORT)

    @classmethod
    def read(cls, out: Path, visit: VisitFolder) -> "Stamp | None":
        """None if there is none that this release can read."""
        try:
            stamp = msgspec.json.decode(_path(out, visit).read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError, UnicodeDecodeError):
            return None
        return stamp if stamp.format == FORMAT else None

    def save(self, out: Path, visit: VisitFolder) -> None:
        if self != Stamp.read(out, visit):
            save(_path(out, visit), msgspec.json.encode(self))

    def holds_for(self, out: Path, visit: VisitFolder) -> bool:
        paths = _sources(visit)
        return (
            self.export == EXPORT
            and paths.keys() == self.sources.keys()
            and all(_unchanged(paths[name], mark) for name, mark in self.sources.items())
            and self.images == _images(out, visit)
        )


def check_nothing_lost(out: Path, visit: VisitFolder) -> None:
    """Raises if a journal and its essentials both hold less than the last export was made from.

    Nothing in the visit's folder can show that, so the visit would start again with too low a
    total. The export counts for as long as its report is there.
    """
    stamp = Stamp.read(out, visit)
    if not (stamp and stamp.report and (out / stamp.report).exists()):
        return
    for name in stamp.sources:
        journal = visit.path / name
        if name.startswith("journal-") and all(
            _shrunk(path, stamp.sources.get(path.name))
            for path in (journal, essentials_of(journal))
        ):
            raise BadInput(
                f"{journal} is damaged or gone, with its second copy: the last export was made "
                "from more than is there now. Doses may be missing from the total.",
                "Restore that folder from a copy. To go on without what is lost, first move the "
                f"visit's exported files out of the dataset, with {out / stamp.report}.",
            )


def _shrunk(path: Path, mark: FileMark | None) -> bool:
    return mark is None or (path.stat().st_size if path.exists() else 0) < mark.size


def _path(out: Path, visit: VisitFolder) -> Path:
    return out / layout.BOOKKEEPING / f"{visit.name}.stamp"


def _sources(visit: VisitFolder) -> dict[str, Path]:
    paths = [path for path in visit.path.iterdir() if path.suffix.lower() in _SOURCES]
    paths += visit.path.glob("imported/*/import.json")
    return {path.relative_to(visit.path).as_posix(): path for path in paths if path.is_file()}


def _images(out: Path, visit: VisitFolder) -> dict[str, int]:
    """All the person's, since those of a mistyped session are looked at too."""
    return {path.name: path.lstat().st_size for path in layout.images(out, visit.subject)}


def _unchanged(path: Path, mark: FileMark) -> bool:
    if (found := path.stat()).st_size != mark.size:
        return False
    untouched = found.st_mtime_ns == mark.modified_ns
    return untouched or mark.crc32 is None or zlib.crc32(path.read_bytes()) == mark.crc32
