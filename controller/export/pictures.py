"""Where a participant's pictures go in the dataset's one stimuli folder."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from PIL import Image

from controller.bus.messages.visit import Columns
from controller.export.tsv import Files
from controller.journal.folders import VisitFolder
from labfiles.layout import MEDIA
from paradigms.media.pictures import ORIGIN


class Stimuli:
    """A name belongs to the first visit that had it. Another picture goes in its visit's folder."""

    def __init__(self, out: Path, folder: Path, visits: Sequence[Path]) -> None:
        """`visits` are all the folders in sourcedata, oldest first."""
        self._out, self._folder, self._visits = out, folder, visits
        self._placed: dict[str, str] = {}
        self.files: Files = {}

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
            with suppress(OSError), Image.open(path) as picture:
                if ORIGIN[0] in picture.info:
                    notes = {key: str(picture.info.get(key, "no")) for key in ORIGIN}
                    rows.append({"picture": path.name, **notes})
        return rows

    def _place(self, name: str) -> str:
        if name not in self._placed:
            self._placed[name], own = name, self._folder / MEDIA / name
            if Path(name).name == name and own.is_file():
                picture = own.read_bytes()
                kept = (visit / MEDIA / name for visit in self._visits)
                rivals = (next(filter(Path.is_file, kept), own), self._out / MEDIA / name)
                if not all(_holds(rival, picture) for rival in rivals):
                    self._placed[name] = f"{VisitFolder(self._folder).name}/{name}"
                self.files[f"{MEDIA}/{self._placed[name]}"] = picture
        return self._placed[name]


def _holds(path: Path, content: bytes) -> bool:
    """Whether the file has this content, or may be given it."""
    try:
        return path.read_bytes() in (content, b"")
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
