"""Replacing a file so that a crash leaves the old one or the new one, never half of either."""

import errno
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from labfiles.errors import Refused

# Windows cannot replace a file while any program reads it, as virus scanners briefly do.
_PAUSES_S = (0.005, 0.02, 0.05, 0.1, 0.2, 0.5) if sys.platform == "win32" else ()


def save(path: Path, content: str | bytes, *, durable: bool = False) -> None:
    """Write the whole file at once. With `durable`, return only when it is on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _replace(draft, path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from error
    if durable:
        sync_folder(path.parent)


def write_remedy(error: OSError) -> str:
    """What to do about a write that failed."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "Free some disk space."
    if error.errno == errno.EROFS:
        return "That disk is read-only: mount it for writing, or use another."
    if error.errno in (errno.EACCES, errno.EPERM):
        return "Close any program that has it open, and check its permissions: it may be read-only."
    return "Check its name, and that its disk is connected."


def unwritable(what: object, error: OSError) -> Refused:
    return Refused(f"{what} cannot be written ({error.strerror or error}).", write_remedy(error))


def _replace(draft: Path, path: Path) -> None:
    for pause_s in _PAUSES_S:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause_s)
    draft.replace(path)


def sync_folder(folder: Path) -> None:
    """Make a new name in the folder survive a power cut. Windows has no such call."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
