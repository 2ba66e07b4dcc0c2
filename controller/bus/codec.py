"""Messages as JSON: the same bytes on the bus and in the journal."""

import functools
import importlib
import operator
import pkgutil
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from controller.bus import messages
from controller.bus.messages.base import Event, Message


def _descendants(kind: type[Message]) -> Iterator[type[Message]]:
    for child in kind.__subclasses__():
        if child.__struct_config__.tag != child.__name__:
            yield child
        yield from _descendants(child)


for _module in pkgutil.iter_modules(messages.__path__):
    importlib.import_module(f"{messages.__name__}.{_module.name}")

KINDS = {str(kind.__struct_config__.tag): kind for kind in _descendants(Message)}
EVENTS = {tag: kind for tag, kind in KINDS.items() if issubclass(kind, Event)}


def _plain(value: Any) -> object:
    """A plan may put a NumPy scalar in a column, or a kind of text, such as a trial list's "no"."""
    return str(value) if isinstance(value, str) else value.item()


encode = msgspec.json.Encoder(enc_hook=_plain).encode
decode: Callable[[bytes], Message] = msgspec.json.Decoder(
    functools.reduce(operator.or_, KINDS.values())
).decode
