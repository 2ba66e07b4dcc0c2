"""Keeping the paths of the lab's computer out of files that get published."""

import re
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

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


def with_public_images(results: Any, root: Path) -> Any:
    """An analysis's results, with no local path in any of their lists of `images`."""
    if not isinstance(results, dict):
        return results
    return {
        key: [_public_path(str(one), root) for one in value]
        if key == "images" and isinstance(value, list)
        else with_public_images(value, root)
        for key, value in results.items()
    }


def _public_path(path: str, root: Path) -> str:
    """A path from the dataset's top. A file outside it keeps only a name in the form of BIDS."""
    if (whole := Path(path).absolute()).is_relative_to(root.absolute()):
        return whole.relative_to(root.absolute()).as_posix()
    name = PureWindowsPath(path).name  # which takes either slash
    return name if name.startswith("sub-") else "a local path"
