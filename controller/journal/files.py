"""Finds and reads the journal files: one per launch, one event per line, never rewritten.

Beside each lies a second copy of its essential events, against which damage is found.
"""

import re
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from controller.bus.codec import decode
from controller.bus.messages.base import Event
from controller.bus.messages.lifecycle import Header
from controller.journal.checksums import verify
from labfiles.errors import BadInput
from labfiles.settings import check_format

FORMAT = 3
_CHECKSUMS_FROM = 3  # the first format in which every line has one
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


def journals(folder: Path) -> list[Path]:
    """The folder's journals, oldest first."""
    named = (path for path in folder.glob("*") if re.fullmatch(r"journal-\d+\.jsonl", path.name))
    return sorted(named, key=_number)


def essentials_of(journal: Path) -> Path:
    return journal.with_name(journal.name.replace("journal", "essentials"))


def known_journals(folder: Path) -> list[Path]:
    """The folder's journals, including those that are gone and have left their essentials."""
    names = (path.name.replace("essentials", "journal") for path in folder.glob("*"))
    return sorted(
        {folder / n for n in names if re.fullmatch(r"journal-\d+\.jsonl", n)}, key=_number
    )


def first_header(folder: Path) -> Header | None:
    return any_header(known_journals(folder))


def launches(folder: Path) -> set[tuple[str, float | None]]:
    """The launches that have left a readable header there."""
    found = set()
    for path in known_journals(folder):
        with suppress(BadInput, OSError):
            if header := any_header([path]):
                found.add(header.launch)
    return found


def any_header(paths: Iterable[Path]) -> Header | None:
    return next(filter(None, map(header_of, with_copies(paths))), None)


def with_copies(paths: Iterable[Path]) -> Iterable[Path]:
    return (one for path in paths for one in (path, essentials_of(path)) if one.exists())


def header_of(path: Path) -> Header | None:
    with closing(read_journal(path)) as events:
        return header if isinstance(header := next(events, None), Header) else None


def next_journal(folder: Path) -> Path:
    last = max(map(_number, known_journals(folder)), default=0)
    return folder / f"journal-{last + 1:02d}.jsonl"


def _number(path: Path) -> int:
    return int(path.stem.removeprefix("journal-"))


def read_journal(path: Path, damaged: list[int] | None = None) -> Generator[Event, None, None]:
    """The header, then every whole event. The numbers of the other lines go into `damaged`.

    A launch that died before its header was whole has no events.
    """
    with path.open("rb") as file:
        first = file.readline().removeprefix(b"\xef\xbb\xbf")
        if header := _header(path, first):
            yield header
        elif first and damaged is not None:
            damaged.append(1)
        checksums = header is not None and header.format >= _CHECKSUMS_FROM
        for number, line in enumerate(file, 2):
            fits = verify(line)
            checksums = checksums or fits is True
            try:
                event = decode(line) if fits or (fits is None and not checksums) else None
            except _UNREADABLE:
                event = None
            if isinstance(event, Event):
                yield event
            elif damaged is not None and line.strip():
                damaged.append(number)


def _header(path: Path, line: bytes) -> Header | None:
    """A journal's header. None if it is torn off, or damaged while the other file can stand in."""
    fits, problem = verify(line), "it does not fit its checksum"
    try:
        if fits is not False:
            check_format(msgspec.json.decode(line, type=dict).get("format"), FORMAT, path)
            header = msgspec.json.decode(line, type=Header)
            if fits or header.format < _CHECKSUMS_FROM:
                return header
    except _UNREADABLE as error:
        problem = str(error)
    copy = essentials_of(path)
    if not line.endswith(b"\n") or copy == path or (copy.exists() and header_of(copy)):
        return None
    raise BadInput(
        f"{path}, line 1: this is not a journal's header ({problem}). "
        "Restore the file from a copy, or move it out of the folder."
    )
