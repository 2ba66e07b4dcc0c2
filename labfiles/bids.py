"""BIDS file names, and the sidecars that apply to a file."""

import json
import math
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from labfiles.errors import BadInput
from labfiles.text import read_bytes


def _stem(path: Path) -> str:
    return path.name.partition(".")[0]


def entities(path: Path) -> dict[str, str]:
    """The key-value pairs of a file name, such as {"sub": "01", "run": "2"}."""
    pairs = (part.partition("-") for part in _stem(path).split("_"))
    return {key: value for key, dash, value in pairs if dash}


def suffix(path: Path) -> str:
    return _stem(path).rpartition("_")[2]


def run_number(path: Path) -> int | None:
    run = entities(path).get("run", "")
    return int(run) if run.isdecimal() else None


def run_or_first(run: int | None) -> int:
    return 1 if run is None else run


def is_unfinished(path: Path) -> bool:
    return re.search(r"attempt\d+$", entities(path).get("acq", "")) is not None


def names_scan_of(table: Path, other: Path) -> bool:
    """Whether `other` has all of the table's entities and its run, in which 01 is 1."""
    own, others = (
        {**entities(one), "run": run_or_first(run_number(one))} for one in (table, other)
    )
    return own.items() <= others.items()


def by_run(
    paths: Iterable[Path],
    remedy: str = "Move one of them away.",
    run_of: Callable[[Path], int | None] = run_number,
) -> dict[int, Path]:
    """One file per run, in order. A name without a run is run 1."""
    found: dict[int, Path] = {}
    for path in paths:
        run = run_or_first(run_of(path))
        if run in found:
            raise BadInput(f"{found[run]} and {path} both hold run {run}.", remedy)
        found[run] = path
    return dict(sorted(found.items()))


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_bytes(path))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not valid JSON ({error}).", "Mend it in an editor.") from None
    if not isinstance(content, dict):
        raise BadInput(f"{path} must hold one JSON object, in braces.", "Is it the right file?")
    return content


def sidecar(path: Path, root: Path) -> dict[str, Any]:
    """The file's metadata by BIDS inheritance: what is nearer and more specific wins."""
    folders = [folder for folder in reversed(path.parents) if folder.is_relative_to(root)]
    own, kind = entities(path).items(), suffix(path)
    merged: dict[str, Any] = {}
    for folder in folders or [path.parent]:
        alike = [found for found in folder.glob("*.json") if suffix(found) == kind]
        for found in sorted(alike, key=lambda name: len(entities(name))):
            if entities(found).items() <= own:
                merged |= read_json(found)
    return merged


def number(metadata: dict[str, Any], key: str, path: Path) -> float | None:
    """A sidecar's numeric field, or None where it has none."""
    value = metadata.get(key)
    if value is None:
        return None
    if type(value) not in (int, float) or not math.isfinite(value):
        raise BadInput(f"The sidecar of {path} has {key} = {value!r}.", "Write a plain number.")
    return float(value)
