"""One controller to a rig, and a note of where `pavctl pump stop` can reach it."""

from contextlib import suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from labfiles.errors import Refused
from labfiles.saving import save


class LockHolder(msgspec.Struct):
    pumps: str
    session: str
    pumps_pid: int | None  # None in virtual time, and once that process has ended
    ports: dict[str, str] = {}  # where the emulated ones are served


class RigLock:
    def __init__(self, folder: Path) -> None:
        self._folder, self._note = folder, folder / "controller.json"
        self._stop_request = folder / "stop-request.txt"
        self._lock = FileLock(folder / "controller.lock", thread_local=False)

    def take(self) -> None:
        if self._lock.is_locked:
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise Refused(
                f"Another pavctl is using {self._folder}. Let it finish, or close it."
            ) from None
        self._note.unlink(missing_ok=True)

    def advertise(self, holder: LockHolder) -> None:
        with suppress(OSError):  # without it, `pump stop` says that it cannot reach the pumps
            self._note.unlink(missing_ok=True)  # a stale pid may become another program's
            save(self._note, msgspec.json.encode(holder))

    def holder(self) -> LockHolder | None:
        """Who has the rig. Only to be believed while `take` is refused."""
        try:
            return msgspec.json.decode(self._note.read_bytes(), type=LockHolder)
        except (OSError, msgspec.DecodeError):
            return None

    def request_stop(self, reason: str) -> None:
        """Leave STOP for a controller that is still starting, and cannot be reached yet."""
        with suppress(OSError):
            save(self._stop_request, reason)

    def take_stop_request(self) -> str | None:
        with suppress(OSError):
            reason = self._stop_request.read_text("utf-8")
            self._stop_request.unlink()
            return reason
        return None

    def leave(self) -> None:
        if self._lock.is_locked:
            with suppress(OSError):
                self._note.unlink(missing_ok=True)
            self._lock.release()
