"""The journal files: one per launch, one event per line, never rewritten.

Beside each lies a second copy of its essential events, against which damage is found.
"""

import errno
import os
import re
import shutil
import tempfile
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import cached_property
from io import FileIO
from pathlib import Path
from typing import IO

import msgspec

from controller.bus.codec import decode
from controller.bus.messages.base import Event
from controller.bus.messages.lifecycle import Header
from labfiles.errors import BadInput
from labfiles.saving import sync_folder
from labfiles.settings import check_format

FORMAT = 2
_RESERVE_BYTES = 1_000_000
_MOST_HELD = 64


def journals(folder: Path) -> list[Path]:
    """The folder's journals, oldest first."""
    named = (path for path in folder.glob("*") if re.fullmatch(r"journal-\d+\.jsonl", path.name))
    return sorted(named, key=_number)


def essentials_of(journal: Path) -> Path:
    return journal.with_name(journal.name.replace("journal", "essentials"))


def known_journals(folder: Path) -> list[Path]:
    """As `journals`, with those that are gone and have left their essentials."""
    names = (path.name.replace("essentials", "journal") for path in folder.glob("*"))
    return sorted(
        {folder / n for n in names if re.fullmatch(r"journal-\d+\.jsonl", n)}, key=_number
    )


def bids_label(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", text)


@dataclass(frozen=True)
class VisitFolder:
    """Where a visit lies: one person doing one task in one session.

    That is `sourcedata/sub-ID`, or `ses-LABEL` inside it. Each further task has a `task-NAME`
    inside the first one's folder. The path gives the ID and the session, so that renaming a
    folder mends a mistyped one.
    """

    path: Path

    @cached_property
    def _parts(self) -> dict[str, str]:
        parts, path = {}, self.path
        for entity in ("task", "ses"):
            if path.name.startswith(f"{entity}-"):
                parts[entity], path = path.name.removeprefix(f"{entity}-"), path.parent
        return {"sub": path.name.removeprefix("sub-")} | dict(reversed(parts.items()))

    @property
    def subject(self) -> str:
        return self._parts["sub"]

    @property
    def session(self) -> str | None:
        return self._parts.get("ses")

    @cached_property
    def task(self) -> str | None:
        """Its BIDS label, by the latest launch. None if no journal can say."""
        with suppress(BadInput, OSError):
            header = _any_header(reversed(known_journals(self.path)))
            if header and header.task:
                return bids_label(header.task)
        return self._parts.get("task")

    @property
    def name(self) -> str:
        """Unique in the dataset: `sub-01`, `sub-01_ses-2`, or `sub-01_ses-2_task-recall`."""
        return "_".join(f"{entity}-{label}" for entity, label in self._parts.items())

    @property
    def key(self) -> str:
        """The name without `sub-`. For a first task without a session, that is the ID."""
        return self.name.removeprefix("sub-")

    @property
    def data_folder(self) -> str:
        """Of its BIDS files, from the top of the dataset: `sub-01` or `sub-01/ses-2`."""
        return f"sub-{self.subject}" + (f"/ses-{self.session}" if self.session else "")

    @property
    def title(self) -> str:
        """For people to read, beside the task: `sub-01` or `sub-01 ses-2`."""
        return self.data_folder.replace("/", " ")

    def matches(
        self, subject: str | None = None, session: str | None = None, task: str | None = None
    ) -> bool:
        """Whatever is None matches every visit. A `key` will do as the subject."""
        return (
            subject in (None, self.subject, self.key)
            and session in (None, self.session)
            and (task is None or bids_label(task).lower() == (self.task or "").lower())
        )


def list_visits(out: Path) -> list[VisitFolder]:
    """Every visit of a dataset that has a journal, in the order of their paths."""
    patterns = ("sub-*", "sub-*/task-*", "sub-*/ses-*", "sub-*/ses-*/task-*")
    found = sorted(path for pattern in patterns for path in (out / "sourcedata").glob(pattern))
    return [VisitFolder(path) for path in found if known_journals(path)]


def subject_folders(out: Path) -> dict[str, Path]:
    """The folders of the visits in a dataset, by each one's `key`."""
    return {visit.key: visit.path for visit in list_visits(out)}


def simulated_flags(out: Path) -> set[bool]:
    """Whether a dataset's visits are simulated: `{True}`, `{False}`, or empty if it has none.

    The two kinds never share a dataset, so the visits that can be read speak for the others.
    Raises if only unreadable ones are there.
    """
    flags, error = set(), None
    for visit in list_visits(out):
        for path in _with_copies(known_journals(visit.path)):
            try:
                if header := _header_of(path):
                    flags.add(header.simulated)
                    break
            except BadInput as unreadable:
                error = error or str(unreadable)
            except OSError as unreadable:
                error = error or f"{path} cannot be read ({unreadable.strerror}). Restore it."
    if error and not flags:
        raise BadInput(
            f"No journal tells whether {out} holds real or simulated data. {error}",
            "Until then, choose another --out.",
        )
    return flags


def first_header(folder: Path) -> Header | None:
    return _any_header(known_journals(folder))


def launches(folder: Path) -> set[tuple[str, float | None]]:
    """Those that have left a readable header there."""
    found = set()
    for path in known_journals(folder):
        with suppress(BadInput, OSError):
            if header := _any_header([path]):
                found.add(header.launch)
    return found


def _any_header(paths: Iterable[Path]) -> Header | None:
    return next(filter(None, map(_header_of, _with_copies(paths))), None)


def _with_copies(paths: Iterable[Path]) -> Iterable[Path]:
    return (one for path in paths for one in (path, essentials_of(path)) if one.exists())


def _header_of(path: Path) -> Header | None:
    with closing(read_journal(path)) as events:
        return header if isinstance(header := next(events, None), Header) else None


def next_journal(folder: Path) -> Path:
    last = max(map(_number, known_journals(folder)), default=0)
    return folder / f"journal-{last + 1:02d}.jsonl"


def _number(path: Path) -> int:
    return int(path.stem.removeprefix("journal-"))


class JournalFile:
    """Unbuffered, so that a killed process loses nothing that it had appended."""

    def __init__(self, path: Path, durable: bool = True) -> None:
        self.path, self._durable = path, durable
        self.pretend_full = False  # for a simulation: no space but the reserve
        self._reserve: IO[bytes] | None = None
        path.parent.mkdir(parents=True, exist_ok=True)
        # Held open, so that they stay in reach if their folder is removed.
        self._held: dict[str, IO[bytes]] = {}
        for earlier in journals(path.parent)[-_MOST_HELD:]:
            for name in (earlier, essentials_of(earlier)):
                with suppress(OSError):
                    self._held[name.name] = name.open("rb")
        self._file = path.open("xb+", buffering=0)
        self._essentials = essentials_of(path).open("ab+", buffering=0)
        self._identity = path.stat()
        sync_folder(path.parent)

    def append(self, data: bytes) -> int:
        """Returns how many bytes were taken, which on a filling disk may be fewer."""
        if self._reserve:
            self._require_space()
        return self._file.write(data)

    def sync(self) -> None:
        if self._durable:
            os.fsync(self._file.fileno())

    def append_essentials(self, data: bytes) -> int:
        """As `append`. Only events that the journal has synced belong here."""
        return self._essentials.write(data)

    def in_place(self) -> bool:
        """False once the file has been removed, moved or replaced, though writing still works."""
        try:
            return os.path.samestat(self.path.stat(), self._identity)
        except (FileNotFoundError, NotADirectoryError):
            return False

    def save_into(self, folder: Path) -> None:
        """Copy this journal and the earlier ones there, and go on in the copy.

        Raises `FileExistsError` if this journal's name is taken.
        """
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / self.path.name
        with ExitStack() as unless_copied:
            file = unless_copied.enter_context(_copy(self._file, path))
            essentials_of(path).unlink(missing_ok=True)  # ours, if the journal alone was removed
            essentials = unless_copied.enter_context(_copy(self._essentials, essentials_of(path)))
            for name, earlier in self._held.items():
                with suppress(FileExistsError):
                    _copy(earlier, folder / name).close()
            unless_copied.pop_all()
        self._file.close()
        self._essentials.close()
        self.path, self._file, self._essentials = path, file, essentials
        self._identity = path.stat()
        sync_folder(folder)

    def take_over(self) -> dict[str, int]:
        """Secure this launch's earlier journals, and return each source's last `seq` in them."""
        last: dict[str, int] = {}
        own = _header_of(self.path)
        for earlier in journals(self.path.parent)[-2::-1]:
            if own and (header := _header_of(earlier)) and header.launch != own.launch:
                break  # this launch's first journal is gone
            self.sync_earlier(earlier)
            first_of_launch = False
            for event in read_journal(earlier):
                first_of_launch |= isinstance(event, Header) and not event.continues
                last[event.source] = max(event.seq, last.get(event.source, 0))
            if first_of_launch:
                break
        return last

    def sync_earlier(self, path: Path) -> None:
        with suppress(OSError), path.open("ab") as file:  # Windows syncs only what it may write
            os.fsync(file.fileno())

    def keep_reserve(self) -> None:
        """Hold some of the disk, in a file that goes with this process however that ends."""
        if self._reserve is None:
            self._require_space()
            with ExitStack() as unless_filled:
                reserve = unless_filled.enter_context(tempfile.TemporaryFile(dir=self.path.parent))
                reserve.write(os.urandom(_RESERVE_BYTES))  # zeros might be compressed away
                reserve.flush()
                unless_filled.pop_all()
            self._reserve = reserve

    def spend_reserve(self) -> None:
        """Make room on a full disk for the record of how the run ended."""
        if self._reserve:
            self._reserve.close()
            self._reserve = None

    def close(self) -> None:
        self.spend_reserve()
        for file in (self._file, self._essentials, *self._held.values()):
            file.close()

    def _require_space(self) -> None:
        if self.pretend_full:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def _copy(source: IO[bytes], path: Path) -> FileIO:
    """The new file, on the disk and open at its end."""
    with path.open("xb") as file:
        source.seek(0)
        try:
            shutil.copyfileobj(source, file)
        finally:
            source.seek(0, os.SEEK_END)
        file.flush()
        os.fsync(file.fileno())
    return path.open("ab+", buffering=0)


def read_journal(path: Path, damaged: list[int] | None = None) -> Generator[Event, None, None]:
    """The header, then every whole event. The numbers of unreadable lines go into `damaged`.

    A launch that died before its header was whole has no events.
    """
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            # A header that has been zeroed is one more damaged line, if there is a copy of it.
            if number == 1 and not (b"\0" in line and _has_copy(path)):
                if header := _header(path, line.removeprefix(b"\xef\xbb\xbf")):
                    yield header
                continue
            try:
                event = decode(line)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                if damaged is not None and line.strip():
                    damaged.append(number)
                continue
            if isinstance(event, Event):
                yield event


def _has_copy(path: Path) -> bool:
    if (copy := essentials_of(path)) == path:
        return True
    return copy.exists() and any(isinstance(event, Header) for event in read_journal(copy))


def _header(path: Path, line: bytes) -> Header | None:
    try:
        check_format(msgspec.json.decode(line, type=dict).get("format"), FORMAT, path)
        return msgspec.json.decode(line, type=Header)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        if not line.endswith(b"\n"):
            return None
        raise BadInput(
            f"{path}, line 1: this is not a journal's header ({error}). "
            "Restore the file from a copy, or move it out of the folder."
        ) from None
