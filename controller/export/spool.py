"""A visit's files while they wait to be written, so that a long visit does not fill the memory."""

import weakref
from collections.abc import Iterator, Mapping, MutableMapping
from io import SEEK_END
from tempfile import SpooledTemporaryFile
from typing import Self

_MOST_IN_MEMORY = 32_000_000


class Spool(MutableMapping[str, bytes]):
    """Contents by name. Past a limit, they all move to a temporary file that has no name."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115
        self._places: dict[str, tuple[int, int]] = {}  # start and length
        weakref.finalize(self, self._file.close)

    def __setitem__(self, name: str, content: bytes) -> None:
        self._places[name] = self._file.seek(0, SEEK_END), self._file.write(content)

    def __getitem__(self, name: str) -> bytes:
        start, length = self._places[name]
        self._file.seek(start)
        return self._file.read(length)

    def __delitem__(self, name: str) -> None:
        del self._places[name]

    def __ior__(self, files: Mapping[str, bytes]) -> Self:
        self.update(files)
        return self

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)
