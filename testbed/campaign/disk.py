"""A disk that takes time, fills up, and loses in a power cut what was not synced."""

import errno
import os
import random
from pathlib import Path

from controller.journal.appending import JournalFile
from devices.clock import Clock, sleep
from devices.pumps.state import save_state

_SYNC_S = 0.004


class Disk:
    def __init__(self, clock: Clock, rng: random.Random) -> None:
        self.clock, self.rng = clock, rng
        self.slow_until = self.full_until = 0.0  # when full, even the reserve is of no use
        self.journals: list[Journal] = []

    def open_journal(self, path: Path) -> JournalFile:
        self.require_space(path)
        self.journals.append(journal := Journal(self, path))
        return journal

    def save_state(self, folder: Path, encoded: bytes, *, durable: bool) -> None:
        self.spin()
        self.require_space(folder)
        save_state(folder, encoded, durable=durable)

    def spin(self) -> None:
        sleep(self.clock, max(_SYNC_S, self.slow_until - self.clock.now()))

    def require_space(self, path: Path) -> None:
        if self.clock.now() < self.full_until:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))

    def cut_power(self, journals: "list[Journal]") -> None:
        """Each keeps any part of its unsynced end, perhaps followed by zeros."""
        for journal in journals:
            size = journal.path.stat().st_size
            os.truncate(journal.path, self.rng.randint(journal.synced_bytes, size))
            if self.rng.random() < 0.3:
                os.truncate(journal.path, size)


class Journal(JournalFile):
    def __init__(self, disk: Disk, path: Path) -> None:
        super().__init__(path, durable=False)
        self._disk, self._written_bytes = disk, 0
        self.syncs: list[tuple[float, int]] = []  # when how many bytes were safe

    @property
    def synced_bytes(self) -> int:
        return self.syncs[-1][1] if self.syncs else 0

    def append(self, data: bytes) -> int:
        if self._disk.clock.now() < self._disk.full_until and self._disk.rng.random() < 0.2:
            data = data[: self._disk.rng.randint(1, 40)]  # the last block still had some room
        else:
            self._disk.require_space(self.path)
        taken = super().append(data)
        self._written_bytes += taken
        return taken

    def sync(self) -> None:
        self._disk.spin()
        self.syncs.append((self._disk.clock.now(), self._written_bytes))

    def sync_earlier(self, path: Path) -> None:
        for journal in self._disk.journals:
            if journal.path == path:
                journal.sync()
