"""The interface of every trigger and button box."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

ESCAPE = "\x1b"


class Stroke(NamedTuple):
    t: float
    key: str
    device: str = ""  # a keyboard's name
    up: bool = False  # the key was released


class Box(Protocol):
    def strokes(self) -> Iterator[Stroke]:
        """Each key as it goes down, and if asked up, until the box fails or is closed."""

    def close(self) -> None: ...
