"""The dataset's key from the names of a lab's files to the neutral names that are published."""

import zlib
from collections.abc import Mapping
from pathlib import Path

from labfiles.layout import ALIASES
from labfiles.saving import save


def read_aliases(root: Path) -> dict[str, str]:
    """Each alias by its name. A damaged row is left out, and the next export makes it again."""
    if not (path := root / ALIASES).is_file():
        return {}
    rows = (line.split("\t") for line in path.read_text("utf-8", "replace").splitlines())
    return {row[0]: row[1] for row in rows if len(row) == 3 and row[2] == _check(row[0], row[1])}


def save_aliases(root: Path, aliases: Mapping[str, str]) -> None:
    rows = (f"{name}\t{alias}\t{_check(name, alias)}\n" for name, alias in sorted(aliases.items()))
    save(root / ALIASES, "name\tpublished_as\tcrc32\n" + "".join(rows), durable=True)


def _check(name: str, alias: str) -> str:
    return f"{zlib.crc32(f'{name} {alias}'.encode()):08x}"
