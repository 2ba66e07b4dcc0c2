"""Copies in memory of a visit's pictures, sounds and code, in case its folder is removed."""

from contextlib import suppress
from pathlib import Path

from controller.journal.stamp import STORED_ONCE_BEGUN
from labfiles.saving import save


class SpareCopies:
    """Copies in memory of a visit's stored files. The journal saves its own files again."""

    def __init__(self, folder: Path, durable: bool) -> None:
        self._durable = durable
        self._contents: dict[Path, bytes] = {}
        for path in (path for pattern in STORED_ONCE_BEGUN for path in folder.glob(pattern)):
            with suppress(OSError):  # whoever needs the file names the problem
                self._contents[path] = path.read_bytes()

    def restore_missing(self) -> None:
        with suppress(OSError):  # the journal reports a folder that cannot be written
            for path, content in self._contents.items():
                if not path.exists():
                    save(path, content, durable=self._durable)
