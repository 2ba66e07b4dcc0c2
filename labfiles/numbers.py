"""Numbers as people write them: with a decimal point or comma, and perhaps a unit."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable

from labfiles.errors import BadInput

_NUMBER = re.compile(r"([-+]?) ?([.,]?\d(?:[\d.,' ]*[\d.,])?)(e[-+]?\d+)? ?([^\d\s.,]*)\.?", re.I)
_PLAIN = re.compile(r"\d*([.,]?)\d*")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")  # 1,234: about one, or over a thousand?
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d*)?")

# For each unit that a caller can ask for: what may follow the number, and its size in that unit.
_UNITS: dict[str, dict[str, float]] = {
    "g": {"gram": 1, "grams": 1, "mg": 1e-3, "kg": 1e3},
    "ml": {"cc": 1, "ul": 1e-3, "μl": 1e-3, "l": 1e3},
    "s": {"sec": 1, "ms": 1e-3, "min": 60},
    "°c": {"c": 1, "°": 1},
}


def parse_number(
    text: str, unit: str = "", marks: Collection[str] = (), implied: str = ""
) -> float:
    """A finite number in `unit`, or BadInput. `marks` are the decimal marks of its neighbours.

    `implied` is taken as the unit of a bare number, if it is one that fits.
    """
    shown = repr(text.strip()[:40])
    found = _NUMBER.fullmatch(_tidy(text))
    if not found:
        raise BadInput(f"{shown} is not a number. Write one such as 0.75 or 0,75.")
    sign, digits, exponent, suffix = found.groups("")
    scales = {unit.casefold(): 1, **_UNITS.get(unit.casefold(), {})}
    scale = scales.get(suffix.casefold()) if suffix else scales.get(implied, 1)
    if scale is None:
        remedy = f"Give it in {unit}." if unit else "Write the number alone."
        raise BadInput(f"{shown} ends in '{suffix}', which does not fit here. {remedy}")
    value = float(sign + _with_point(digits, marks, shown) + exponent) * scale
    if not math.isfinite(value):
        raise BadInput(f"{shown} is too large to be meant. Correct it.")
    return value if scale == 1 else float(f"{value:.15g}")  # so that 750 ul equals 0.75 ml


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that these cells show, beyond doubt, to be decimal marks."""
    marks = set()
    for text in texts:
        if (found := _NUMBER.fullmatch(_tidy(text))) and not _EITHER_WAY.fullmatch(found[2]):
            if plain := _PLAIN.fullmatch(found[2]):
                marks.add(plain[1])
            elif grouped := _GROUPED.fullmatch(found[2]):
                marks.add(grouped[2] or "")
    return marks - {""}


def _tidy(text: str) -> str:
    # Folding would turn a footnote mark or a fraction into digits.
    if len(text) > 100 or any(unicodedata.category(letter) == "No" for letter in text):
        return ""
    text = unicodedata.normalize("NFKC", text).strip()
    text = re.sub(r'^="(.*)"$|^\'', r"\1", text)  # a spreadsheet's ways to keep a cell as text
    return " ".join(re.sub("[−–]", "-", text).replace("’", "'").split())


def _with_point(digits: str, marks: Collection[str], shown: str) -> str:
    if doubtful := _EITHER_WAY.fullmatch(digits):
        if set(marks or ".") != {doubtful[1]}:
            whole, part = digits.split(doubtful[1])
            raise BadInput(f"{shown} is ambiguous. Write {whole}.{part}0 or {whole}{part}.")
    elif grouped := _GROUPED.fullmatch(digits):
        digits = digits.replace(grouped[1], "")
    if not _PLAIN.fullmatch(digits):
        raise BadInput(f"{shown} is not one number. Write one such as 0.75 or 0,75.")
    return digits.replace(",", ".")
