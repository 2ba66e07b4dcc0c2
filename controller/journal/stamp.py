"""What a visit's last export was made from and wrote: whether it stands, and what has changed."""

import zlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from controller.journal.checksums import checksummed, verify
from controller.journal.files import essentials_of
from controller.journal.folders import VisitFolder
from labfiles import layout
from labfiles.errors import BadInput
from labfiles.saving import save

FORMAT = 1
EXPORT = 3  # raised whenever the same journals export to other values
_SOURCES = (".jsonl", ".samples", ".edf")
CHANGED = "it has changed since the last export"
_CHECKED_FROM = 2  # the first `export` whose stamp has a checksum
# What a visit stores and never changes. Exports are made from these, and visits go on with them.
_STORED = (
    "journal-*[0-9].jsonl", "essentials-*[0-9].jsonl", "eye-*.samples", "imported/*/*.samples",
    "imported/*/import.json", "signal-*.samples",
)  # fmt: skip
STORED_ONCE_BEGUN = (f"{layout.MEDIA}/*.png", f"{layout.MEDIA}/*.wav", "paradigm*.py", "inputs/*")


class FileMark(msgspec.Struct, array_like=True):
    size: int
    modified_ns: int
    crc32: int | None  # a copy of a dataset has other times, and the same content

    @classmethod
    def of(cls, path: Path, *, checksum: bool = True) -> "FileMark":
        found = path.stat()
        if not checksum:
            return cls(found.st_size, found.st_mtime_ns, None)
        size = crc32 = 0
        with path.open("rb") as file:
            while block := file.read(100_000):
                size, crc32 = size + len(block), zlib.crc32(block, crc32)
        return cls(size, found.st_mtime_ns, crc32)

    def is_current(self, path: Path) -> bool:
        """Whether the file seems the same. It is read only if its time differs."""
        if (found := path.stat()).st_size != self.size:
            return False
        return found.st_mtime_ns == self.modified_ns or self.is_kept_in(path)

    def is_kept_in(self, path: Path) -> bool:
        """Whether the file still begins with what it held. A copy may have gained CRLF endings."""
        if self.crc32 is None or not path.is_file():
            return (path.stat().st_size if path.is_file() else 0) >= self.size
        content = path.read_bytes()
        return self.crc32 == zlib.crc32(content[: self.size]) or self.crc32 == zlib.crc32(
            content.replace(b"\r\n", b"\n")[: self.size]
        )


class Stamp(msgspec.Struct):
    sources: dict[str, FileMark]
    damage: list[str] = []  # what that export found, each with its remedy
    report: str | None = None  # its path in the dataset
    format: int = FORMAT
    images: dict[str, int] = {}  # the size of each image and sidecar that it may be paired with
    export: int = 1
    whole: dict[str, FileMark] = {}  # each stored file, as it was before any damage
    exported: dict[str, FileMark] = {}  # what that export wrote, by its path in the dataset

    @classmethod
    def take(cls, out: Path, visit: VisitFolder) -> "Stamp":
        """Take it before the journals are read: one that grows meanwhile then counts as changed."""
        marks = {
            name: FileMark.of(path, checksum=name.startswith("journal-"))
            for name, path in _sources(visit).items()
        }
        whole = _marks(visit, _STORED) | altered_files(out, visit)
        return cls(marks, [], visit.report, FORMAT, _images(out, visit), EXPORT, whole)

    @classmethod
    def read(cls, out: Path, visit: VisitFolder) -> "Stamp | None":
        """A visit's stamp. None if there is none that this release can read and trust."""
        try:
            stamp = msgspec.json.decode(line := _path(out, visit).read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError, UnicodeDecodeError):
            return None
        trusted = stamp.export < _CHECKED_FROM if (fits := verify(line)) is None else fits
        return stamp if trusted and stamp.format == FORMAT else None

    def note_begun(self, visit: VisitFolder) -> None:
        """Note the visit's pictures and code, which may change until its first phase begins."""
        self.whole = _marks(visit, STORED_ONCE_BEGUN) | self.whole

    def note_exported(self, out: Path, paths: Iterable[Path]) -> None:
        for path in paths:
            if not (name := path.relative_to(out).as_posix()).startswith(f"{layout.MEDIA}/"):
                self.exported[name] = FileMark.of(path, checksum=path.suffix != ".gz")

    @staticmethod
    def forget(out: Path, visit: VisitFolder) -> None:
        _path(out, visit).unlink(missing_ok=True)

    def save(self, out: Path, visit: VisitFolder) -> None:
        if self != Stamp.read(out, visit):
            save(_path(out, visit), checksummed(msgspec.json.encode(self)))

    def holds_for(self, out: Path, visit: VisitFolder) -> bool:
        """Whether that export found no damage, and its sources and files seem as they were."""
        paths = _sources(visit)
        try:
            return (
                self.export == EXPORT
                and not self.damage
                and paths.keys() == self.sources.keys()
                and all(mark.is_current(paths[name]) for name, mark in self.sources.items())
                and all(mark.is_current(out / name) for name, mark in self.exported.items())
                and self.images == _images(out, visit)
            )
        except FileNotFoundError:
            return False


