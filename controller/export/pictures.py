"""Where a participant's pictures go in the dataset's one stimuli folder."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from PIL import Image

from controller.bus.messages.visit import Columns
from controller.export.aliases import Aliases
from controller.export.ownership import explain
from controller.export.png import pixels_alone, published
from controller.export.tsv import Files
from controller.journal.folders import VisitFolder
from labfiles.layout import MEDIA
from labfiles.manifest import Manifest, digest
from labfiles.saving import save
from paradigms.media.pictures import ORIGIN

_ORIGIN_CHUNK = b"iTXt" + ORIGIN[0].encode()


class ExportedMedia:
    """A name belongs to the first visit that had it. Another picture goes in its visit's folder."""

    def __init__(
        self,
        out: Path,
        folder: Path,
        visits: Sequence[Path],
        aliases: Aliases,
        altered: Collection[str] = (),
    ) -> None:
        """`visits` are all the folders in sourcedata, oldest first.

        `altered` are the files of this one that have changed since its last export.
        """
        self._out, self._folder, self._visits, self._altered = out, folder, visits, altered
        self._exported = Manifest.read(out, VisitFolder(folder).name).files
        self.aliases = aliases
        self._placed: dict[str, str] = {}
        self.files: Files = {}
        self.damage: list[str] = []

    def place(self, rows: Sequence[Columns]) -> list[Columns]:
        """The rows as they are published, with each `stim_file` pointing at its picture."""
        return [
            row | {"stim_file": self._place(name)}
            if isinstance(name := stored.get("stim_file"), str)
            else row
            for stored, row in zip(rows, self.aliases.rows(rows), strict=True)
        ]

    @property
    def retired(self) -> dict[str, str]:
        """What was exported under a name that now has an alias, with its digest once cleaned."""
        stored = {name: self._folder / MEDIA / Path(name).name for name in self._exported}
        return {
            name: digest(published(path) or b"")
            for name, path in stored.items()
            if path.stem in self.aliases.names and path.is_file()
        }

    def origins(self) -> list[Columns]:
        """A row for each of the visit's pictures that was made from a file of the lab's."""
        rows: list[Columns] = []
        for path in sorted((self._folder / MEDIA).glob("*.png")):
            with suppress(OSError, ValueError), Image.open(path) as picture:
                if ORIGIN[0] in picture.info:
                    notes = {key: str(picture.info.get(key, "no")) for key in ORIGIN}
                    rows.append({"picture": self.aliases.text(path.name), **notes})
        return rows

    def _place(self, name: str) -> str:
        if name not in self._placed:
            public = self._placed[name] = self.aliases.text(name)
            own = self._folder / MEDIA / name
            if Path(name).name != name or not own.is_file() or f"{MEDIA}/{name}" in self._altered:
                return public
            if (picture := published(own)) is None:
                self.damage.append(f"{own} is damaged. Restore it from a copy.")
                return public
            if not self._may_have_name(name, public, picture):
                self._placed[name] = f"{VisitFolder(self._folder).name}/{public}"
            self.files[f"{MEDIA}/{self._placed[name]}"] = picture
        return self._placed[name]

    def _may_have_name(self, name: str, public: str, picture: bytes) -> bool:
        if self._exported.get(f"{MEDIA}/{public}") == [digest(picture)]:
            return True  # damage to another copy of it must not change this visit's tables
        kept = filter(Path.is_file, (visit / MEDIA / name for visit in self._visits))
        rivals = (next(kept, self._folder / MEDIA / name), self._out / MEDIA / public)
        return all(_holds(rival, picture) for rival in rivals)


def clean_exported_pictures(out: Path) -> list[str]:
    """Take the metadata out of pictures that earlier releases exported. Returns the problems."""
    problems = []
    for path in (out / MEDIA).rglob("*.png"):
        try:
            content = b"" if path.is_symlink() else path.read_bytes()
            if (clean := pixels_alone(content)) in (None, content):
                continue
            name = path.relative_to(out).as_posix()
            if _ORIGIN_CHUNK in content or any(
                digest(content) in one.files.get(name, ()) for one in Manifest.all_in(out)
            ):
                save(path, clean or content, durable=True)
        except OSError as error:
            problems.append(explain(path, error))
    return problems


def _holds(path: Path, content: bytes) -> bool:
    """Whether the file has this content, or may be given it."""
    try:
        return not path.stat().st_size or published(path) == content
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
