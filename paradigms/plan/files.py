"""The files that a plan reads. A visit keeps them, so that it ends with what it began with."""

import hashlib
import importlib.util
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from labfiles.errors import BadInput
from labfiles.text import MEGABYTE, read_bytes
from paradigms.media import pictures, sounds

LARGEST_MB = 5  # of a trial list. Of any other file that is larger, only a digest is kept
_MEDIA = (*pictures.SUFFIXES, *sounds.SUFFIXES)  # a visit stores these as it shows and plays them
LISTING = b"The folder held:\n"
_PACKAGES = ("labfiles", "devices", "paradigms", "calibration", "controller", "pavctl")
_SOFTWARE = [
    *(Path(prefix) / "lib" for prefix in (sys.prefix, sys.base_prefix)),
    *(Path(__file__).parents[2] / package for package in _PACKAGES),
    *map(Path, ("/proc", "/sys", "/dev", "/etc", "/usr/share", "/usr/lib")),
]


class MissingFile(BadInput):
    """The plan reads a file that does not exist. It may be one person's own list."""

    def __init__(self, cause: str = "", remedy: str = "", path: str = "") -> None:
        super().__init__(cause, remedy)
        self.path = path


@dataclass
class PlanFiles:
    """Each file's content when a plan first read it, by its path from `folder` if it is in that.

    A trial list is served from here ever after. Any other file is refused once it has changed.
    """

    folder: Path = field(default_factory=Path)  # the paradigm's
    contents: dict[str, bytes] = field(default_factory=dict)

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Meanwhile, all that Python opens for reading in this thread is noted."""
        _watch_opening()
        token = _applied.set(self)
        try:
            yield
        finally:
            _applied.reset(token)

    def copy(self) -> "PlanFiles":
        return PlanFiles(self.folder, dict(self.contents))

    def table(self, path: Path) -> bytes:
        if (key := self._key(path)) not in self.contents:
            with _unwatched():
                if not (found := self._find(path)).exists():
                    cause = f"The trial list {found} does not exist."
                    raise MissingFile(cause, "Check its name and its folder.", key)
                self.contents[key] = read_bytes(found, LARGEST_MB)
        return self.contents[key]

    def texts(self) -> list[str]:
        """The files' contents as text, without the folders' listings."""
        kept = (one for one in self.contents.values() if not one.startswith(LISTING))
        return [content.decode(errors="replace") for content in kept]

    def changed(self) -> list[str]:
        """The files that now hold something else, or are gone."""
        return [key for key, kept in self.contents.items() if self._now(key) != kept]

    def adopt(self, contents: Mapping[str, bytes]) -> bool:
        """Take these over, if reading them again would give the same."""
        same = all((self.contents.get(k) or self._now(k)) == kept for k, kept in contents.items())
        self.contents |= contents if same else {}
        return same

    def note(self, path: Path) -> None:
        """Keep the content of a file that the plan opens, or of a folder that it lists."""
        if (content := _content(path)) is None:
            return
        if self.contents.setdefault(self._key(path), content) != content:
            raise BadInput(
                f"{path} has changed since the plan first read it, and a visit ends as it began.",
                "Restore it. A visit that has begun has a copy in its folder, under inputs.",
            )

    def _now(self, key: str) -> bytes | None:
        return _content(self._find(Path(key)))

    def _key(self, path: Path) -> str:
        inside = self.folder.is_absolute() and path.is_relative_to(self.folder)
        return (path.relative_to(self.folder) if inside else path).as_posix()

    def _find(self, path: Path) -> Path:
        """A relative path starts at the paradigm's folder, or else at the working one."""
        return path if path.exists() and not (self.folder / path).exists() else self.folder / path


_applied = ContextVar[PlanFiles | None]("plan files", default=None)
_watching = False


def current_files() -> PlanFiles | None:
    """The files of the plan that is running."""
    return _applied.get()


@contextmanager
def _unwatched() -> Iterator[None]:
    token = _applied.set(None)
    try:
        yield
    finally:
        _applied.reset(token)


def _content(path: Path) -> bytes | None:
    """A file's bytes, or the names of a folder's media. None if there is nothing to read."""
    with _unwatched(), suppress(OSError, ValueError):
        if path.is_dir():
            names = (one.name for one in path.iterdir() if not one.name.startswith("."))
            media = sorted(name for name in names if name.lower().endswith(_MEDIA))
            return LISTING + "\n".join(media).encode(errors="replace") if media else None
        if not path.is_file():
            return None
        if path.stat().st_size <= LARGEST_MB * MEGABYTE:
            return path.read_bytes()
        with path.open("rb") as file:
            return b"sha256 " + hashlib.file_digest(file, "sha256").hexdigest().encode()
    return None


def _watch_opening() -> None:
    """Python cannot take an audit hook away again, so there is one, which is idle outside plans."""
    global _watching
    if not _watching:
        _watching = True
        sys.addaudithook(_opened)


def _opened(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "os.listdir", "os.scandir") or not (files := _applied.get()):
        return
    if not isinstance(arguments[0], str | bytes | os.PathLike):
        return
    path = Path(os.fsdecode(arguments[0]))
    if event == "open" and (
        arguments[2] & (os.O_WRONLY | os.O_RDWR) or path.suffix.lower() in _MEDIA
    ):
        return
    whole = path.absolute()
    if any(whole.is_relative_to(place) for place in _SOFTWARE):
        return
    own = files.folder.is_absolute() and whole.is_relative_to(files.folder)
    if sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
        if not (own and event == "open"):
            return
        with suppress(ValueError):  # a module of the lab's, perhaps in its compiled form
            path = Path(importlib.util.source_from_cache(str(path)))
    parts = (whole.relative_to(files.folder) if own else whole).parts
    if not any(_is_a_programs_own(part) for part in parts):
        files.note(path)


def _is_a_programs_own(name: str) -> bool:
    hidden = name.startswith(".") and name != ".."
    return hidden or name == "site-packages" or name.endswith((".dist-info", ".egg-info"))
