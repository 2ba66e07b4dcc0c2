"""Keeping the paths of the lab's computer out of files that get published."""

import re
from pathlib import PurePosixPath, PureWindowsPath

# A setting's value as JSON has it. A message may cut it short, and go on to say whose it is.
_QUOTED_PATH = re.compile(r'"(?:/|[A-Za-z]:[\\/]|\\\\)[^"]*?(?:"|(?= for sub-)|$)')


def holds_path(value: object) -> bool:
    """Whether a setting is, or contains, an absolute path of any operating system."""
    if isinstance(value, dict | list):
        return any(map(holds_path, value.values() if isinstance(value, dict) else value))
    kinds = (PurePosixPath, PureWindowsPath)
    return isinstance(value, str) and any(kind(value).is_absolute() for kind in kinds)


def without_paths(message: str) -> str:
    """The message without the absolute paths that it quotes."""
    return _QUOTED_PATH.sub("a local path", message)
