"""One controller to a rig, to each of its pumps' ports and to a visit.

A note beside each lock of the rig says where `pavctl pump stop` can reach that controller.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from devices.pumps.line import Line
from devices.pumps.records import pump_names, records_folder
from labfiles.errors import Refused
from labfiles.saving import save

_NOTE, _STOP_REQUEST = "controller.json", "stop-request.txt"


class LockHolder(msgspec.Struct):
    pumps: str
    session: str
    pumps_pid: int | None  # None in virtual time, and once that process has ended
    ports: dict[str, str] = {}  # where the emulated ones are served
    lines: dict[str, str | None] = {}  # all of its lines, the real ones with their pumps' names


class FolderLock:
    """Held by one process at a time, and freed however that process ends."""

    def __init__(self, folder: Path, file_name: str, cause: str, wait_s: float = 0) -> None:
        self.folder, self._cause, self._wait_s = folder, cause, wait_s
        self._lock = FileLock(folder / file_name, thread_local=False)

    @property
    def held(self) -> bool:
        return self._lock.is_locked

    @property
    def taken(self) -> bool:
        """Whether anybody holds it. To find out, it is taken for an instant."""
        if not Path(self._lock.lock_file).exists():
            return False
        try:
            with self._lock.acquire(timeout=0):
                return False
        except Timeout:
            return True
        except OSError:  # a dataset that we may only read
            return False

    def take(self) -> None:
        if not self.held:
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire(timeout=self._wait_s)
            except Timeout:
                raise Refused(self._cause, "Let it finish, or close it.") from None

    def leave(self) -> None:
        with suppress(OSError):  # its folder may be gone
            self._lock.release()


def visit_lock(folder: Path) -> FolderLock:
    """It waits a moment, so that `pavctl status` cannot turn a visit away by looking at it."""
    cause = f"Another pavctl has the visit in {folder} open."
    return FolderLock(folder, ".visit.lock", cause, wait_s=0.5)


class RigLock:
    """The lock of a state folder, and those of the real ports of `lines`."""

    def __init__(self, folder: Path, lines: Mapping[str, Line] | None = None) -> None:
        self._locks: dict[Path, FolderLock] = {}
        self.lines: dict[str, str | None] = {}
        self._add(folder, f"Another pavctl is using {folder}.")
        self.cover(lines or {})

    def cover(self, lines: Mapping[str, Line]) -> None:
        """Have the next `take` lock these lines' ports too."""
        names = pump_names(lines)
        self.lines = {line: names.get(line) for line in lines}
        for line, pump in names.items():
            cause = f"Another pavctl is using the pumps on {lines[line].port}."
            self._add((records_folder() / pump).parent, cause)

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
                if not _holder(lock.folder):
                    _request_stop(lock.folder, reason)
                if (holder := _holder(lock.folder)) and holder not in holders:
                    holders.append(holder)
            except OSError:
                pass  # a folder that cannot be written must not keep the pumps running
        return holders

    def advertise(self, holder: LockHolder) -> None:
        for folder in (folder for folder, lock in self._locks.items() if lock.held):
            with suppress(OSError):  # without it, `pump stop` says that it cannot reach the pumps
                (folder / _NOTE).unlink(missing_ok=True)  # a stale pid may become another program's
                save(folder / _NOTE, msgspec.json.encode(holder))

    def holder(self) -> LockHolder | None:
        """Who has the rig. Only to be believed while `take` is refused."""
        return next(filter(None, map(_holder, self._locks)), None)

    def request_stop(self, reason: str) -> None:
        """Leave STOP for a controller that is still starting, and cannot be reached yet."""
        for folder in self._locks:
            _request_stop(folder, reason)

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
                    (lock.folder / _NOTE).unlink(missing_ok=True)
                lock.leave()

    def _add(self, folder: Path, cause: str) -> None:
        self._locks.setdefault(folder, FolderLock(folder, "controller.lock", cause))


def _take(lock: FolderLock) -> None:
    if not lock.held:
        lock.take()
        (lock.folder / _NOTE).unlink(missing_ok=True)


def _holder(folder: Path) -> LockHolder | None:
    try:
        return msgspec.json.decode((folder / _NOTE).read_bytes(), type=LockHolder)
    except (OSError, msgspec.DecodeError):
        return None


def _request_stop(folder: Path, reason: str) -> None:
    with suppress(OSError):
        save(folder / _STOP_REQUEST, reason)
