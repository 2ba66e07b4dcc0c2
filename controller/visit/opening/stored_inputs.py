"""The visit's copies of the files that its plan reads, such as trial lists."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from controller.bus.messages.findings import Check
from controller.journal.history import History
from labfiles.errors import BadInput
from labfiles.text import read_bytes
from paradigms.plan.files import PlanFiles

FOLDER = "inputs"


def copy_name(path: str, content: bytes) -> str:
    """The path of a file's copy in the visit's folder. A digest in it shows damage."""
    name = re.sub(r"[^\w.-]", "_", PurePosixPath(path).name)[-80:]
    return f"{FOLDER}/{hashlib.sha256(content).hexdigest()[:16]}-{name or 'folder'}"


def copies(contents: Mapping[str, bytes]) -> dict[str, str]:
    return {path: copy_name(path, content) for path, content in contents.items()}


def stored_inputs(folder: Path, history: History) -> dict[str, bytes]:
    """The visit's copies of files, by the path that the plan reads. Empty until it has begun."""
    contents = {}
    for path, name in (history.headers[-1].inputs if history.attempts else {}).items():
        contents[path] = read_bytes(folder / name) if (folder / name).is_file() else b""
        if copy_name(path, contents[path]) != name:
            raise BadInput(
                f"The visit's copy of {path} is missing or damaged.",
                f"Copy that file, as it was when the visit began, to {folder / name}.",
            )
    return contents


def changed_inputs(files: PlanFiles) -> list[Check]:
    fix = "The visit goes on with its own copy."
    return [
        Check("protocol", "warn", f"{path} has changed since the visit began.", fix)
        for path in files.changed()
    ]