def altered_files(out: Path, visit: VisitFolder) -> dict[str, FileMark]:
    """The files of the visit's folder that no longer hold what its exports were made from."""
    marks = _exported_from(out, visit).items()
    return {name: mark for name, mark in marks if not mark.is_kept_in(visit.path / name)}


def check_nothing_lost(out: Path, visit: VisitFolder) -> None:
    """Raises if neither a journal nor its essentials hold what the last export was made from.

    Nothing in the visit's folder may show that, so the visit would go on with too low a total.
    """
    marks = _exported_from(out, visit)
    for journal in (visit.path / name for name in marks if name.startswith("journal-")):
        copies = (journal, essentials_of(journal))
        if not any(one.name in marks and marks[one.name].is_kept_in(one) for one in copies):
            raise BadInput(
                f"{journal} is damaged or gone, and has no whole second copy: {CHANGED}. "
                "Doses may be missing from the total.",
                f"Restore that folder from a copy. {how_to_accept(out, visit)}",
            )


def how_to_accept(out: Path, visit: VisitFolder) -> str:
    return (
        "To go on without what is lost, first move the visit's exported files out of the "
        f"dataset, with {out / visit.report}."
    )


def _exported_from(out: Path, visit: VisitFolder) -> dict[str, FileMark]:
    """An export counts for as long as its report is there."""
    stamp = Stamp.read(out, visit)
    if not (stamp and stamp.report and (out / stamp.report).exists()):
        return {}
    return stamp.whole or {n: mark for n, mark in stamp.sources.items() if n.endswith(".jsonl")}


def _marks(visit: VisitFolder, patterns: Iterable[str]) -> dict[str, FileMark]:
    paths = sorted(path for pattern in patterns for path in visit.path.glob(pattern))
    return {
        path.relative_to(visit.path).as_posix(): FileMark.of(path)
        for path in paths
        if path.is_file() and not path.name.startswith(".")
    }


def _path(out: Path, visit: VisitFolder) -> Path:
    return out / layout.BOOKKEEPING / f"{visit.name}.stamp"


def _sources(visit: VisitFolder) -> dict[str, Path]:
    paths = [path for path in visit.path.iterdir() if path.suffix.lower() in _SOURCES]
    paths += [*visit.path.glob("imported/*/import.json"), visit.path / layout.PAIRS]
    return {path.relative_to(visit.path).as_posix(): path for path in paths if path.is_file()}


def _images(out: Path, visit: VisitFolder) -> dict[str, int]:
    """All the person's, since those of a mistyped session are looked at too."""
    return {path.name: path.lstat().st_size for path in layout.images(out, visit.subject)}
