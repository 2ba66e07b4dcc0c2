"""Keeping a paradigm's columns apart from pavctl's own, where they have the same name."""

from collections.abc import Collection, Iterable

from controller.bus.messages.visit import Columns

PREFIX = "paradigm_"


def set_apart(rows: Iterable[Columns], ours: Collection[str]) -> list[Columns]:
    """A paradigm's rows, with a prefix on each name that one of our columns has."""
    rows = list(rows)
    taken = {name for row in rows for name in row}
    renamed = {}
    for name in taken.intersection(ours):
        renamed[name] = PREFIX + name
        while renamed[name] in taken:
            renamed[name] = PREFIX + renamed[name]
    return [{renamed.get(name, name): cell for name, cell in row.items()} for row in rows]


def current_name(name: str, columns: Collection[str]) -> str:
    """What a paradigm's column is called in a table with these columns."""
    return PREFIX + name if PREFIX + name in columns else name
