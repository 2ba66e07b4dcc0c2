"""A shared copy while it is being written."""

from dataclasses import dataclass, field
from pathlib import Path

from controller.study.sharing.free_text import FreeText


@dataclass
class Draft:
    folder: Path
    names: set[str] = field(default_factory=set)  # of its files, from its top
    free_text: FreeText = field(default_factory=FreeText)
    to_read: list[str] = field(default_factory=list)  # files that are the lab's text throughout
    left_out: set[str] = field(default_factory=set)  # the lab's files, columns and fields

    def new_file(self, name: str) -> Path:
        self.names.add(name)
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name: str, content: bytes) -> None:
        self.new_file(name).write_bytes(content)
