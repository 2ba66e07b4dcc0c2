"""The journal file that a launch appends to, kept safe from a full disk or a removed folder."""

import errno
import os
import shutil
import tempfile
from contextlib import ExitStack, suppress
from io import FileIO
from pathlib import Path
from typing import IO

from controller.bus.messages.lifecycle import Header
from controller.journal.files import essentials_of, header_of, journals, read_journal
from labfiles.saving import sync_folder

_RESERVE_BYTES = 1_000_000
_MOST_HELD = 64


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
        """Write the data, and return how many bytes were taken. A filling disk may take fewer."""
        if self._reserve:
            self._require_space()
        return self._file.write(data)

    def sync(self) -> None:
        if self._durable:
            os.fsync(self._file.fileno())

    def append_essentials(self, data: bytes) -> int:
        """Append to the second copy. Only events that the journal has synced belong there."""
        return self._essentials.write(data)

    def append_with_copy(self, data: bytes) -> None:
        """Write essential events whole to both files, for a caller that can wait for the disk."""
        for append in (self.append, self.append_essentials):
            left = data
            while left:
                left = left[append(left) :]
            self.sync()

    def in_place(self) -> bool:
        """Whether the file is still at its path. Writing works even if it was moved or removed."""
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
        own = header_of(self.path)
        for earlier in journals(self.path.parent)[-2::-1]:
            if own and (header := header_of(earlier)) and header.launch != own.launch:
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
