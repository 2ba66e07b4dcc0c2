"""The text in a shared copy that somebody typed or named, and that only a person can judge."""

import re
from collections.abc import Iterator, Mapping

from labfiles.layout import MISSING
from paradigms.plan.steps import STATUS_COLUMNS

_NUMBER = re.compile(r"[-+]?\d{1,6}(\.\d*)?([eE][-+]?\d+)?")  # more digits may be a date or an ID
_OURS = (*STATUS_COLUMNS, "scale_path")  # columns that nobody typed


class FreeText:
    def __init__(self) -> None:
        self._found: dict[str, set[str]] = {}

    @property
    def by_place(self) -> dict[str, list[str]]:
        return {place: sorted(texts) for place, texts in sorted(self._found.items())}

    def add(self, place: str, value: object) -> None:
        """Each text in a value of JSON, however deep."""
        for text in _texts(value):
            if text not in ("", MISSING) and not _NUMBER.fullmatch(text):
                self._found.setdefault(place, set()).add(text)

    def add_fields(self, of: str, fields: Mapping[str, object]) -> None:
        for key, value in fields.items():
            self.add(f"{of} {key}", value)

    def add_table(self, content: bytes, of: str = "column") -> None:
        headings, *rows = (line.split("\t") for line in content.decode().split("\n"))
        self.add("headings of tables", headings)
        for row in rows:
            for heading, cell in zip(headings, row, strict=False):
                if heading not in _OURS:
                    self.add(f"{of} {heading}", cell)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for one in value.values() if isinstance(value, dict) else value:
            yield from _texts(one)
