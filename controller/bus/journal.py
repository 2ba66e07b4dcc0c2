"""The journal files: one per launch, one event per line, never rewritten."""

import os
import re
from collections.abc import Generator
from pathlib import Path

import msgspec

from controller.bus.codec import decode
from controller.bus.messages.base import Event
from controller.bus.messages.lifecycle import Header
from labfiles.errors import BadInput
from labfiles.saving import sync_folder
from labfiles.settings import check_format

FORMAT = 1


def journals(folder: Path) -> list[Path]:
    """The folder's journals, oldest first."""
    named = (path for path in folder.glob("*") if re.fullmatch(r"journal-\d+\.jsonl", path.name))
    return sorted(named, key=_number)


def next_journal(folder: Path) -> Path:
    return folder / f"journal-{max(map(_number, journals(folder)), default=0) + 1:02d}.jsonl"


def _number(path: Path) -> int:
    return int(path.stem.removeprefix("journal-"))


class JournalFile:
    """Unbuffered, so that a killed process loses nothing that it had appended."""

    def __init__(self, path: Path, durable: bool = True) -> None:
        self._durable = durable
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("xb", buffering=0)
        sync_folder(path.parent)

    def append(self, data: bytes) -> int:
        """Returns how many bytes were taken, which on a filling disk may be fewer."""
        return self._file.write(data)

    def sync(self) -> None:
        if self._durable:
            os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()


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
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if not line.endswith(b"\n"):
            return None
        raise BadInput(
            f"{path}, line 1: this is not a journal's header ({error}). "
            "Restore the file from a copy, or move it out of the folder."
        ) from None
