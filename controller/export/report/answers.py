"""Ratings and scores of any paradigm, found by the names of their columns."""

import base64
import functools
import io
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image

from controller.bus.messages.visit import Columns
from controller.export.tables.behaviour import Answers
from controller.journal.attempt import Attempt
from controller.journal.summary import payment_in

_MOST_ITEMS = 30
_THUMBNAIL_PX = 56


@dataclass(frozen=True)
class Score:
    phase: str
    trials: int
    correct: str
    response_time: str


@dataclass(frozen=True)
class Item:
    name: str
    role: str
    picture: str  # a data address, or empty


@dataclass
class RatingGrid:
    """Items across, and the phases in which they were rated down."""

    items: list[Item]
    rows: list[tuple[str, list[float | None]]] = field(default_factory=list)

    def cell(self, value: float | None) -> tuple[str, str]:
        """A cell's text and colour."""
        if value is None:
            return "–", "none"
        known = [v for _, values in self.rows for v in values if v is not None]
        strength = 0.5 * abs(value) / (max(map(abs, known)) or 1)
        hue = "0 114 178" if value > 0 else "213 94 0"
        return f"{value:.3g}".replace("-", "−"), f"rgb({hue} / {strength:.2f})"


def _numbers(rows: Sequence[Columns], name: str) -> list[float]:
    values = (row.get(name) for row in rows)
    return [value for value in values if isinstance(value, int | float) and math.isfinite(value)]


def scores(tables: Sequence[Answers]) -> list[Score]:
    found = []
    for table in tables:
        correct, times_s = (_numbers(table.rows, name) for name in ("correct", "response_time"))
        right = sum(map(bool, correct))
        if not (correct or times_s):
            continue
        found.append(
            Score(
                table.attempt.title,
                len(table.rows),
                f"{right} of {len(correct)} ({right / len(correct):.0%})" if correct else "",
                f"{statistics.median(times_s):.2f} s" if times_s else "",
            )
        )
    return found


def earnings(tables: Sequence[Answers]) -> str | None:
    """The last `bonus_usd`, or `payout` with its `currency`, in the plan's order."""
    in_order = sorted(tables, key=lambda table: table.attempt.start.phase)
    return payment_in(row for table in in_order for row in table.rows)


def choices(tables: Sequence[Answers]) -> list[tuple[str, str]]:
    """Each `item` that is marked as `chosen`, with its phase."""
    return [
        (str(row["item"]), table.attempt.title)
        for table in tables
        for row in table.rows
        if row.get("chosen") == 1 and row.get("item") is not None
    ]


@dataclass(frozen=True)
class Criterion:
    """The last round of a phase that repeats until one is passed."""

    attempt: Attempt
    passed: bool
    words: str


def criteria(tables: Sequence[Answers]) -> list[Criterion]:
    """The criterion of each phase whose rows have a `round`, and say whether it was `passed`."""
    found = []
    for table in (table for table in tables if not table.superseded):
        judged = [row for row in table.rows if row.get("round") and row.get("passed") in (0, 1)]
        if judged:
            number, passed = judged[-1]["round"], bool(judged[-1]["passed"])
            correct = _numbers([row for row in judged if row["round"] == number], "correct")
            score = f", with {sum(map(bool, correct))} of {len(correct)} right" if correct else ""
            how = f"reached in round {number}" if passed else f"not reached by round {number}"
            words = f"In {table.attempt.title}, the criterion was {how}{score}."
            found.append(Criterion(table.attempt, passed, words))
    return found


def in_grid(table: Answers) -> bool:
    """Whether it rates a few items, each once."""
    items = [row["item"] for row in table.rows if row.get("item") is not None]
    return bool(_numbers(table.rows, "rating")) and 0 < len(items) == len(set(items)) <= _MOST_ITEMS


def rating_grids(tables: Sequence[Answers], stimuli: Path) -> list[RatingGrid]:
    grids: list[RatingGrid] = []
    for table in filter(in_grid, tables):
        rows = {str(row["item"]): row for row in table.rows if row.get("item") is not None}
        grid = next((g for g in grids if rows.keys() <= {item.name for item in g.items}), None)
        if grid is None:
            items = [
                Item(name, str(row.get("role") or ""), thumbnail(stimuli, row.get("stim_file")))
                for name, row in rows.items()
            ]
            if any(item.picture for item in items):  # they were shown in random order
                items.sort(key=lambda item: (not item.role, len(item.role), item.role, item.name))
            grids.append(grid := RatingGrid(items))
        rated = (_numbers([rows.get(item.name, {})], "rating") for item in grid.items)
        grid.rows.append((table.attempt.title, [one[0] if one else None for one in rated]))
    return grids


def thumbnail(stimuli: Path, name: object) -> str:
    if not isinstance(name, str) or Path(name).name != name:
        return ""
    try:
        return _shrunk((stimuli / name).read_bytes())
    except (OSError, ValueError):
        return ""


@functools.lru_cache(_MOST_ITEMS)  # a study's visits mostly have the same pictures
def _shrunk(stored: bytes) -> str:
    with Image.open(io.BytesIO(stored)) as picture:
        picture.thumbnail((_THUMBNAIL_PX, _THUMBNAIL_PX))
        picture.convert("RGBA").save(png := io.BytesIO(), "PNG")
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
