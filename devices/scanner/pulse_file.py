"""A file of pulse times: one to a line, in seconds from any origin. Or a program's log."""

import itertools
import math
import re
import statistics
from pathlib import Path

from devices.scanner.pulse_log import pulses_in_log
from labfiles.errors import BadInput
from labfiles.numbers import decimal_marks, parse_number
from labfiles.text import read_text

_UNITS = {3: "milliseconds", 4: "tenths of a millisecond", 6: "microseconds", 9: "nanoseconds"}
_LATEST_S = 1e11
_WORDS = re.compile(r"[^\W\d]{2}|^[^\W\d]$")
_SPREADSHEET_ERROR = r"#[A-Z/0]+[!?]|#N/A"
_NO_TITLE = re.compile(
    rf"[-+]?(nan|inf(inity)?|n/?a|null|none|[\d.,]+ ?(ms|sec|min))|{_SPREADSHEET_ERROR}", re.I
)
_COLUMNS = re.compile(r"[;\t|]|(?<=\d),(?= ?[^\d\s])")


def read_times(path: Path, tr_s: float, key: str | None = None) -> list[float]:
    """The times of a file's pulses, in seconds.

    `key` is the pulse's key in a PsychoPy log, or its code in Presentation's.
    """
    lines, title, unit_s = read_text(path).split("\n"), "", 1.0
    if logged := pulses_in_log(path, lines, key):
        cells, unit_s = logged
    else:
        title, cells = _split(path, lines)
    # No scan has pulses thousands of seconds apart, so a lone mark is a decimal mark.
    marks = decimal_marks(cells.values()) or ("," if any("," in c for c in cells.values()) else ".")
    times: list[float] = []
    for number, cell in cells.items():
        try:
            t = parse_number(cell, "s", marks) * unit_s
        except BadInput as error:
            raise BadInput(f"{path}, line {number}: {error.cause}", error.remedy) from None
        if abs(t) > _LATEST_S:
            raise BadInput(f"{path}, line {number}: {cell} is too large.", "Give times in seconds.")
        if times and t < times[-1]:
            raise BadInput(
                f"{path}, line {number}: {cell} is earlier than the time before it.",
                "Give one run's pulses in order, from a clock that does not jump.",
            )
        times.append(t)
    for digits in re.findall(r"\d+[.,]\d+", title):
        if abs(times[0] - tr_s - float(digits.replace(",", "."))) < 0.05 * tr_s:
            raise BadInput(
                f"{path}: {title!r:.60} may be a title or the first pulse.",
                "Leave the time alone on its line, or start the line with #.",
            )
    gaps = [b - a for a, b in itertools.pairwise(times) if b > a]
    if gaps and (usual := statistics.median(gaps)) > 200 * tr_s:
        power = min(_UNITS, key=lambda power: abs(power - math.log10(usual / tr_s)))
        raise BadInput(
            f"The times in {path} are {usual:g} apart.",
            f"If they are {_UNITS[power]}, divide them by {10**power:{',' if power > 3 else ''}}.",
        )
    return times


def _split(path: Path, lines: list[str]) -> tuple[str, dict[int, str]]:
    """The last line of text above the times, and each time as written, by line number."""
    title, cells = "", dict[int, str]()
    for number, line in enumerate(lines, 1):
        parts = (
            part.strip().strip(",").strip().strip('"').strip() for part in _COLUMNS.split(line)
        )
        if not (filled := [part for part in parts if part]):
            continue
        if not _NO_TITLE.fullmatch(filled[0]):
            if filled[0].startswith("#"):
                continue
            if not cells and _WORDS.search(filled[0]):  # or a header, or Excel's "sep="
                title = filled[0]
                continue
        if len(filled) > 1:
            raise BadInput(
                f"{path}, line {number} has {len(filled)} columns.", "Keep only the times."
            )
        cells[number] = filled[0]
    if not cells:
        raise BadInput(
            f"{path} holds no times.",
            "Give one time in seconds on each line, or a log as PsychoPy or Presentation wrote it.",
        )
    return title, cells
