"""The list of the files that an export wrote, by which a later change to one of them is found."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from labfiles.layout import BOOKKEEPING
from labfiles.saving import save
from labfiles.settings import check_format

FORMAT = 1


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Change(NamedTuple):
    """An exported file that is no longer as it was written."""

    name: str  # from the top of the dataset
    cut: bool  # it is empty, or has lost rows

    @property
    def cause(self) -> str:
        return f"{self.name} was {'cut short' if self.cut else 'changed'} after it was exported."

    @property
    def remedy(self) -> str:
        return "To have it rebuilt, move it away and run `pavctl export`."


class Manifest(msgspec.Struct):
    """One visit's files, or those that all visits share."""

    format: int = FORMAT
    files: dict[str, list[str]] = {}  # SHA-256; two of them while a file is being replaced
    lines: dict[str, int] = {}  # of each table

    @classmethod
    def read(cls, root: Path, name: str) -> "Manifest":
        """Read a manifest.

        A lost or damaged one is empty, and an export then takes on the files that are right.
        """
        path = root / BOOKKEEPING / f"{name}.json"
        try:
            manifest = msgspec.json.decode(path.read_bytes(), type=cls)
        except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
            return cls()
        check_format(manifest.format, FORMAT, path)
        return manifest

    @classmethod
    def all_in(cls, root: Path, pattern: str = "*") -> "list[Manifest]":
        paths = sorted((root / BOOKKEEPING).glob(f"{pattern}.json"))
        return [cls.read(root, path.stem) for path in paths]

    def save(self, root: Path, name: str) -> None:
        content = msgspec.json.format(msgspec.json.encode(self))
        save(root / BOOKKEEPING / f"{name}.json", content, durable=True)

    def changes(self, root: Path, wanted: Callable[[str], bool]) -> Iterator[Change]:
        """The `wanted` files that have changed since they were written.

        A missing one is left out.
        """
        for name in filter(wanted, self.files):
            with suppress(OSError, ValueError):  # whatever needs that file names it
                if digest(content := (root / name).read_bytes()) not in self.files[name]:
                    yield Change(name, not content or self._lacks_rows(name, content))

    def _lacks_rows(self, name: str, content: bytes) -> bool:
        if name in self.lines:
            return content.count(b"\n") < self.lines[name]
        return name.endswith(".tsv") and not content.endswith(b"\n")  # exported without a count
