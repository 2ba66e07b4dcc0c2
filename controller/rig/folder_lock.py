"""A folder's lock, and the note on who has it. `pavctl pump stop` loads this before all else."""

from contextlib import suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from labfiles.errors import Refused

RIG_LOCK, NOTE = "controller.lock", "controller.json"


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
        self._inode: int | None = None  # of the file when it was taken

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
        if self._inode != self._inode_now():  # a removed or replaced file keeps nobody out
            self.leave()
        if not self.held:
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire(timeout=self._wait_s)
            except Timeout:
                raise Refused(self._cause, "Let it finish, or close it.") from None
            self._inode = self._inode_now()

    def leave(self) -> None:
        with suppress(OSError):  # its folder may be gone
            self._lock.release()

    def _inode_now(self) -> int | None:
        path = Path(self._lock.lock_file)
        return path.stat().st_ino if path.exists() else None


def noted_holder(folder: Path) -> LockHolder | None:
    try:
        return msgspec.json.decode((folder / NOTE).read_bytes(), type=LockHolder)
    except (OSError, msgspec.DecodeError):
        return None


def state_folder(rig_file: Path) -> Path:
    """Where the rig's mouthpiece, alarms, ledger and calibrations are kept: beside its file."""
    return rig_file.resolve().with_suffix(".state")
