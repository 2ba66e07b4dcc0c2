"""Editing a participants table that the lab keeps. A cell that is not set keeps its bytes."""

import re
from dataclasses import dataclass
from pathlib import Path

from labfiles.errors import BadInput
from labfiles.saving import save
from labfiles.text import encoding_of, read_bytes

ID = "participant_id"
# A spreadsheet puts quotes around a cell that holds a tab or several lines.
_CELL = re.compile(r'((?:"(?:[^"]|"")*"(?=[\t\r\n]|\Z))|[^\t\r\n]*)(\t|\r\n|\r|\n|\Z)')
_BOM = b"\xef\xbb\xbf"


@dataclass
class _Line:
    cells: list[str]
    ending: str = ""


def _plain(cell: str) -> str:
    text = cell.strip('" ')
    return "" if text == "n/a" else text


class LabTable:
    def __init__(self, path: Path) -> None:
        self.path, self._before = path, read_bytes(path)
        content = self._before.removeprefix(_BOM)
        self._encoding = "cp1252" if encoding_of(content) == "cp1252" else "utf-8"
        text = content.decode(self._encoding, "surrogateescape")
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._lines = [_Line([])]
        for cell, ending in _CELL.findall(text):
            self._lines[-1].cells.append(cell)
            if not ending:
                break
            if ending != "\t":
                self._lines[-1].ending = ending
                self._lines.append(_Line([]))
        if "\0" in text or ID not in self.columns:
            raise BadInput(
                f"{path} is left as it is, since it is not a BIDS table: UTF-8, with tabs, and "
                f"{ID} in its first row.",
                "Mend it, and run `pavctl export` again.",
            )
        self._rows: dict[str, list[_Line]] = {}
        for line in self._lines[1:]:
            self._rows.setdefault(self._cell(line, ID), []).append(line)
        self._rows.pop("", None)

    @property
    def columns(self) -> list[str]:
        return [name.strip('" ') for name in self._lines[0].cells]

    @property
    def participants(self) -> list[str]:
        return list(self._rows)

    def get(self, participant: str, column: str) -> str:
        """A cell's text. Empty for `n/a`, and where there is no such row or column."""
        rows = self._rows.get(participant)
        return self._cell(rows[0], column) if rows and column in self.columns else ""

    def set(self, participant: str, column: str, text: str) -> None:
        place = self.columns.index(column)
        for line in self._rows[participant]:
            if self._cell(line, column) != text:
                line.cells += ["n/a"] * (len(self.columns) - len(line.cells))
                line.cells[place] = text or "n/a"

    def as_saved(self, text: str) -> str:
        """The text with `?` for each letter that the table's encoding lacks."""
        return text.encode(self._encoding, "replace").decode(self._encoding)

    def add_row(self, participant: str) -> None:
        if participant not in self._rows:
            if self._lines[-1].cells == [""]:
                self._lines.pop()
            self._lines[-1].ending = self._lines[-1].ending or self._newline
            cells = [participant if name == ID else "n/a" for name in self.columns]
            self._rows[participant] = [_Line(cells, self._newline)]
            self._lines += self._rows[participant]

    def add_column(self, name: str) -> None:
        if name not in self.columns:
            width = max(len(line.cells) for line in self._lines)
            for line in (line for line in self._lines if line.cells != [""]):
                heading = line is self._lines[0]
                line.cells += ["" if heading else "n/a"] * (width - len(line.cells))
                line.cells.append(name if heading else "n/a")

    def save(self) -> None:
        """Write the table, if it has changed."""
        text = "".join("\t".join(line.cells) + line.ending for line in self._lines)
        errors = "replace" if self._encoding == "cp1252" else "surrogateescape"
        content = _BOM * self._before.startswith(_BOM) + text.encode(self._encoding, errors)
        if content == self._before:
            return
        if self.path.is_symlink():  # such as git-annex's, into a store that must not change
            raise BadInput(
                f"{self.path} is left as it is, since it is a link to another file.",
                "Unlock it (git annex unlock), and run `pavctl export` again.",
            )
        # In place, so that the lab's file keeps its owner and permissions; the copy is for a crash.
        save(copy := self.path.with_name(f".{self.path.name}.before"), self._before, durable=True)
        try:
            file = self.path.open("r+b")
        except OSError:
            copy.unlink()
            raise
        with file:
            file.write(content)
            file.truncate()
        copy.unlink()

    def _cell(self, line: _Line, column: str) -> str:
        place = self.columns.index(column)
        return _plain(line.cells[place]) if place < len(line.cells) else ""
