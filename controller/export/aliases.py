"""Neutral names for pictures and sounds that are only named after their files.

Nobody chose such a name as a label, and it may be a person's, as in `john_smith.png`.
"""

import functools
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from controller.bus.messages.visit import Columns
from controller.export.png import published
from controller.export.source import Source
from controller.export.tables.sidecars import COLUMNS
from controller.outputs.kinds import KINDS
from labfiles.aliases import read_aliases
from labfiles.errors import BadInput
from labfiles.grids import WORKBOOK, read_grids
from labfiles.layout import MEDIA
from labfiles.manifest import digest
from labfiles.text import decoded
from paradigms.builtin.preconditioning.design import VIEWS, Face
from paradigms.plan.files import LARGEST_MB, LISTING

_READS_A_FOLDER = re.compile(r"\b(read_pictures|read_sounds|[ir]?glob|iterdir|listdir|scandir)\b")
_OUR_WORDS = " ".join(
    [*COLUMNS, "fractal tone noise", *(w for k in KINDS for w in (k.step.noun, *k.outcomes))]
)


class Aliases:
    """One visit's aliases. `key` is the dataset's, with those that it lacked added."""

    def __init__(self, out: Path, source: Source) -> None:
        faces = any({"identities", "faces"} <= _settings_given(h.settings) for h in source.headers)
        stored = sorted((source.folder / MEDIA).glob("[!.]*.*"))
        self.key: dict[str, str] = {}
        self.has_new = False
        self.names: dict[str, str] = {}  # of the pictures and sounds
        self._identities: dict[str, str] = {}
        if faces:
            frontal = {p.stem.removesuffix("_000"): p for p in stored if p.stem.endswith("_000")}
            self._identities = self._extend_key(out, frontal, "face")
            self.names = {
                Face(identity, view).name: Face(alias, view).name
                for identity, alias in self._identities.items()
                for view in VIEWS
            }
        elif _READS_A_FOLDER.search(text := "\n".join(_typed_texts(source))):
            typed = _words(f"{text} {_OUR_WORDS}")
            files = {path.stem: path for path in stored if not _words(path.stem) <= typed}
            key = self._extend_key(out, files, "item")
            self.names = {name: key[name] for name in key if not _words(name) <= typed}
        either = "|".join(map(re.escape, sorted(self.names, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?<![^\W_])(?:{either})(?![^\W_])")
        self.text = functools.cache(self._text)

    def rows(self, rows: Sequence[Columns]) -> list[Columns]:
        """A plan may put a name into any cell or heading."""
        if not self.names:
            return list(rows)
        return [
            {
                self.text(heading): self._cell(heading, cell) if isinstance(cell, str) else cell
                for heading, cell in row.items()
            }
            for row in rows
        ]

    def _cell(self, heading: str, cell: str) -> str:
        # An identity alone may look like another word, such as `s1`, so it has just this column.
        return self.text(self._identities.get(cell, cell) if heading == "identity" else cell)

    def _text(self, text: str) -> str:
        return self._pattern.sub(lambda name: self.names[name[0]], text) if self.names else text

    def _extend_key(self, out: Path, files: Mapping[str, Path], kind: str) -> dict[str, str]:
        """An alias comes from the content, which is public anyway, so it cannot betray the name."""
        self.key = read_aliases(out)
        taken = set(self.key.values())
        for name, path in files.items():
            if name not in self.key:
                first = f"{kind}-{digest(published(path) or path.read_bytes())[:8]}"
                tried = (first + f"v{number}" * (number > 1) for number in count(1))
                self.key[name] = next(alias for alias in tried if alias not in taken)
                taken.add(self.key[name])
                self.has_new = True
        return self.key


def _settings_given(settings: Mapping[str, object] | None) -> set[str]:
    return {name for name, value in (settings or {}).items() if value}


def _words(text: str) -> set[str]:
    """The text's words.

    Short numbers are left out, so that `cs1` counts as typed in a plan that says `f"cs{n}"`.
    """
    return set(re.findall(r"[^\W\d_]+|\d{4,}", unicodedata.normalize("NFC", text).lower()))


def _typed_texts(source: Source) -> Iterator[str]:
    """All that the lab wrote for its own paradigm: code, settings, wording and lists."""
    own = [header for header in source.headers if header.code is not None]
    for header in own:
        yield header.code or ""
        yield json.dumps([header.settings, header.wording], ensure_ascii=False)
    for path in sorted({source.folder / name for header in own for name in header.inputs.values()}):
        with suppress(BadInput, OSError):  # export names a damaged copy
            if (content := path.read_bytes()).startswith(WORKBOOK):
                sheets = read_grids(path, LARGEST_MB, content)
                yield from (" ".join(cells) for sheet in sheets for _, cells in sheet.lines)
            elif not content.startswith(LISTING):
                yield decoded(content, path)
