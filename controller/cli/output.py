"""What all commands share when they print."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, TypeVar

import msgspec
import typer
from rich import box
from rich.console import Console
from rich.table import Table

T = TypeVar("T")
JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]

# Markup is off so that typed text, such as a note or a path, is never taken for a style.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)
# One for each thread that prints. It returns once that thread has printed all that it was given.
backlogs: list[Callable[[], None]] = []


def print_json(result: object) -> None:
    """Print the result as JSON. NaN becomes null, and paths and NumPy values plain ones."""
    encoded = msgspec.json.encode(
        result, enc_hook=lambda value: value.tolist() if hasattr(value, "tolist") else str(value)
    )
    print(json.dumps(json.loads(encoded), indent=2))  # in ASCII, whatever the terminal takes


def counted(items: Sequence[T], name: Callable[[T], str]) -> Iterator[T]:
    """The items, each announced as its turn comes if there are several."""
    for number, item in enumerate(items, 1):
        if len(items) > 1:
            err.print(f"[{number}/{len(items)}] {name(item)}")
        yield item


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        made.add_column(heading, overflow="fold")
    for row in rows:
        made.add_row(*(str(cell) for cell in row))
    return made
