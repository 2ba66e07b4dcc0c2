"""Numbers and lists, as the report words them."""

import math
from collections.abc import Iterable, Sequence
from decimal import ROUND_HALF_UP, Decimal

_MOST_NAMED = 12


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def signed(value: float, decimals: int = 0) -> str:
    rounded = round(value, decimals)
    return f"{rounded:+.{decimals}f}".replace("-", "−") if rounded else f"{0:.{decimals}f}"


def listing(items: Iterable[str]) -> str:
    *first, last = list(items) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def numbered(noun: str, numbers: Iterable[int]) -> str:
    """A noun with its numbers, such as "volumes 3, 7–9 and 12"."""
    ordered = sorted(set(numbers))
    spans: list[list[int]] = []
    for number in ordered:
        if spans and number == spans[-1][1] + 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    named = [str(low) if low == high else f"{low}–{high}" for low, high in spans]
    return f"{noun}{'s' * (len(ordered) > 1)} {some(named)}"


def some(items: Sequence[str]) -> str:
    more = ["more"] if len(items) > _MOST_NAMED else []
    return listing([*items[:_MOST_NAMED], *more])


def minutes(seconds: float) -> str:
    whole = math.floor(seconds + 0.5)
    return f"{whole // 60}:{whole % 60:02d}"


def ml(volume_ml: float) -> str:
    """A volume, rounded as in the console: 2.25 is 2.3, where Python's own format gives 2.2."""
    return f"{Decimal(volume_ml).quantize(Decimal('0.1'), ROUND_HALF_UP)} ml"


def percent(share: float) -> str:
    """A share in per cent, rounded down as on the console, so that 100% means all."""
    return f"{math.floor(100 * share)}%"


def sentence(text: str) -> str:
    text = text.strip()
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".")
