"""A text file of pulse times: one to a line, in seconds from any origin."""

import itertools
import re
import statistics
from pathlib import Path

from labfiles.errors import BadInput
from labfiles.numbers import decimal_marks, parse_number
from labfiles.text import read_text

_LATEST_S = 1e11
_WORDS = re.compile(r"[^\W\d]{2}|^[^\W\d]$")
_NOT_A_TITLE = re.compile(r"[-+]?(nan|inf(inity)?|n/?a|null|none|[\d.,]+ ?(ms|sec|min))", re.I)


def read_times(path: Path, tr_s: float) -> list[float]:
    cells: dict[int, str] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        parts = (
            part.strip().strip(",").strip().strip('"').strip() for part in re.split("[;\t|]", line)
        )
        filled = [part for part in parts if part]
        if not filled or filled[0].startswith("#"):
            continue
        if not cells and _WORDS.search(filled[0]) and not _NOT_A_TITLE.fullmatch(filled[0]):
            continue  # a title, a header or Excel's "sep="
        if len(filled) > 1:
            raise BadInput(f"{path}, line {number} has {len(filled)} columns. Keep only the times.")
        cells[number] = filled[0]
    if not cells:
        raise BadInput(f"{path} holds no times. Give one time in seconds on each line.")
    # No scan has pulses thousands of seconds apart, so a lone mark is a decimal mark.
    marks = decimal_marks(cells.values()) or ("," if any("," in c for c in cells.values()) else ".")
    times: list[float] = []
    for number, cell in cells.items():
        try:
            t = parse_number(cell, "s", marks)
        except BadInput as error:
            raise BadInput(f"{path}, line {number}: {error}") from None
        if abs(t) > _LATEST_S:
            raise BadInput(f"{path}, line {number}: {cell} is too large. Give times in seconds.")
        if times and t < times[-1]:
            raise BadInput(
                f"{path}, line {number}: {cell} is earlier than the time before it. "
                "Give one run's pulses in order, from a clock that does not jump."
            )
        times.append(t)
    gaps = [b - a for a, b in itertools.pairwise(times) if b > a]
    if gaps and statistics.median(gaps) > 200 * tr_s:
        raise BadInput(
            f"The times in {path} are {statistics.median(gaps):g} apart. "
            "If they are milliseconds, divide them by 1000."
        )
    return times
