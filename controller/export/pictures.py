"""Where a participant's pictures go in the dataset's one stimuli folder."""

import struct
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from PIL import Image

from controller.bus.messages.visit import Columns
from controller.export.ownership import explain
from controller.export.tsv import Files
from controller.journal.folders import VisitFolder
from labfiles.layout import MEDIA
from labfiles.manifest import Manifest, digest
from labfiles.saving import save
from paradigms.media.pictures import ORIGIN

_PNG = b"\x89PNG\r\n\x1a\n"
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_ORIGIN_CHUNK = b"iTXt" + ORIGIN[0].encode()


class ExportedMedia:
    """A name belongs to the first visit that had it. Another picture goes in its visit's folder."""

    def __init__(
        self, out: Path, folder: Path, visits: Sequence[Path], altered: Collection[str] = ()
    ) -> None:
        """`visits` are all the folders in sourcedata, oldest first.

        `altered` are the files of this one that have changed since its last export.
        """
        self._out, self._folder, self._visits, self._altered = out, folder, visits, altered
        self._exported = Manifest.read(out, VisitFolder(folder).name).files
        self._placed: dict[str, str] = {}
        self.files: Files = {}
        self.damage: list[str] = []

    def place(self, rows: Sequence[Columns]) -> list[Columns]:
        """The rows, with each `stim_file` pointing at its picture."""
        return [
            row | {"stim_file": self._place(name)}
            if isinstance(name := row.get("stim_file"), str)
            else row
            for row in rows
        ]

    def origins(self) -> list[Columns]:
        """A row for each of the visit's pictures that was made from a file of the lab's."""
        rows: list[Columns] = []
        for path in sorted((self._folder / MEDIA).glob("*.png")):
            with suppress(OSError, ValueError), Image.open(path) as picture:
                if ORIGIN[0] in picture.info:
                    notes = {key: str(picture.info.get(key, "no")) for key in ORIGIN}
                    rows.append({"picture": path.name, **notes})
        return rows

    def _place(self, name: str) -> str:
        if name not in self._placed:
            self._placed[name], own = name, self._folder / MEDIA / name
            if Path(name).name != name or not own.is_file() or f"{MEDIA}/{name}" in self._altered:
                return name
            if (picture := _published(own)) is None:
                self.damage.append(f"{own} is damaged. Restore it from a copy.")
                return name
            if not self._may_have_name(name, picture):
                self._placed[name] = f"{VisitFolder(self._folder).name}/{name}"
            self.files[f"{MEDIA}/{self._placed[name]}"] = picture
        return self._placed[name]

    def _may_have_name(self, name: str, picture: bytes) -> bool:
        if self._exported.get(f"{MEDIA}/{name}") == [digest(picture)]:
            return True  # damage to another copy of it must not change this visit's tables
        kept = filter(Path.is_file, (visit / MEDIA / name for visit in self._visits))
        rivals = (next(kept, self._folder / MEDIA / name), self._out / MEDIA / name)
        return all(_holds(rival, picture) for rival in rivals)


def clean_exported_pictures(out: Path) -> list[str]:
    """Take the metadata out of pictures that earlier releases exported. Returns the problems."""
    problems = []
    for path in (out / MEDIA).rglob("*.png"):
        try:
            content = b"" if path.is_symlink() else path.read_bytes()
            if (clean := _pixels_alone(content)) in (None, content):
                continue
            name = path.relative_to(out).as_posix()
            if _ORIGIN_CHUNK in content or any(
                digest(content) in one.files.get(name, ()) for one in Manifest.all_in(out)
            ):
                save(path, clean or content, durable=True)
        except OSError as error:
            problems.append(explain(path, error))
    return problems


def _published(path: Path) -> bytes | None:
    """A stored picture or sound as it is exported. None for a damaged picture."""
    return _pixels_alone(path.read_bytes()) if path.suffix == ".png" else path.read_bytes()


def _pixels_alone(png: bytes) -> bytes | None:
    """The PNG without its metadata, which may name a file or a person. None unless it is whole."""
    chunks = list(_whole_chunks(png)) if png.startswith(_PNG) else []
    if not chunks or chunks[-1][4:8] != b"IEND":
        return None
    return _PNG + b"".join(chunk for chunk in chunks if chunk[4:8] in _PIXEL_CHUNKS)


def _whole_chunks(png: bytes) -> Iterator[bytes]:
    """Each has its length, type, data and CRC. They end before the first that is damaged."""
    start = len(_PNG)
    while start + 12 <= len(png):
        chunk = png[start : start + 12 + struct.unpack_from(">I", png, start)[0]]
        if zlib.crc32(chunk[4:-4]).to_bytes(4) != chunk[-4:]:
            return
        yield chunk
        start += len(chunk)


def _holds(path: Path, content: bytes) -> bool:
    """Whether the file has this content, or may be given it."""
    try:
        return not path.stat().st_size or _published(path) == content
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
