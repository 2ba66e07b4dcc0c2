"""The journal files: one per launch, one event per line, never rewritten."""

import errno
import os
import re
import tempfile
from collections.abc import Generator
from contextlib import ExitStack, closing, suppress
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


def journals(folder: Path) -> list[Path]:
    """The folder's journals, oldest first."""
    named = (path for path in folder.glob("*") if re.fullmatch(r"journal-\d+\.jsonl", path.name))
    return sorted(named, key=_number)


def subject_folders(out: Path) -> dict[str, Path]:
    """The folders of the visits in a dataset, by subject ID."""
    found = sorted((out / "sourcedata").glob("sub-*"))
    return {folder.name.removeprefix("sub-"): folder for folder in found if journals(folder)}


def first_header(folder: Path) -> Header | None:
    for path in journals(folder):
        with closing(read_journal(path)) as events:
            if isinstance(header := next(events, None), Header):
                return header
    return None


def next_journal(folder: Path) -> Path:
    return folder / f"journal-{max(map(_number, journals(folder)), default=0) + 1:02d}.jsonl"


def _number(path: Path) -> int:
    return int(path.stem.removeprefix("journal-"))


class JournalFile:
    """Unbuffered, so that a killed process loses nothing that it had appended."""

    def __init__(self, path: Path, durable: bool = True) -> None:
        self.path, self._durable = path, durable
        self.pretend_full = False  # for a simulation: no space but the reserve
        self._reserve: IO[bytes] | None = None
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("xb", buffering=0)
        sync_folder(path.parent)

    def append(self, data: bytes) -> int:
        """Returns how many bytes were taken, which on a filling disk may be fewer."""
        if self._reserve:
            self._require_space()
        return self._file.write(data)

    def sync(self) -> None:
        if self._durable:
            os.fsync(self._file.fileno())

    def take_over(self) -> dict[str, int]:
        """Secure this launch's earlier journals, and return each source's last `seq` in them."""
        last: dict[str, int] = {}
        for earlier in journals(self.path.parent)[-2::-1]:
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
        self._file.close()

    def _require_space(self) -> None:
        if self.pretend_full:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def read_journal(path: Path, damaged: list[int] | None = None) -> Generator[Event, None, None]:
    """The header, then every whole event. The numbers of unreadable lines go into `damaged`.

    A launch that died before its header was whole has no events.
    """
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if number == 1:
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
