"""One controller to a rig, to each of its pumps' ports and to a visit.

A note beside each lock of the rig says where `pavctl pump stop` can reach that controller.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from controller.rig.folder_lock import NOTE, RIG_LOCK, FolderLock, LockHolder, noted_holder
from devices.pumps.connection import Connection, pump_names, records_folder
from labfiles.errors import Refused
from labfiles.saving import save

_STOP_REQUEST = "stop-request.txt"


def visit_lock(folder: Path) -> FolderLock:
    """A visit's lock. It waits a moment, so that a look by `pavctl status` turns nobody away."""
    cause = f"Another pavctl has the visit in {folder} open."
    return FolderLock(folder, ".visit.lock", cause, wait_s=0.5)


class RigLock:
    """The lock of a state folder, and those of the real ports of `lines`."""

    def __init__(self, folder: Path, lines: Mapping[str, Connection] | None = None) -> None:
        self._locks: dict[Path, FolderLock] = {}
        self.lines: dict[str, str | None] = {}
        self._add(folder, f"Another pavctl is using {folder}.")
        self._add_ports(lines or {})

    def cover(self, lines: Mapping[str, Connection]) -> None:
        """Take the locks of these lines' ports too. If one is refused, nothing changes."""
        before = dict(self._locks), self.lines
        self._add_ports(lines)
        try:
            self.take()
        except (Refused, OSError):
            self._locks, self.lines = before
            raise

    def take(self) -> None:
        """All of the locks, or no new one."""
        wanted = [lock for lock in self._locks.values() if not lock.held]
        try:
            for lock in wanted:
                _take(lock)
        except (Refused, OSError):
            for lock in wanted:
                lock.leave()
            raise

    def take_for_stop(self, reason: str) -> list[LockHolder]:
        """Take those that are free, and return who has the others.

        A controller that cannot be reached yet is left a request. It publishes its address and
        then looks for a request, so it misses none.
        """
        holders = []
        for lock in self._locks.values():
            try:
                _take(lock)
            except Refused:
                if not noted_holder(lock.folder):
                    with suppress(OSError):
                        save(lock.folder / _STOP_REQUEST, reason)
                if (holder := noted_holder(lock.folder)) and holder not in holders:
                    holders.append(holder)
            except OSError:
                pass  # a folder that cannot be written must not keep the pumps running
        return holders

    def advertise(self, holder: LockHolder) -> None:
        for folder in (folder for folder, lock in self._locks.items() if lock.held):
            with suppress(OSError):  # without it, `pump stop` says that it cannot reach the pumps
                (folder / NOTE).unlink(missing_ok=True)  # a stale pid may become another program's
                save(folder / NOTE, msgspec.json.encode(holder))

    def holder(self) -> LockHolder | None:
        """Who has the rig. Only to be believed while `take` is refused."""
        return next(filter(None, map(noted_holder, self._locks)), None)

    def take_stop_request(self) -> str | None:
        reason = None
        for folder in self._locks:
            with suppress(OSError):
                reason = (folder / _STOP_REQUEST).read_text("utf-8")
                (folder / _STOP_REQUEST).unlink()
        return reason

    def leave(self) -> None:
        for lock in self._locks.values():
            if lock.held:
                with suppress(OSError):
                    (lock.folder / NOTE).unlink(missing_ok=True)
                lock.leave()

    def _add_ports(self, lines: Mapping[str, Connection]) -> None:
        names = pump_names(lines)
        self.lines = {line: names.get(line) for line in lines}
        for line, pump in names.items():
            cause = f"Another pavctl is using the pumps on {lines[line].port}."
            self._add((records_folder() / pump).parent, cause)

    def _add(self, folder: Path, cause: str) -> None:
        self._locks.setdefault(folder, FolderLock(folder, RIG_LOCK, cause))


def _take(lock: FolderLock) -> None:
    if not lock.held:
        lock.take()
        (lock.folder / NOTE).unlink(missing_ok=True)
